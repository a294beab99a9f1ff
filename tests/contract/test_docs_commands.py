"""The manual's commands all parse, and a page's commands run in its order, in one folder, on stand-ins."""

import base64
import re
import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from sgcore.images import as_png
from sgeval import load_run
from sgeval.cli import main
from sgeval.models.load import LOADERS, as_vlm
from tests.support.fakes import ScriptedVlm, as_judge
from tests.support.manual import PAGES, commands_of, parse
from tests.support.manual_inputs import provide
from tests.support.mock_server import serving
from tests.support.toy_model import Toy

# The other pages' commands need data sets, weights or a GPU.
PAGES_THAT_RUN = (
    *("README", "benchmarks", "converting", "drill-down", "evaluating", "extraction", "guided", "judging", "matching"),
    *("models", "plots", "prompts", "python", "questions", "realunify", "report", "review", "scaling", "tutorial"),
    *("unig2u", "unison", "xtc-bench"),
)
# These need a cluster, a person's marks, or Unison's own log. The tests of those features make them.
ONLY_PARSED = {"--ray", "--labels", "--judge-log"}
SHARDS = 4  # as in the job array of scaling.md


def expanded(command):
    if any("$i" in word for word in command):
        return [[word.replace("$i", str(shard)) for word in command] for shard in range(SHARDS)]
    return [command]


@pytest.mark.parametrize("page", PAGES)
def test_commands_parse(page):
    for command in commands_of(page):
        parse(expanded(command)[0])


class Unified(Toy):
    """Takes the benchmarks' calls too: edits, and questions about no image or a small one."""

    def answer(self, images, question):
        return super().answer(images, question) if images and min(images[0].size) > 50 else "B"

    def edit(self, images, prompt, seed):
        return images[0]


def respond(body):
    if "messages" in body:
        return "5"
    return {"data": [{"b64_json": base64.b64encode(as_png(Toy().generate(body["prompt"], 0))).decode()}]}


@pytest.fixture
def run(tmp_path, monkeypatch, segmenter):
    monkeypatch.chdir(tmp_path)
    vlm = as_judge(monkeypatch, ScriptedVlm(None, ["Yes"]))
    vlm.choose = lambda images, choice: range(len(choice.options))
    monkeypatch.setitem(LOADERS, "vlm", lambda name, *_, **__: as_vlm(vlm, name, "1"))
    monkeypatch.setitem(sys.modules, "my_model", SimpleNamespace(MyModel=Unified, __file__=None))
    monkeypatch.setattr("sgeval.render.report.writing.draw_plots", lambda *_: [])  # the browser tests draw them

    def invoke(command):
        words = command[:1]
        for before, word in pairwise(command):
            if before != "-o":
                provide(word, invoke)
            if "*" in word:
                words += sorted(map(str, Path().glob(word)))
            else:  # every URL becomes the mock's, so that no request leaves this process
                words.append(re.sub(r"https?://[^,]+", server.url, word))
        if words[0] == "explain":
            words[2] = load_run(words[1]).facts["fact"].iloc[0]
        if (words[0] == "eval" or "--rescore" in words or words[:2] == ["audit", "judge"]) and "--judge" not in words:
            words += ["--judge", "rules"]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        # The cases hold failed items on purpose, and the rules leave some answers unscored.
        assert result.exit_code in (0, 3), f"sgeval {' '.join(command)}\n{result.output}"

    with serving(respond) as server:
        yield invoke


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES_THAT_RUN)
def test_commands_run(run, page):
    commands = [command for command in commands_of(f"{page}.md") if not ONLY_PARSED.intersection(command)]
    assert commands
    for command in commands:
        for each in expanded(command):
            run(each)
