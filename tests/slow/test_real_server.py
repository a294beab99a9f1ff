"""A real `transformers serve` on loopback, with real weights."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from perf.harness import bundled_photo
from sgcore.images import load_image
from sgcore.protocols import Choice, View
from sgeval.extractors.settings import Settings
from sgeval.models.load import load_model
from sgeval.models.local.checkpoints import find_checkpoint
from tests.support.graphs import graph, read_lines, write_lines

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """One tile an image, which is ten times faster."""
    from transformers import AutoModelForImageTextToText, AutoProcessor

    folder, checkpoint = tmp_path_factory.mktemp("served"), find_checkpoint(Settings().vlm)
    processor = checkpoint.load_processor(AutoProcessor)
    processor.image_processor.do_image_splitting = False
    processor.save_pretrained(folder / "small")
    checkpoint.load_processor(AutoModelForImageTextToText).save_pretrained(folder / "small")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        "small",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([*command, "--dtype", "float32"], cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert server.poll() is None, (folder / "log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.3)
        yield f"small@http://127.0.0.1:{port}/v1,concurrency=2"
    finally:
        server.kill()
        server.wait()


def test_it_answers_a_suite(sgeval, model):
    scene = graph({"c": "cat"}).model_copy(update={"image": str(bundled_photo("chelsea"))})
    sgeval("build", write_lines(Path("graphs.jsonl"), [scene]), "-o", "suite")
    sgeval("run", "suite", "--model", model, "-o", "outputs")
    assert "cat" in read_lines(Path("outputs/answers.jsonl"))[0]["answer"].lower()
    summary = json.loads(sgeval("eval", "suite", "outputs", "-o", "run", "--judge", model, "--json").stdout)
    assert (summary["metrics"]["u"]["value"], "served/small" in summary["signature"]) == (1, True)


def test_it_scores_options_and_says_when_it_was_cut_off(model):
    vlm, cat = load_model(model, "vlm", scores=True).model, load_image(bundled_photo("chelsea"))
    choices = [Choice("Is this a cat?"), Choice("What is this?", ("a bus", "a cat", "a tree"))]
    assert [row.argmax() for row in vlm.score([View(cat, choices)])[0]] == [0, 1]
    assert vlm.chat([], ["Tell a long story."], 3)[0].truncated
