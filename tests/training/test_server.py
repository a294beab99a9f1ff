import base64
import http.client
import json
import math
import os
import pickle
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import PIL
import pytest
from PIL import Image

from sgcore.images import as_png
from sgeval.training.client import RewardClient, RewardError
from tests.support.fakes import painted
from tests.support.forked import ROOT

pytestmark = pytest.mark.slow
RED = "A red cup"
IMAGE = base64.b64encode(as_png(painted())).decode()


class Server:
    def __init__(self, folder, *flags, port=0, token=""):
        self.folder, self.token = folder, token
        command = ["-m", "tests.support.reward_server", "serve", "--judge", "rules", "--no-cache", "--port", str(port)]
        environment = os.environ | {"PYTHONPATH": str(ROOT), "SGEVAL_TOKEN": token}
        self.process = subprocess.Popen(
            [sys.executable, *command, *flags], cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
        )
        self.url = next(line for line in self.process.stderr if "Listening" in line).split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.log = self.process.communicate()[1]

    def send(self, body, path="/reward", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("POST" if body else "GET", path, content, {"Content-Type": "application/json"} | headers)
        return connection

    def ask(self, *arguments, **headers):
        connection = self.send(*arguments, **headers)
        with connection.getresponse() as response:
            reply = response.status, json.load(response)
        connection.close()
        return reply

    def health(self):
        return self.ask(None, "/health")[1]

    def hold(self):
        """Gives a request on which the models are kept busy."""
        (self.folder / "held").unlink(missing_ok=True)
        (self.folder / "hold").touch()
        first = self.send({"images": [IMAGE], "prompts": RED})
        until((self.folder / "held").exists)
        return first

    def release(self, first):
        (self.folder / "hold").unlink()
        assert first.getresponse().status == 200
        first.close()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = "--batch-size", "16", "--max-images", "4", "--max-megabytes", "1", "--max-queue", "34"
    with Server(tmp_path_factory.mktemp("server"), *flags) as running:
        yield running
    assert "Traceback" not in running.log


def test_it_gives_what_the_evaluator_does(server, evaluator):
    client, images = RewardClient(server.url), [painted("red"), painted("blue")]
    [questions] = client.questions(RED)
    answers = [["red" if "colo" in question else "a cup" for question in questions]] * 2
    assert [questions] == evaluator.questions(RED)
    for options in ({}, {"soft": True, "mean": "geometric"}, {"answers": answers}):
        assert client.reward(images, RED, **options) == evaluator.reward(images, RED, **options)
    assert [fact["g_cause"] for fact in client.check(images, RED)[1]] == [None, "wrong_attribute"]
    assert client.signature == evaluator.signature
    with pytest.warns(UserWarning, match="states no fact"):
        assert math.isnan(client.reward(images, [RED, "4k"], on_failure="nan")[1])


def test_32_clients_are_batched_and_each_gets_its_own(server):
    def ask(rank):
        try:
            return RewardClient(server.url).reward(
                painted(("red", "blue", None)[rank % 3]), "4k" if rank == 7 else RED
            )[0]
        except RewardError as error:
            return "no fact" in str(error) and "refused"

    before, first = server.health(), server.hold()
    with ThreadPoolExecutor(32) as ranks:
        rewards = ranks.map(ask, range(32))
        until(lambda: server.health()["waiting"] == 33)
        time.sleep(0.5)  # for the last upload
        server.release(first)
    assert list(rewards) == ["refused" if rank == 7 else (1, 0.5, 0)[rank % 3] for rank in range(32)]
    assert server.health()["batches"] - before["batches"] <= 4


def test_a_full_queue_refuses_at_once_and_vanished_clients_cost_nothing(server):
    before, first = server.health(), server.hold()
    gone = [server.send({"images": [IMAGE], "prompts": RED}) for _ in range(32)]
    gone.append(server.send(b"{", **{"Content-Length": "999"}))
    until(lambda: server.health()["waiting"] == 34)
    with pytest.raises(RewardError, match="--max-queue"):
        RewardClient(server.url, patience=0).reward(painted(), RED)
    for connection in gone:
        connection.close()
    until(lambda: server.health()["waiting"] == 1)
    server.release(first)
    assert RewardClient(server.url).reward(painted(), RED) == [1]
    assert server.health()["images"] - before["images"] == 2


@pytest.mark.parametrize(
    ("body", "headers", "status", "said"),
    [
        (pickle.dumps([1]), {}, 400, "JSON"),
        ({"prompts": RED}, {"Content-Type": "text/plain"}, 415, "only JSON"),
        ({"images": ["photo.png"], "prompts": RED}, {}, 400, "own bytes"),
        ({"images": [IMAGE[:-100]], "prompts": RED}, {}, 400, "images[0]"),
        ({"images": [IMAGE], "prompts": RED, "sofft": True}, {}, 400, "sofft"),
        ({"images": [IMAGE], "prompts": [RED, RED]}, {}, 400, "one for each image"),
        ({"images": [IMAGE] * 5, "prompts": RED}, {}, 413, "--max-images"),
        ({"images": [IMAGE], "prompts": "cup " * 3000}, {}, 413, "characters"),
        (
            {"images": [base64.b64encode(as_png(Image.new("1", (5000, 5000)))).decode()], "prompts": RED},
            {},
            413,
            "pixels",
        ),
        ({"prompts": RED}, {"Host": "other.test"}, 403, "SGEVAL_TOKEN"),
    ],
    ids=range(10),
)
def test_refusals(server, body, headers, status, said):
    got, reply = server.ask(body, **headers)
    assert (got, said in reply["error"]) == (status, True), reply


def test_the_client_hears_why_a_large_request_is_refused(server):
    with pytest.raises(RewardError, match="--max-megabytes"):
        RewardClient(server.url, patience=0).reward(bytes(20_000_000), RED)


def test_a_graph_cannot_name_a_file(server):
    painted().save(server.folder / "private.png")
    graph = {"image": "private.png", "nodes": [{"id": 1, "label": "cup"}]}
    [[fact]] = RewardClient(server.url).check(painted(), graph)
    assert (fact["g"], "private" in json.dumps(fact)) == (1, False)


def test_a_restart_is_waited_for_unless_it_changes_the_reward(tmp_path):
    with ThreadPoolExecutor(1) as rank:
        with Server(tmp_path, token="secret") as first:
            with pytest.raises(RewardError, match="token"):
                RewardClient(first.url, "wrong").reward(painted(), RED)
            client = RewardClient(first.url, "secret")
            (tmp_path / "hold").touch()
            reward = rank.submit(client.reward, painted("blue"), RED)
            until((tmp_path / "held").exists)
        (tmp_path / "hold").unlink()
        with Server(tmp_path, port=first.port, token="secret"):
            assert reward.result(60) == [0.5]
    with (
        Server(tmp_path, "--extraction", "blind", port=first.port, token="secret"),
        pytest.raises(RewardError, match="now scores"),
    ):
        client.reward(painted(), RED)


def test_another_address_needs_a_token_and_a_port_in_use_is_named(sgeval, monkeypatch):
    monkeypatch.delenv("SGEVAL_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in sgeval("serve", "--port", taken.getsockname()[1], status=2).stderr
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    assert "SGEVAL_TOKEN" in sgeval("serve", "--host", "0.0.0.0", status=2).stderr


def test_the_client_needs_only_pillow(sgeval, server):
    Path("reward_client.py").write_text(sgeval("serve", "--client").stdout)
    for own in Path(PIL.__file__).parents[1].glob("[Pp][Ii][Ll]*"):
        Path(own.name).symlink_to(own)
    painted().save("red.png")
    script = f"from reward_client import *; print(RewardClient({server.url!r}).reward(Image.open('red.png'), {RED!r}))"
    done = subprocess.run([sys.executable, "-S", "-E", "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1.0]\n", done.stderr


@pytest.mark.parametrize("error", ["SystemExit", "KeyboardInterrupt"])
def test_no_error_of_a_model_ends_the_server(server, error):
    client = RewardClient(server.url, patience=0, timeout=20)
    (server.folder / "raise").write_text(error)
    try:
        with pytest.raises(RewardError, match=f"scoring failed .{error}"):
            client.reward(painted(), RED)
    finally:
        (server.folder / "raise").unlink()
    assert client.reward(painted(), RED) == [1]


def test_the_client_takes_arrays_of_prompts_and_any_mode_with_a_range(server):
    client = RewardClient(server.url)
    assert client.reward([painted().convert("RGBX")], np.array([RED])) == [1]
    with pytest.raises(RewardError, match="mode F"):
        client.reward(painted().convert("F"), RED)


def test_the_client_does_not_wait_for_a_wrong_address():
    with pytest.raises(RewardError, match="is no address"):
        RewardClient("http://127.0.0.1:port")

    class Other(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Other) as other, ThreadPoolExecutor(1) as pool:
        pool.submit(other.handle_request)
        with pytest.raises(RewardError, match="not sgeval's"):
            RewardClient(f"http://127.0.0.1:{other.server_port}", patience=1, timeout=2).questions(RED)
