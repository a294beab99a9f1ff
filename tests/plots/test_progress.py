"""Scores over checkpoints, and the steps that they are put at."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sgeval as api
from sgcore.run import Summary
from sgeval import plots
from sgeval.plots.steps import steps_of
from tests.plots.test_plots import words
from tests.support.plot_runs import invented


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    """In the order in which a shell lists them."""
    root = tmp_path_factory.mktemp("from") / "checkpoint-9000"
    rates = {1000: 0.6, 2000: 0.8, 500: 0.3}
    return [invented("m", g, 0.5, step, 8, root / f"step-{step}") for step, g in rates.items()]


class Named:
    def __init__(self, text):
        model, _, folder = text.rpartition("@")
        self.model, self.path = model or "m", Path("/t", folder) if folder else None


def test_each_score_and_interval_stands_at_its_own_step(training):
    ax = plots.progress(training)
    in_order = [training[at].summary["metrics"] for at in (2, 0, 1)]
    for name, line, band in zip(("g", "u", "ccta"), ax.lines, ax.collections[::2], strict=True):
        own = list(zip((500, 1000, 2000), (metrics[name] for metrics in in_order), strict=True))
        assert line.get_xydata().tolist() == [[step, found["value"]] for step, found in own]
        corners = {(step, found[end]) for step, found in own for end in ("low", "high")}
        assert set(map(tuple, band.get_paths()[0].vertices)) == corners


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_checkpoint_without_a_side_breaks_the_line_and_says_so(training):
    drawn = api.score("table", pd.DataFrame({"item": list("abc"), "g": [1, 0, 1], "u": None}), model="m")
    ax = plots.progress([training[2], drawn, training[0]], steps=[1, 2, 3])
    assert np.isnan(ax.lines[1].get_ydata()).tolist() == [False, True, False]
    assert [segment[0, 0] for segment in ax.collections[3].get_segments()] == [1, 3]
    assert "No U at step 2." in words(ax.figure)


@pytest.mark.parametrize(
    ("runs", "steps"),
    [
        ("checkpoint-500/run checkpoint-0/run", [500, 0]),
        ("7B-step-1.5k@ 7B-step-2k@", [1500, 2000]),
        ("global_step30 epoch=1-step=40 iter_0000050", [30, 40, 50]),
        ("ckpt-9@step-1 ckpt-9@step-2", [1, 2]),
        ("step-1@step-1 step-2@step-2", [1, 2]),
    ],
)
def test_steps_are_read(runs, steps):
    assert steps_of(list(map(Named, runs.split()))) == steps


@pytest.mark.parametrize(
    ("runs", "given", "message"),
    [
        ("seed-1 seed-2", None, "no step of its own"),
        ("1 2", None, "no step of its own"),
        ("step-1 final", None, "^/t/final: no step"),
        *((f"step-7 step-{odd}", None, "no step") for odd in ("1e4", "1_000", "1.5", "20M", "1-500")),
        ("step-5@step-1 step-6@step-2", None, "the steps 1 and 5"),
        ("a/step-1 b/step-1 a/step-2", None, "all are at step 1"),
        ("a b", [3, 3], "all are at step 3"),
        ("a b", [1], "1 step cannot name 2 runs"),
        ("a b", [1, float("nan")], "cannot be nan"),
        ("step-1000 step-500", [500, 1000], "against their names"),
    ],
)
def test_steps_in_doubt_are_refused(runs, given, message):
    with pytest.raises(api.SgevalError, match=message):
        steps_of(list(map(Named, runs.split())), given)


def test_runs_of_two_benchmarks_make_no_curve(training):
    other = type(training[1])(Summary.model_validate(training[1].summary | {"benchmark": "b"}), training[1].facts, None)
    with pytest.raises(api.SgevalError, match="cannot join runs of b, table"):
        plots.progress([training[0], other], steps=[1, 2])


def test_the_command_takes_steps_and_moves_the_notes_to_a_caption(sgeval, training):
    folders = [run.path for run in training]
    sgeval("plot", "progress", *folders, "-o", "noted.svg")
    said = sgeval("plot", "progress", *folders, "--steps", "20000,40000,10000", "--no-notes", "-o", "bare.svg").stdout
    noted, bare, caption = (Path(name).read_text() for name in ("noted.svg", "bare.svg", "bare.caption.txt"))
    assert "95% intervals" in noted
    assert "95% intervals" not in bare
    assert ">40k<" in bare
    assert caption.startswith("Generation (G), understanding (U)")
    assert "Bands are 95% intervals" in caption
    assert "bare.caption.txt" in said
    assert not Path("noted.caption.txt").exists()
    assert "0,500,1000" in sgeval("plot", "progress", *folders, "--steps", "a", "-o", "a.svg", status=2).stderr
