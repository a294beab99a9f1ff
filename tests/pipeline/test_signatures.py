"""Whatever can change a score is in the signature."""

import shutil
from pathlib import Path

import pytest

from sgeval.cli import main
from sgeval.extractors.settings import Settings
from tests.promises import commands
from tests.support import fakes
from tests.support.forked import ROOT
from tests.support.graphs import read_lines, write_lines
from tests.support.mock_server import serving

CASES = ROOT / "tests/cases"
UNISON = CASES / "unison"
BASE = {
    "eval": ("suite", "outputs", "--judge", "rules"),
    "score table": ("scores.csv",),
    "score xtc": (CASES / "xtc", "--model", "januspro", "--judge", "rules"),
    "score realunify": (CASES / "realunify/results/partial", "--judge", "none"),
    "score unig2u": ("--direct", CASES / "unig2u/logs/umm_direct", "--judge", "none"),
    "score unison": (UNISON / "Inference_Pipeline/result/Toy-NoEdit-1B", "--data", UNISON / "data", "--judge", "none"),
}
SIGNED = {
    "judge": ("--judge", "SERVED"),
    "ask_about": ("--ask-about", "generated"),
    "samples": ("--samples", 2),
    "grid": ("--grid", "2x2"),
    "lexicon_files": ("--lexicon", "lexicon.toml"),
    "shard": ("--shard", "0/1"),
    "rescore": ("--rescore",),
    "box_scale": ("--box-scale", "1"),
    "controls": ("--controls",),
}
# These say where the inputs are, whose hashes the run records, or how the job is run.
INPUTS = {"model", "base_model", "root", "data", "use", "base", "direct", "gta", "ra_al", "drawings", "answers"}
INPUTS |= {"floor", "parser", "all_models"}
RECORDINGS = {"replies", "judge_log"}
RUNNING = {"output", "overlay", "force", "as_json", "dry_run", "ray", "workers", "config", "verbose"}
OPTIONS = {
    name: [p.name for p in c.params if p.param_type_name == "option"] for name, c in commands(main) if name in BASE
}


class SignedError(Exception):
    """Stops a job as soon as its signature is known."""


def test_every_option_is_signed_or_changes_no_score():
    """Rules out that repeats earn credit, or an option changes scores unseen."""
    assert set(OPTIONS) == {"eval", *(f"score {name}" for name in main.commands["score"].commands)}
    known = {*SIGNED, *INPUTS, *RECORDINGS, *RUNNING, *Settings.model_fields}
    assert {option for options in OPTIONS.values() for option in options} - known == set()


@pytest.mark.parametrize("command", BASE)
def test_a_scoring_option_changes_the_signature(sgeval, segmenter, monkeypatch, command):
    """Rules out that repeats earn credit, or an option changes scores unseen."""
    shutil.copytree(ROOT / "tests/stored", ".", dirs_exist_ok=True)
    answers = Path("outputs/answers.jsonl")
    write_lines(answers, [{"fact": row["fact"], "answer": row["answer"]} for row in read_lines(answers)])
    Path("scores.csv").write_text("g,u\n1,1\n")

    def stop(folder, record):
        raise SignedError(record.settings["signature"])

    def signature(*flags):
        with pytest.raises(SignedError) as stopped:
            sgeval("--debug", *command.split(), *BASE[command], *flags, "-o", "new")
        return str(stopped.value)

    monkeypatch.setattr("sgeval.pipeline.score.check_free", stop)
    with serving(lambda body: "Yes") as server:
        changes = [
            [server.model if word == "SERVED" else word for word in SIGNED[name]]
            for name in OPTIONS[command]
            if name in SIGNED
        ]
        plain = signature()
        assert [flags for flags in changes if signature(*flags) == plain] == []


def test_every_setting_of_the_extractor_is_signed():
    """But for those that name a model or a device, which count through the model's revision.

    Rules out that repeats earn credit, or an option changes scores unseen.
    """
    base = fakes.loaded_extractor(None, Settings())
    numbers = {name: value for name, value in Settings() if isinstance(value, int | float) and name != "batch_size"}
    changed = [
        fakes.loaded_extractor(None, base.settings.model_copy(update={name: value + 1}))
        for name, value in numbers.items()
    ]
    assert len({base.signature, *(other.signature for other in changed)}) == len(numbers) + 1 > 5
