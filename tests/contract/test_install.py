"""Each way of installing, tried from outside the checkout. The dependencies are those of this environment."""

import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.forked import ROOT

INNER = ("benchmarks", "extractors", "matching", "metrics")
BUILT_FROM = "pyproject.toml README.md LICENSE MANIFEST.in build_backend.py _sgeval_old_names.py sgeval-old-names.pth"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="assumes bin/python")]


def call(*command, **options):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=variables, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths}


def checkout(folder, with_links):
    """A clean copy: a build/ or an .egg-info left in the checkout would supply files that pyproject.toml omits."""
    for package in ("sgcore", "sgeval", *INNER):
        shutil.copytree(ROOT / package, folder / package, True, shutil.ignore_patterns("__pycache__", ".*"))
    for name in BUILT_FROM.split():
        shutil.copy(ROOT / name, folder)
    for name in () if with_links else INNER:  # as git leaves them on Windows
        (folder / "sgeval" / name).unlink()
        (folder / "sgeval" / name).write_text(f"../{name}")
    return folder


def install(way, folder):
    """Gives the Python of a new environment, which sees our libraries but neither our sgeval nor torch."""
    source, home = checkout(folder / "source", with_links=way != "wheel"), folder / "env"
    venv.create(home, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("torch", "torchvision", "transformers", "timm"):
        (site / f"{name}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    if way == "git":
        for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
            call("git", *command.split(), cwd=source)
    target = {"wheel": [source], "git": [f"git+{source.as_uri()}"], "editable": ["-e", source]}[way]
    flags = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--ignore-installed"
    call(home / "bin/python", "-m", "pip", "install", *flags, *target, cwd=folder)
    if way != "editable":
        inner = {name / path for name in map(Path, INNER) for path in files_in(ROOT / name)}
        own = {path for path in files_in(ROOT / "sgeval") if path.parts[0] not in INNER}
        assert (files_in(site / "sgeval"), files_in(site / "sgcore")) == (own | inner, files_in(ROOT / "sgcore"))
        shutil.rmtree(source)
    return home / "bin/python"


@pytest.fixture(scope="module", params=["wheel", "git", "editable"])
def python(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    python = install(request.param, folder)
    assert call(python, "-c", "import sgeval; print(sgeval.__file__)", cwd=folder).stdout.startswith(str(folder))
    return python


def test_it_scores_and_reports_without_torch_beside_a_users_own_modules(python, tmp_path):
    (tmp_path / "benchmarks").mkdir()  # with no __init__.py
    for name in ("benchmarks/own", "extractors", "matching", "metrics"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'")
    program = f"""
import sgeval, sgeval.plots, benchmarks.own, extractors, matching, metrics
from sgeval.cli import main
run = sgeval.score("xtc", {str(ROOT / "tests/cases/xtc")!r}, model="showo", output="run")
sgeval.plots.save(sgeval.plots.hallucination(run, published=True), "plot.svg")
assert {{module.OWNER for module in (benchmarks.own, extractors, matching, metrics)}} == {{"user"}}
main(["report", "run", "--no-plots", "-o", "report.html"])
"""
    call(python, "-c", program, cwd=tmp_path)
    assert "MMaDA" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert "showo" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Exit status" in call(python.with_name("sgeval"), "--help", cwd=tmp_path).stdout


def test_the_old_names_give_the_same_objects_with_a_warning(python, tmp_path):
    program = """
from benchmarks.protocol import Benchmark, Origin, Scored
from benchmarks.pictures import PictureFinder
from metrics.estimates import estimate_mean
from sgcore.salvage import Broken, salvage_entries
from sgeval.panel.panel import open_panel
import extractors.pipeline, matching.refined, sgeval.benchmarks.protocol, sgeval.metrics.estimates
assert Benchmark is sgeval.benchmarks.protocol.Benchmark and estimate_mean is sgeval.metrics.estimates.estimate_mean
assert open_panel("none").judge.ask([]) == []
"""
    assert "DeprecationWarning: metrics is now sgeval.metrics" in call(python, "-c", program, cwd=tmp_path).stderr
