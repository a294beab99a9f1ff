"""Synergy plots, and the published figures against the identities that their papers' tables obey."""

from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from sgeval import load_run, plots
from sgeval.benchmarks.unig2u.tasks import REGIMES
from sgeval.metrics.scores import OUTCOMES
from sgeval.plots.entries import published_entries
from tests.support.runs import score_realunify, score_unison

CASES = Path(__file__).parents[1] / "cases"


def dots(ax, shape):
    return [line.get_xdata()[0] for line in ax.lines if line.get_marker() == shape]


def intervals(ax):
    return [tuple(line.get_xdata()) for line in ax.lines if line.get_solid_capstyle() == "butt"]


def notes(panel):
    panel.figure.draw_without_rendering()
    return " ".join(panel.figure.axes[0].texts[-1].get_text().split())


@pytest.mark.slow
def test_realunify_shows_corrected_scores_unless_beside_published_ones(sgeval):
    case = CASES / "realunify"
    sgeval("score", "realunify", case / "results/toy", "--replies", case / "judge_replies.json", "-o", "run", status=3)
    summary = load_run("run").summary
    scores, gains = plots.synergy("run").child_axes
    assert [dots(scores, shape)[-1] for shape in "os"] == pytest.approx(
        [summary["corrected"][f"{p}/total"] for p in ("direct", "step")]
    )
    assert len(intervals(scores)) > 20
    # One item is unscored stepwise, so the gain on the same items is not the difference of the totals.
    gap = summary["metrics"]["gap/total"]
    assert dots(gains, "^")[-1] == gap["value"] != pytest.approx(summary["corrected"]["gap/total"])
    assert intervals(gains)[-1] == (gap["low"], gap["high"])
    panels = plots.synergy("run", published=True).child_axes
    assert dots(panels[2], "o") == pytest.approx([summary["native"]["direct/total"], 0.505, 0.353, 0.321, 0.35])
    assert dots(panels[3], "^")[1:] == pytest.approx([0.15, 0.03, 0.015])
    # Native divides these few items by 1,000, and their own interval is of another figure.
    assert intervals(panels[2]) == []


@pytest.mark.slow
def test_unig2u_shows_deltas_and_correlates_gains(sgeval):
    logs = CASES / "unig2u/logs"
    with patch("sgeval.metrics.bootstrap.RESAMPLES", 50):
        sgeval(
            "score",
            "unig2u",
            "--base",
            logs / "base",
            "--direct",
            logs / "umm_direct",
            "--gta",
            logs / "umm_gta",
            "-o",
            "run",
        )
    summary, [panel] = load_run("run").summary, plots.synergy("run").child_axes
    assert [dots(panel, shape)[-1] for shape in "os^"] == pytest.approx(
        [summary["native"][f"delta_{d}"] for d in ("umm", "gta", "g2u")]
    )
    assert tuple(summary["metrics"]["delta_gta"][end] for end in ("low", "high")) in intervals(panel)
    moved = max(
        abs(value - summary["corrected"][key])
        for key, value in summary["native"].items()
        if key.startswith("delta_") and key.partition("/")[2] in ("", *REGIMES)
    )
    assert f"differ by up to {moved:.2f}" in notes(panel)
    assert plots.correlation("run").child_axes[0].get_title() == "Over 30 subtasks"
    assert (
        "not a run of unison"
        in sgeval("plot", "synergy", "run", "--benchmark", "unison", "-o", "a.png", status=2).stderr
    )


def test_unison_shows_its_four_tasks(sgeval):
    case = CASES / "unison"
    arguments = "--data", case / "data", "--replies", case / "judge_replies.json", "-o", "run"
    sgeval("score", "unison", case / "Inference_Pipeline/result/Toy-Edit-7B", *arguments, status=3)
    native, [panel] = load_run("run").summary["native"], plots.synergy("run").child_axes
    assert dots(panel, "^") == pytest.approx(
        [native[key] for key in ("IC/uni", "UGG/uni", "GGU/uni", "ME/uni", "overall")], abs=1e-6
    )
    assert len(intervals(panel)) == 13
    assert intervals(panel)[-1][0] < native["overall"] < intervals(panel)[-1][1]
    assert "Unscored facts: 10 of 80" in notes(panel)


def test_published_figures_add_up():
    for entry in published_entries("xtc"):
        assert sum(entry.value(f"outcome/{name}") for name in OUTCOMES) == pytest.approx(1, abs=0.0021)
    for entry in published_entries("xtc", "ccta"):
        for side in "gu":
            kinds = [entry.value(f"kind/{kind}/{side}") for kind in ("object", "attribute", "relation")]
            assert np.mean(kinds) == pytest.approx(entry.value(side), abs=0.0051)
    for protocol in ("direct", "step"):
        for entry in published_entries("realunify", f"{protocol}/total"):
            ueg, geu, total = (entry.value(f"{protocol}/{axis}") for axis in ("UEG", "GEU", "total"))
            assert 0.6 * ueg + 0.4 * geu == pytest.approx(total, abs=0.001)
    for entry in published_entries("unison"):
        unified = [entry.value(f"{task}/uni") for task in ("IC", "UGG", "GGU", "ME")]
        assert np.mean(unified) == pytest.approx(entry.value("overall"), abs=0.001)
    assert dots(plots.synergy(published=True, benchmark="unig2u"), "^") == pytest.approx([0.0275, -0.082])


def test_causes_show_both_sides_where_nothing_is_paired(sgeval):
    score_realunify(sgeval)
    run, [panel] = load_run("run"), plots.causes("run").child_axes
    lost = Counter()
    for bar in panel.patches:
        lost[bar.get_facecolor()] += bar.get_width()
    assert sorted(lost.values()) == pytest.approx(sorted(1 - run.summary["metrics"][side]["value"] for side in "gu"))


def test_unisons_plots_count_the_facts_that_the_list_has(sgeval):
    score_unison(sgeval)
    facts, [panel] = load_run("run").facts, plots.breakdown("run").child_axes
    listed, proxies = (facts["task"] == "UGG").sum(), (facts["pairing"] == "proxy").sum()
    assert f"UGG ({listed - proxies} of {listed})" in [label.get_text() for label in panel.get_yticklabels()]
    assert f"Left out: {proxies} proxy pairs" in notes(panel)
    assert {"yes", "A"} <= set(facts.loc[facts["kind"] == "other", "gold"])
    for of, golds in ((None, {"yes", "no"}), ("other", {"yes", "no"}), ("letter", set("ABCDE"))):
        panel = plots.confusion("run", of=of).child_axes[0]
        assert {label.get_text() for label in panel.get_yticklabels()} <= golds
        assert f"of {len(facts)} facts: those" in notes(panel)
