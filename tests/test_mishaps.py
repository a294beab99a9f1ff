"""A full disk, a read-only folder, Ctrl-C, a failed download and a bug: one message each, and nothing lost."""

import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from sgeval import load_run
from sgeval.cli import main
from tests.fakes import paint
from tests.forked import contents, last_words, start
from tests.graphs import graph, read_lines, write_lines
from tests.mock_server import serving
from tests.scenes import build_suite

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals, users and caps")


def test_a_full_disk_leaves_the_earlier_run_whole(sgeval):
    Path("old.csv").write_text("g,u\n1,1\n")
    Path("new.csv").write_text("g,u\n0,1\n")
    sgeval("score", "table", "old.csv", "-o", "run")
    before = contents("run")
    process = start("score", "table", "new.csv", "-o", "run", "--force", prelude="fill_disk(3000)")
    assert "parquet: cannot be written (File too large). Free some space" in last_words(process, 1)
    assert contents("run") == before


def test_a_full_disk_leaves_whole_records_and_the_job_resumes(sgeval, segmenter):
    for number in range(3):
        paint(Path(f"photos/{number}.png"))
    sgeval("extract", "photos", "-o", "whole.jsonl")
    whole = Path("whole.jsonl").read_text()
    prelude = f"from tests import slow_fakes; slow_fakes.install(); fill_disk({len(whole) // 2})"
    process = start("extract", "photos", "-o", "graphs.jsonl", prelude=prelude, SGEVAL_CACHE="off")
    assert "graphs.jsonl: cannot be written" in last_words(process, 1)
    assert len(read_lines(Path("graphs.jsonl"))) == 1
    sgeval("extract", "photos", "-o", "graphs.jsonl")
    assert Path("graphs.jsonl").read_text() == whole


def test_a_read_only_folder(sgeval, tmp_path):
    write_lines(Path("g.jsonl"), [graph({"c": "cup"})])
    write_lines(Path("kept/old.jsonl"), [graph({"c": "cat"})])
    before = contents("kept")
    tmp_path.chmod(0o755)
    Path("kept").chmod(0o555)
    prelude = "import sgcore.formats.conversion, sgeval.console; lose_root()"
    process = start("convert", "g.jsonl", "-o", "kept/old.jsonl", "--force", prelude=prelude)
    assert "kept/old.jsonl: cannot be written (Permission denied). Choose a folder" in last_words(process, 1)
    assert contents("kept") == before


def test_ctrl_c_does_not_wait_for_a_server_and_keeps_the_answers(sgeval, segmenter):
    build_suite(sgeval, 2)
    stuck, released = threading.Event(), threading.Event()

    def respond(body):
        if "stall" in vars(server):
            stuck.set()
            released.wait()
        return "red"

    with serving(respond) as server:
        command = ("run", "suite", "--model", server.model, "-o", "outputs")
        sgeval(*command)
        whole = read_lines(Path("outputs/answers.jsonl"))
        write_lines(Path("outputs/answers.jsonl"), whole[:3])
        server.stall = True
        process = start(*command, SGEVAL_CACHE="off")
        try:
            assert stuck.wait(240)
            process.send_signal(signal.SIGINT)
            assert last_words(process, 1).startswith("Interrupted. Finished work is kept")
        finally:
            released.set()
            process.kill()
        assert read_lines(Path("outputs/answers.jsonl")) == whole[:3]
        assert "3 already" in sgeval(*command).stdout


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_stopped_repeat_leaves_a_finished_run_finished(sgeval, segmenter, monkeypatch):
    build_suite(sgeval, 1)
    paint(Path("outputs/images/0.png"))
    sgeval("eval", "suite", "outputs", "-o", "run")
    monkeypatch.setattr("sgeval.pipeline.score.write_table", raising(KeyboardInterrupt))
    assert "Interrupted" in sgeval("eval", "suite", "outputs", "-o", "run", status=1).stderr
    assert load_run("run").summary["metrics"]["g"]["value"] == 1


def test_a_stopped_build_needs_no_force_and_spoils_no_suite(sgeval, segmenter, monkeypatch):
    build_suite(sgeval, 1)
    before = contents("suite")
    paint(Path("photos/0.png"), cup="blue")
    with monkeypatch.context() as patch:
        patch.setattr("sgcore.suite.write_record", raising(KeyboardInterrupt))
        sgeval("build", "graphs.jsonl", "-o", "suite", "--force", status=1)
        sgeval("build", "graphs.jsonl", "-o", "new", status=1)
    assert contents("suite") == before
    sgeval("build", "graphs.jsonl", "-o", "new")


class Hub(BaseHTTPRequestHandler):
    """Has no `org/absent`, and breaks off every other download."""

    def do_HEAD(self):
        self.send_response(404 if "absent" in self.path else 200)
        for name, value in {"X-Repo-Commit": "a" * 40, "ETag": '"1"', "Content-Length": "1000"}.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_HEAD  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(("model", "reason"), [("org/absent", "404"), ("org/cut", "complete message body")])
def test_a_failed_download(sgeval, model, reason):
    write_lines(Path("a.jsonl"), [graph({"c": "gizmo"})])
    write_lines(Path("b.jsonl"), [graph({"c": "gadget"})])
    Path("matches.jsonl").write_text("earlier")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        places = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": "hf", "HF_HUB_CACHE": "hf/hub"}
        command = ("match", "a.jsonl", "b.jsonl", "--embedder", model, "-o", "matches.jsonl", "--force")
        no_waits = "import time; time.sleep = lambda seconds: None"
        process = start(*command, prelude=no_waits, HF_HUB_OFFLINE="0", HF_HUB_DISABLE_TELEMETRY="1", **places)
        message = last_words(process, 1)
        hub.shutdown()
    assert message.startswith(f"Error: {model}: no such folder, and no download")
    assert (reason in message, Path("matches.jsonl").read_text()) == (True, "earlier")


@pytest.mark.parametrize(("error", "message"), [(KeyError("x"), "(KeyError: 'x')"), (MemoryError(), "out of memory")])
def test_only_debug_shows_a_traceback(tmp_path, monkeypatch, error, message):
    monkeypatch.setattr("sgeval.pipeline.convert.convert", raising(error))
    command = ["convert", str(tmp_path), "-o", str(tmp_path / "out")]
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert (result.exit_code, message in result.stderr, result.stderr.count("\n")) == (1, True, 1)
    with pytest.raises(type(error)):
        CliRunner().invoke(main, ["--debug", *command], catch_exceptions=False)
