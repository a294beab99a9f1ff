"""No rank is won by crashing or on a handful of facts, and a comparison never contradicts itself."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import sgeval as api
from sgeval.analysis.results import Run
from sgeval.metrics.estimates import estimate_metrics
from sgeval.metrics.stats.significance import FIRST_HIGHER, HANGS_ON_MISSING, TOO_FEW, UNCLEAR, compare_runs
from sgeval.metrics.summary import summarise
from sgeval.models.load import LOADERS
from sgeval.models.loaded import LoadedModel
from tests.support.fakes import ScriptedVlm
from tests.support.graphs import graph, write_lines
from tests.support.runs import CASES
from tests.support.tables import simulated, table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

COLOURS = ("red", "blue", "green", "white")
# All three know red and blue, and none knows green or white.
MODELS = """
class Honest:
    def answer(self, images, question):
        known = {(255, 0, 0): "red", (0, 0, 255): "blue"}.get(images[0].getpixel((0, 0)))
        return known or self.guess() if "color" in question else "cup"

    def guess(self):
        return "black"

class Crasher(Honest):
    def guess(self):
        raise RuntimeError("out of memory")

class Mumbler(Honest):
    def guess(self):
        return "hmm well"
"""


@pytest.fixture(autouse=True)
def few_permutations(monkeypatch):
    monkeypatch.setattr("sgeval.metrics.stats.significance.PERMUTATIONS", 999)


@pytest.fixture
def suite(sgeval):
    scenes = []
    for n, colour in enumerate(COLOURS * 5):
        Image.new("RGB", (32, 32), colour).save(f"p{n}.png")
        scenes.append(graph({"a": ("cup", colour)}, graph_id=f"p{n}").model_copy(update={"image": f"p{n}.png"}))
    sgeval("build", write_lines(Path("graphs.jsonl"), scenes), "-o", "suite")


def answering(model, scores, size=1):
    """A run with one side. None is a crash, and `size` the facts of a scene."""
    items = [str(n // size) for n in range(len(scores))]
    facts = {
        "fact": list(map(str, range(len(scores)))),
        "item": items,
        "u": scores,
        "g": None,
        "g_status": "not_measured",
    }
    facts["u_status"] = ["unscored" if score is None else "scored" for score in scores]
    return api.score("table", pd.DataFrame(facts, dtype=object), model=model, output=model)


def compared(sgeval, *arguments):
    return json.loads(sgeval("compare", *arguments, "--json").stdout)


def ranks(found):
    return [(row["model"], row["rank"]) for row in found["leaderboard"]]


@pytest.mark.slow
def test_crashing_or_mumbling_wins_no_rank(sgeval, suite, monkeypatch):
    Path("abstainers.py").write_text(MODELS)
    monkeypatch.syspath_prepend(Path.cwd())
    for name, ran, judged in (("Crasher", 3, 3), ("Mumbler", 0, 3), ("Honest", 0, 0)):
        sgeval("run", "suite", "--model", f"python:abstainers:{name}", "-o", f"out-{name}", status=ran)
        sgeval("eval", "suite", f"out-{name}", "--judge", "rules", "-o", name, status=judged)
    runs = "Crasher", "Mumbler", "Honest"
    found = compared(sgeval, *runs)
    assert ranks(found) == [("Honest", 1), ("Crasher", None), ("Mumbler", None)]
    assert found["leaderboard"][1]["bounds"]["u"] == {"least": 0.75, "most": 1, "missing": 10}
    assert not found["comparable"]
    assert found["verdicts"]["scenegraph"] == (
        "On U, there is no clear difference between Honest and Crasher, Mumbler on the facts that they share."
    )
    assert "no rank for Crasher, Mumbler" in sgeval("compare", *runs, "--strict", status=2).stderr
    assert "**1.000**" not in sgeval("compare", *runs, "--format", "markdown").stdout
    sgeval("report", *runs, "-o", "report.html")
    assert "Crasher has no rank: its place depends on 10 facts" in Path("report.html").read_text()


def test_a_crash_that_cannot_change_the_order_costs_no_rank(sgeval):
    answering("weak", [1] * 5 + [0] * 15)
    answering("strong", [1] * 18 + [None, 0])
    found = compared(sgeval, "weak", "strong", "--strict")
    assert ranks(found) == [("strong", 1), ("weak", 2)]
    assert found["verdicts"] == {"table": "On U, strong is higher than weak."}


def test_a_lead_on_shared_facts_that_the_crashes_chose_is_no_verdict():
    """Each knows what the other does not, and the first crashes on the rest."""
    first, second = [(1, 1)] * 10 + [(None, None)] * 20, [(0, 0)] * 10 + [(1, 1)] * 20
    test = compare_runs({"a": table(first, scenes=30), "b": table(second, scenes=30)})[0]
    assert (test.difference.value, test.p < 0.05, test.verdict) == (1, True, HANGS_ON_MISSING)


@pytest.mark.slow
@pytest.mark.parametrize("balanced", [False, True])
def test_dropping_facts_never_improves_a_rank(balanced):
    random = np.random.default_rng(0)
    summary = summarise(simulated(random, 3), "b", "m", "sgeval:0", [])

    def run(name, scores, lost):
        facts = table([(None, None) if gone else pair for pair, gone in zip(scores, lost, strict=True)], scenes=4)
        counts = summary.facts.model_copy(update=dict.fromkeys(("g", "u", "paired"), int((~lost).sum())))
        return Run(summary.model_copy(update={"model": name, "facts": counts}), facts, None)

    def place(own, rivals):
        board = own.leaderboard(*rivals, balanced=balanced).set_index("model")
        return board.loc["own", "rank"], board.index.get_loc("own")

    ranked = 0
    for _ in range(8):
        scores = (random.random((3, 16, 2)) < random.uniform(0.3, 1, (3, 1, 1))).astype(float)
        rivals = [run("whole", scores[1].tolist(), np.zeros(16, bool))]
        rivals += [run("flaky", scores[2].tolist(), random.random(16) < 0.1)]
        rank, row = place(run("own", scores[0].tolist(), np.zeros(16, bool)), rivals)
        wrong = scores[0].min(axis=1) == 0
        for lost in (wrong & (wrong.cumsum() <= random.integers(1, 9)), random.random(16) < 0.1):
            new_rank, new_row = place(run("own", scores[0].tolist(), lost), rivals)
            assert new_row >= row
            assert pd.isna(new_rank) or new_rank >= rank
            ranked += not pd.isna(new_rank)
    assert ranked > 3


def test_two_scenes_that_score_alike_give_no_certainty():
    found = estimate_metrics(table([(1, 1), (1, 0)] * 2, scenes=2))
    assert all(m.low < m.high for m in found.values() if m.low is not None)
    # Two scenes miss, one time in twenty, a sort of scene that makes up 1 - sqrt(0.05) of all.
    assert list(dict(found["quadrant/AH"]).values()) == pytest.approx([0, 0, 0.776], abs=1e-3)
    assert list(dict(found["sa"]).values()) == pytest.approx([0.5, 0.112, 0.888], abs=1e-3)


def test_a_few_wrong_facts_say_little_of_agreement_beyond_chance():
    found = estimate_metrics(table([(1, 1)] * 97 + [(1, 0), (0, 1), (1, 0)], scenes=50))["chance_corrected"]
    assert found.value < 0 < 0.5 < found.high


@pytest.mark.slow
def test_five_scenes_are_too_few_whatever_the_difference(sgeval):
    answering("a", [1, 1, 1, 0] * 5, size=4)
    answering("b", [1, 0, 0, 0] * 5, size=4)
    found = compared(sgeval, "a", "b")
    test = next(test for test in found["tests"] if test["metric"] == "u")
    assert (test["difference"], test["verdict"]) == ({"value": 0.5, "low": -1, "high": 1}, TOO_FEW)
    assert test["p"] == pytest.approx(2 / 2**5, abs=0.02)
    for form in ("table", "markdown", "latex", "csv"):
        assert (
            "On U, there are too few scenes to tell a from b." in sgeval("compare", "a", "b", "--format", form).stdout
        )


@pytest.mark.slow
def test_the_interval_the_p_value_and_the_verdict_agree():
    random, verdicts = np.random.default_rng(1), set()
    for scenes in (4, 6, 8, 12, 20) * 3:
        first = simulated(random, scenes)
        second = first.assign(g=first["g"] * (random.random(len(first)) < random.uniform(0.7, 1)))
        for test in compare_runs({"a": first, "b": second}):
            excludes_zero = test.difference.low > 0 or test.difference.high < 0
            assert excludes_zero == (test.p < 0.05) == test.verdict.endswith("is higher"), test
            assert test.difference.low < test.difference.high
            verdicts.add(test.verdict)
    assert verdicts >= {FIRST_HIGHER, UNCLEAR, TOO_FEW}


def test_eight_facts_earn_no_rank_and_the_leaderboard_repeats_the_test(sgeval):
    answering("a", [0] * 8)
    answering("b", [1] * 8)
    found = compared(sgeval, "a", "b")
    assert ranks(found) == [("b", None), ("a", None)]
    assert found["verdicts"] == {"table": "On U, b is higher than a."}


@pytest.mark.slow
def test_unisons_leaderboard_is_not_won_on_six_facts_nor_upset_by_box_scales(sgeval):
    case, models = CASES / "unison", ("Toy-NoEdit-1B", "OmniGen2", "Toy-Edit-7B")
    for model in models:
        flags = "--data", case / "data", "--replies", case / "judge_replies.json", "-o", model
        sgeval("score", "unison", case / "Inference_Pipeline/result" / model, *flags, status=3)
    found = compared(sgeval, *models, "--strict")
    assert ranks(found) == [("Toy-Edit-7B", 1), ("Toy-NoEdit-1B", None), ("OmniGen2", None)]
    assert found["leaderboard"][1]["why_unranked"] == "its AW-CCTA rests on 6 facts, and a rank takes 10"
    assert ["box:pixel" in found["signatures"][model] for model in models] == [False, True, False]
    assert [row["comparable"] for row in found["leaderboard"]] == [True] * 3


@pytest.mark.slow
def test_strict_notices_the_length_limit(sgeval, suite, monkeypatch):
    monkeypatch.setitem(
        LOADERS,
        "answer",
        lambda name, max_tokens, **_: LoadedModel(
            ScriptedVlm(None, ["No idea"]), name, name, {"max_tokens": max_tokens}
        ),
    )
    for name, limit in (("a", 8), ("b", 8), ("c", 512)):
        sgeval("run", "suite", "--model", name, "--max-tokens", limit, "-o", f"out-{name}")
        sgeval("eval", "suite", f"out-{name}", "--judge", "rules", "-o", name)
    assert compared(sgeval, "a", "b", "--strict")["comparable"]
    assert "max_tokens is 8 against 512" in sgeval("compare", "a", "c", "--strict", status=2).stderr
    marked = {row["model"]: row["comparable"] for row in compared(sgeval, "a", "b", "c")["leaderboard"]}
    assert marked == {"a": True, "b": True, "c": False}


def test_a_python_model_states_its_own_limit(sgeval, suite, monkeypatch):
    classes = (f"class {name}(Honest):\n    settings = {{'max_new_tokens': {n}}}\n" for name, n in (("A", 8), ("B", 9)))
    Path("limited.py").write_text(MODELS + "".join(classes))
    monkeypatch.syspath_prepend(Path.cwd())
    for name in ("A", "B", "Honest"):
        sgeval("run", "suite", "--model", f"python:limited:{name}", "-o", f"out-{name}")
        sgeval("eval", "suite", f"out-{name}", "--judge", "rules", "-o", name)
    assert "max_tokens is 8 against 9" in sgeval("compare", "A", "B", "--strict", status=2).stderr
    assert "no limit on the length of answers is recorded for Honest" in sgeval("compare", "A", "Honest").stderr
