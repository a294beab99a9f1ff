"""`sgeval doctor`, and every command's conduct when torch is absent or broken."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest
import torch
from PIL import Image

from sgcore.errors import ModelError
from sgeval.extractors.settings import Settings
from sgeval.metrics.judging.judge import DEFAULT_JUDGE
from sgeval.support.packages import CORE, MODELS, failed_import
from tests.support.forked import ROOT

ABSENT = "raise ModuleNotFoundError(\"No module named 'torch'\", name='torch')"
BROKEN = "raise ImportError('libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent')"


def with_stub(folder, package, source):
    """Runs commands in a new process, with `package` replaced by `source`."""
    (folder / "stubs" / package).mkdir(parents=True)
    (folder / "stubs" / package / "__init__.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "stubs"), str(ROOT)])}

    def run(*arguments, status):
        command = [sys.executable, "-m", "sgeval", *arguments]
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert (result.returncode, "Traceback" in result.stderr) == (status, False), result.stderr
        return result

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ABSENT, "torch is not installed. Install it with `pip install torch torchvision`"),
        (BROKEN, "torch fails to import (ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent). Mend it"),
    ],
    ids=["absent", "broken"],
)
def test_without_torch_scoring_works_and_the_rest_names_it(tmp_path, source, message):
    """Rules out that nothing works without torch; or that a broken package goes unnamed."""
    run = with_stub(tmp_path, "torch", source)
    (tmp_path / "scores.csv").write_text("g,u\n1,1\n1,0\n")
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    assert "doctor" in run("--help", status=0).stdout
    assert json.loads(run("score", "table", "scores.csv", "--json", status=0).stdout)["metrics"]["u"]["value"] == 0.5
    assert message in run("extract", "photo.png", "-o", "graphs.jsonl", status=1).stderr
    found = json.loads(run("doctor", "--json", status=1).stdout)
    [problem] = found["problems"]
    assert message in problem
    assert (found["auto"], len(found["models"]) > 0) == (None, True)


def test_a_broken_numpy_is_blamed_and_not_what_imports_it(tmp_path):
    """Rules out that a broken package goes unnamed."""
    run = with_stub(tmp_path, "numpy", "raise OSError('libopenblas.so: cannot open shared object file')")
    (tmp_path / "stubs" / "torch.py").write_text("import numpy")
    [problem] = re.findall("Problem: .*", run("doctor", status=1).stdout)
    assert "numpy fails to import (OSError: libopenblas.so" in problem


def test_a_failed_import_is_found_inside_the_errors_that_wrap_it():
    def load():
        try:
            exec("raise RuntimeError('operator torchvision::nms does not exist')", {"__name__": "torchvision._meta"})
        except RuntimeError as error:
            raise ModelError("cannot be loaded") from error

    with pytest.raises(ModelError) as wrapped:
        load()
    assert "torchvision fails to import (RuntimeError: operator" in failed_import(wrapped.value).problem
    with pytest.raises(RuntimeError) as ordinary:
        torch.nn.Linear(2, 2)(torch.ones(3))
    assert failed_import(ordinary.value) is None


def test_every_dependency_is_checked():
    """Rules out that a library is needed but not declared, so the demo fails."""
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.match(r"[\w-]+", line)[0] for line in required} == {*CORE, *MODELS}


def test_downloads_are_read_from_the_disk_alone(sgeval, tmp_path, monkeypatch):
    def download(name, files):
        repository = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        for path, text in {"refs/main": "abc", **{f"snapshots/abc/{f}": text for f, text in files.items()}}.items():
            (repository / path).parent.mkdir(parents=True, exist_ok=True)
            (repository / path).write_text(text)

    index = {"config.json": "{}", "model.safetensors.index.json": json.dumps({"weight_map": {"a": "1", "b": "2"}})}
    download(Settings().detector, {"config.json": "{}", "model.safetensors": ""})
    download(Settings().masker, {"config.json": "{}"})
    download(Settings().vlm, index | {"1": ""})
    download(DEFAULT_JUDGE, index | {"1": "", "2": ""})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    for owner, name in [(socket.socket, "connect"), (socket, "getaddrinfo")]:
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("used the network"))
    found = json.loads(sgeval("doctor", "--json").stdout)
    assert {model["role"]: model["state"] for model in found["models"]} == {
        "detector": "downloaded",
        "masker": "partly downloaded",
        "namer": "not downloaded",
        "locator": "not downloaded",
        "vlm": "partly downloaded",
        "judge": "downloaded",
        "embedder": "not downloaded",
    }
    assert any(f"hf download {Settings().vlm}" in note for note in found["notes"])


def test_the_key_is_reported_but_never_shown(sgeval, monkeypatch):
    monkeypatch.delenv("SGEVAL_API_KEY", raising=False)
    assert "SGEVAL_API_KEY is not set" in sgeval("doctor").stdout
    monkeypatch.setenv("SGEVAL_API_KEY", "made-up-secret")
    text, document = sgeval("doctor").output, sgeval("doctor", "--json")
    assert ("SGEVAL_API_KEY is set" in text, json.loads(document.stdout)["api_key_set"]) == (True, True)
    assert "made-up" not in text + document.output


def test_a_missing_optional_part_is_no_problem_but_an_unusable_cache_is(sgeval, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "Optional: ray is not installed. Install it with `pip install ray`" in sgeval("doctor").stdout
    (tmp_path / "file").touch()
    monkeypatch.setenv("SGEVAL_CACHE", str(tmp_path / "file" / "cache"))
    assert "the cache cannot be written here" in sgeval("doctor", status=1).stdout


def test_each_gpu_is_listed_with_its_dtype(sgeval, monkeypatch):
    sgeval("doctor")  # the libraries are imported before CUDA is faked
    card = SimpleNamespace(name="Card", total_memory=80 * 2**30)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: card)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 5) if device.index else (9, 0))
    found = json.loads(sgeval("doctor", "--json").stdout)
    assert found["auto"] == {"device": "cuda", "dtype": "bfloat16"}
    assert found["devices"][2] == {"device": "cuda:1", "hardware": "Card, 80 GiB", "dtype": "float16"}


@pytest.mark.slow
@pytest.mark.parametrize(("source", "flags"), [(ABSENT, ()), (BROKEN, ("--no-plots",))], ids=["absent", "broken"])
def test_reports_need_no_torch(tmp_path, source, flags):
    """Rules out that nothing works without torch; or that a broken package goes unnamed."""
    shutil.copytree(ROOT / "tests/stored", tmp_path, dirs_exist_ok=True)
    with_stub(tmp_path, "torch", source)("report", "run", *flags, status=0)
    assert "dining table" in (tmp_path / "report.html").read_text(encoding="utf-8")
