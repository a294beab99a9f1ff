import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, BertConfig, BertModel

from sgcore.errors import InputError, ModelError
from sgeval.models.local.checkpoints import find_checkpoint
from tests.support.forked import last_words, needs_posix, start
from tests.support.graphs import graph, write_lines


@pytest.fixture
def weights(tmp_path):
    config = BertConfig(vocab_size=8, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    BertModel(config).save_pretrained(tmp_path)
    return tmp_path / "model.safetensors"


def load(weights):
    return find_checkpoint(str(weights.parent)).load_model(AutoModel, torch.device("cpu"), torch.float32)


def test_a_renamed_tensor_is_refused_and_changes_the_revision(weights):
    """Rules out that the wrong weights load, and give low scores in silence."""
    assert not load(weights).training
    revision = find_checkpoint(str(weights.parent)).revision
    tensors = {name: tensor.clone() for name, tensor in load_file(weights).items()}
    tensors["renamed"] = tensors.pop("pooler.dense.weight")
    save_file(tensors, weights)
    assert find_checkpoint(str(weights.parent)).revision != revision
    with pytest.raises(ModelError, match=r"pooler\.dense\.weight"):
        load(weights)


def test_cut_weights_are_our_error(weights):
    """Rules out that weights are gone or cut short."""
    weights.write_bytes(weights.read_bytes()[:100])
    with pytest.raises(ModelError, match="cannot be loaded"):
        load(weights)


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        find_checkpoint(str(tmp_path))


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


@pytest.mark.slow
@pytest.mark.parametrize(("model", "reason"), [("org/absent", "404"), ("org/cut", "complete message body")])
@needs_posix
def test_a_failed_download(sgeval, model, reason):
    """Rules out that weights are gone or cut short."""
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
