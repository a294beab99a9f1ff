"""What the plots draw is read back from their artists."""

import runpy
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.stats import spearmanr

import sgeval as api
from sgeval import plots
from sgeval.metrics.scores import pair_scores
from sgeval.plots import agreement, catalogue
from tests.contract.test_docs import example
from tests.support.plot_runs import invented
from tests.support.tables import table, values

pytestmark = pytest.mark.filterwarnings("ignore:.*(no g_status|unscored|SA is null):UserWarning")

ODD = "_$\\frac{a$ <b>&"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    rates = {ODD + "\x1b": (0.8, 0.5), "b": (0.3, 0.4), "c": (0.6, 0.9)}
    return [invented(name, *rate, at, 12, root / str(at)) for at, (name, rate) in enumerate(rates.items())]


def of_rows(model="m", **columns):
    return api.score(
        "table", pd.DataFrame(columns, dtype=object).assign(item=lambda rows: rows.index.astype(str)), model=model
    )


def lines(ax):
    return [line.get_xydata().round(9).tolist() for line in ax.lines]


def cells(ax):
    return {tuple(text.get_position()): text.get_text() for text in ax.texts}


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def words(figure):
    FigureCanvasAgg(figure).draw()
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1))
def test_no_scores_are_infeasible(pairs):
    means = {name: scores.mean() for name, scores in pair_scores(*np.array(pairs).T).items()}
    assert means["ccta"] >= agreement.least_ccta(np.mean(pairs)) - 1e-9
    assert means["aw_ccta"] <= means["ccta"] + 1e-9


def test_the_floor_is_reached_and_the_curve_is_the_expected_ccta():
    facts = table([(1, 1), (1, 1), (1, 0), (0, 1)])
    assert values(facts, "ccta", "expected_ccta") == [agreement.least_ccta(0.75), agreement.chance_ccta(0.75)]


def test_points_are_of_paired_facts_and_have_intervals():
    run = of_rows(g=[1, 1, 1, 0, 0], u=[1, 0, 0, 0, None])
    ccta = run.summary["metrics"]["ccta"]
    assert [[0.25, 0.75]] in lines(plots.tradeoff(run))
    assert [[0.25, 0.5]] in lines(plots.hallucination(run))
    drawn = lines(plots.consistency(run))
    assert [[0.5, 0.5]] in drawn
    assert [[0.5, 0.375]] in drawn
    assert [[0.5, round(ccta[end], 9)] for end in ("low", "high")] in drawn


def test_outcomes_fill_the_bar_even_when_wrong_answers_cannot_be_compared():
    ax = plots.outcomes(of_rows(g=[1, 0, 0, 1], u=[1, 0, 0, 0]))
    widths = dict(zip([t.get_text() for t in ax.get_legend().texts], [p.get_width() for p in ax.patches], strict=True))
    assert {part: w for part, w in widths.items() if w} == {
        "Both right": 25,
        "Both wrong, not compared": 50,
        "One right": 25,
    }


@pytest.mark.slow
def test_breakdown_and_causes_show_the_summary(runs):
    panel = plots.breakdown(runs, metric="u").child_axes[2]
    dots = [line.get_xdata()[0] for line in panel.lines if line.get_marker() == "o"]
    assert panel.get_title() == "relation"
    assert dots == [run.summary["by"]["kind"]["relation"]["metrics"]["u"]["value"] for run in runs]
    lost = sum(bar.get_width() for bar in plots.causes(runs[1]).child_axes[0].patches)
    assert lost == pytest.approx(1 - runs[1].summary["metrics"]["aw_ccta"]["value"])
    assert "The 2 largest of 3 groups" in words(plots.breakdown(runs[1], top=2).figure)


def test_joint_rounds_down_so_that_no_score_passes():
    panel = plots.joint(of_rows(g=[0.59, 0.6, 1, 1], u=[1, 0, 0.2, 0.2])).child_axes[0]
    across, down = ticks(panel.xaxis), ticks(panel.yaxis)
    found = {(down[y], across[x]): text for (x, y), text in cells(panel).items()}
    assert found == {("0.4", "1"): "25", ("0.6", "0"): "25", ("1", "0.2"): "50"}


