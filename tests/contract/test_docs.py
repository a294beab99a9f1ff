"""The manual's examples are read by the code that reads users' files."""

import runpy

import pytest

from sgcore.graph_files import read_graphs
from sgcore.io.json_files import read_records
from sgcore.lexicon import load_lexicon
from sgcore.responses import ModelAnswer
from sgeval.benchmarks.chains import Templates
from sgeval.extractors.settings import Settings, check_parts
from sgeval.models.served.endpoint import Endpoint
from sgeval.models.settings import read_settings
from sgeval.pipeline.study import Study, StudyBenchmark, StudyModel
from tests.support.manual import GENERATED, PAGES, blocks, text_of
from tests.support.scenes import build_suite


def example(page, language, folder, number=0):
    path = folder / f"example.{language}"
    path.write_text(blocks(page, language)[number])
    return path


def test_the_graph_and_the_answers(tmp_path):
    """Rules out that the manual's examples do not load."""
    assert read_graphs(example("formats.md", "json", tmp_path))[0].edges[0].relation == "on"
    assert [row.answer for row in read_records(example("evaluating.md", "json", tmp_path), ModelAnswer)] == ["Red."] * 2


def test_the_settings(tmp_path):
    """Rules out that the manual's examples do not load."""
    assert read_settings(example("presets.md", "toml", tmp_path), {}).thing_threshold == 0.9
    check_parts(read_settings(example("presets.md", "toml", tmp_path, 1), {}))
    page = text_of("presets.md")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


def test_the_templates_and_the_study(tmp_path):
    assert Templates.read("unison", example("benchmarks.md", "toml", tmp_path)).given.keys() == {"ic_question"}
    keys = {*Study.model_fields, *StudyModel.model_fields, *StudyBenchmark.model_fields}
    assert {key for key in keys if f"`{key}" not in text_of("benchmarks.md")} == {"format"}


def test_the_lexicon(tmp_path):
    """Rules out that the manual's examples do not load."""
    lexicon = load_lexicon([example("matching.md", "toml", tmp_path)])
    labels, predicates = lexicon.labels, lexicon.predicates
    assert [labels.grade(labels.concept("dog"), labels.concept(name)) for name in ("corgi", "prairie dog")] == [5, 0]
    assert predicates.grade(predicates.concept("owns"), predicates.concept("belongs to"), backwards=True) == 5
    assert not lexicon.values.is_evidence("Can't say")


def test_the_python_example(tmp_path, monkeypatch):
    """Rules out that the manual's examples do not load."""
    monkeypatch.chdir(tmp_path)
    assert runpy.run_path(example("python.md", "python", tmp_path))["run"].summary["facts"]["paired"] == 3


def test_the_example_model(sgeval, segmenter, tmp_path):
    build_suite(sgeval, 1)
    example("models.md", "python", tmp_path).rename("my_model.py")
    assert "2 drawn" in sgeval("run", "suite", "--model", "python:my_model:MyModel", "-o", "out", "--samples", 2).stdout
    page = text_of("models.md")
    assert [name for name in Endpoint.model_fields if f"`{name}`" not in page] == ["model", "url"]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") and page not in GENERATED])
def test_every_python_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("".join(blocks(page, "python")), page, "exec"), {})