def test_confusion_reads_answers_and_keeps_the_diagonal_for_the_right():
    run = of_rows(
        gold=["red", "red", "Red", "red", "$5$"],
        g=[1, 0, 0, 0, 1],
        g_answer=["crimson", "$5$", "red", None, "$5$"],
        u=[0, 0, 1, None, 0],
        u_answer=["Blue.", "blue", "It is red.", "red", "I would say that it is red."],
    )
    drawn, answered = plots.confusion(run).child_axes[:2]
    across, down = ticks(drawn.xaxis), ticks(drawn.yaxis)
    g, u = ({(down[y], across[x]): int(n) for (x, y), n in cells(panel).items()} for panel in (drawn, answered))
    assert g == {("red", value): 1 for value in ("red", "$5$", "(other)", "(none)")} | {("$5$", "$5$"): 1}
    assert u == {("red", "Blue"): 2, ("red", "red"): 1, ("$5$", "red"): 1}


def test_correlations_are_spearmans(runs):
    scores = [pair_scores(run.facts["g"].to_numpy(), run.facts["u"].to_numpy())["aw_ccta"].round(9) for run in runs]
    shown = plots.correlation(runs, of="models").child_axes[0].collections[0].get_array()
    assert shown[0, 2] == pytest.approx(spearmanr(scores[0], scores[2]).statistic)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind for kind in catalogue.CAPTIONS if kind not in ("synergy", "progress")])
def test_names_stay_text_and_settings_stay_the_users(kind, runs, tmp_path):
    with mpl.rc_context({"text.usetex": False, "font.size": 17}):
        before = dict(dict.items(mpl.rcParams))
        ax = Figure((7, 7)).add_subplot()
        assert getattr(plots, kind)(runs[:2], ax) is ax
        # Drawn under the user's settings, where "$\frac{a$" would be an error.
        assert ODD in words(ax.figure)
        plots.save(ax, tmp_path / "plot.svg")
        assert dict(dict.items(mpl.rcParams)) == before
    assert ODD in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["consistency", "tradeoff", "hallucination"])
def test_names_of_equal_scores_do_not_collide_or_leave_the_plot(kind, runs):
    names = [f"model-{number}" for number in range(12)]
    figure = catalogue.figure(kind, [runs[1]] * 12, names=names)
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_text() in names]
    assert len(boxes) == 12
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.axes[0].bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_what_runs_cannot_support_is_refused(runs):
    with pytest.warns(UserWarning, match="unscored"):
        unpaired = of_rows(g=[1, 0, None], u=[None, None, 1])
    assert catalogue.applicable([unpaired]) == ["breakdown", "causes"]
    assert set(catalogue.CAPTIONS) - set(catalogue.applicable(runs)) == {"synergy", "progress"}
    assert "causes" not in catalogue.applicable([of_rows(g=[1, 1], u=[1, 1])])
    for kind, given_runs, options, message in [
        ("joint", [runs[1], unpaired], {}, "^m: no fact is paired"),
        ("synergy", runs, {}, "Pass runs of realunify"),
        ("correlation", runs[:1], {}, "over 1 model says nothing"),
        ("correlation", runs[:1] * 3, {}, "the same for every model"),
        ("joint", runs, {"published": True}, "the papers give no such figures"),
        ("confusion", runs, {"of": "colour"}, "Choose from attribute, object, relation"),
        ("breakdown", runs, {"by": "predicate"}, "no fact has a predicate"),
        ("tradeoff", runs, {"names": ["a"]}, "1 names for 3 runs"),
        ("outcomes", [], {}, "nothing to plot"),
    ]:
        with pytest.raises(api.SgevalError, match=message):
            catalogue.figure(kind, given_runs, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "start"), [("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_the_command_writes_the_same_bytes_twice(sgeval, runs, suffix, start):
    for name in "ab":
        sgeval("plot", "hallucination", runs[0].path, "-o", f"out/{name}.{suffix}", "--dpi", 80, "--title", ODD)
    first, second = (Path(f"out/{name}.{suffix}").read_bytes() for name in "ab")
    assert first.startswith(start)
    assert first == second
    assert b"/Type3" not in first


def test_a_refusal_keeps_the_old_file(sgeval, runs):
    Path("old.png").write_text("old")
    assert "no synergy" in sgeval("plot", "synergy", runs[1].path, "-o", "old.png", status=2).stderr
    assert ".png, .pdf or .svg" in sgeval("plot", "joint", runs[1].path, "-o", "a.jpg", status=2).stderr
    assert Path("old.png").read_text() == "old"


@pytest.mark.slow
def test_no_back_end_is_chosen():
    code = "import sys, sgeval.plots as p; p.outcomes(published=True); sys.exit('matplotlib.pyplot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.slow
def test_the_manuals_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = words(runpy.run_path(example("plots.md", "python", tmp_path))["figure"])
    assert "MMaDA-8B†" in shown
    assert "measured by another evaluator" in shown
    assert "arXiv 2604.25072" in shown
