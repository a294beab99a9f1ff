import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy.stats import spearmanr

import sgeval as api

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ODD = '=[a](b) <i>_x_ *y* $z$ | 5% & #1 \\bye {~^} `c` "--" \x1b[2J\n猫é [/bold]'


def scored(folder, model, g, u, ids="abcdef", **columns):
    facts = {"fact": list(ids), "item": list("112233"), "g": g, "u": u, "same_answer": True} | columns
    return api.score("table", pd.DataFrame(facts, dtype=object), model=model, output=folder)


def edited(run, folder, old, new):
    """The same run, as another scorer would have signed it."""
    summary = Path(shutil.copytree(run.path, folder)) / "summary.json"
    summary.write_text(summary.read_text().replace(old, new))
    return folder


@pytest.fixture(autouse=True)
def few_permutations(monkeypatch):
    monkeypatch.setattr("sgeval.metrics.stats.significance.PERMUTATIONS", 200)


@pytest.fixture(autouse=True)
def ranks_on_few_facts(monkeypatch):
    monkeypatch.setattr("sgeval.analysis.leaderboard.FEWEST_FACTS", 5)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    return [
        scored(root / "1k/run", "m", [1, 1, 1, 0, 0.6, 1], [1, 1, 1, 1, 0, None]),
        scored(root / "2k/run", "m", [0, 0.4, 0.8, 1, 0.6, 1], [1, 1, 1, 1, 0, 0]),
        scored(root / "odd", ODD, [0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 1], g_answer=ODD, statement=ODD),
    ]


def compared(sgeval, *arguments):
    return json.loads(sgeval("compare", *arguments, "--json").stdout)


def test_checkpoints_are_ranked_and_their_flips_listed(sgeval, runs):
    found = compared(sgeval, runs[0].path, runs[1].path)
    assert [(row["rank"], row["run"]) for row in found["leaderboard"]] == [(1, "m (1k)"), (2, "m (2k)")]
    assert found["leaderboard"][1]["metrics"]["ccta"] == runs[1].summary["metrics"]["ccta"]
    # c changed without crossing the pass mark, and f has no u in the first run.
    assert [(row["fact"], row["change"]) for row in found["flipped"]] == [("a", "lost"), ("b", "lost"), ("d", "gained")]
    counts = [[row[key] for key in ("side", "facts", "lost", "gained", "most_lost_in")] for row in found["flips"]]
    assert counts == [["g", 6, 2, 1, {"1": 2}], ["u", 5, 0, 0, {}]]
    assert "first 1 of 3" in sgeval("compare", runs[0].path, runs[1].path, "--limit", 1).stdout
    assert list(runs[1].flipped(runs[0])["change"]) == ["lost", "gained", "gained"]


def test_ties_share_a_rank_and_views_are_followed(runs):
    strong, weak = (api.score("table", pd.DataFrame({"g": [1] * 6, "u": [1] * n + [0] * (6 - n)})) for n in (5, 2))
    assert list(weak.leaderboard(strong, strong)["rank"]) == [1, 1, 3]
    board = runs[1].leaderboard(runs[0], metric="u", balanced=True)
    assert list(board["u"]) == [run.summary["metrics"]["balanced/u"]["value"] for run in runs[:2]]


def test_rank_correlations(sgeval, runs):
    board, found = runs[0].leaderboard(*runs[1:]), runs[0].rank_correlations(*runs[1:])
    expected = [spearmanr(board[row.first], board[row.second]).statistic for row in found.itertuples()]
    assert (len(found), list(found["spearman"])) == (4, pytest.approx(expected))
    assert found["p"].min() == pytest.approx(2 / 6)
    assert "take 3 runs" in sgeval("compare", runs[0].path, runs[1].path, "--show", "correlations", status=2).stderr


def test_the_objection_reaches_every_format(sgeval, runs):
    folders = edited(runs[1], "judged", "judge:given", "judge:other"), runs[0].path, runs[2].path
    found = compared(sgeval, *folders)
    assert not found["comparable"]
    assert [row["comparable"] for row in found["leaderboard"]] == [True, False, True]
    for form in ("table", "markdown", "latex"):
        result = sgeval("compare", *folders, "--format", form, "--show", "leaderboard")
        assert "Not scored like the other runs" in result.stdout
        assert "judge is other against given" in result.stderr
    assert "judge is other" in sgeval("compare", *folders, "--strict", status=2).stderr
    assert compared(sgeval, runs[0].path, edited(runs[1], "seed", "1000x0", "1000x1"), "--strict")["comparable"]


def test_runs_of_several_benchmarks(sgeval, runs):
    other = scored("g-only", ODD, [1, 1, 1, 0, 0, 0], None, ids="uvwxyz")
    folders = runs[0].path, runs[2].path, edited(other, "other", '"benchmark": "table"', '"benchmark": "mine"')
    found = compared(sgeval, *folders, "--strict")
    assert {model: list(cells) for model, cells in found["benchmarks"].items()} == {
        "m": ["table"],
        runs[2].model: ["table", "mine"],
    }
    assert {test["first"] for test in found["tests"]} == {"m on table"}
    assert "mine G" in sgeval("compare", *folders).stdout
    assert runs[2].by_benchmark(other).loc[other.model, "table (set 2)/g"] == 0.5
    assert "share no fact" in sgeval("compare", runs[0].path, "g-only", status=2).stderr


def test_text_stays_text(sgeval, runs):
    command = "compare", runs[0].path, runs[2].path
    listing = sgeval(*command).stdout
    assert "[/bold]" in listing
    assert "\x1b" not in listing
    page = MarkdownIt().enable("table").render(sgeval(*command, "--format", "markdown").stdout)
    assert "<td>=[a](b) &lt;i&gt;_x_ *y* $z$ | 5% &amp; #1 \\bye {~^} `c` &quot;--&quot; [2J 猫é [/bold]</td>" in page
    assert [tag for tag in ("<a ", "<i>", "<em>", "<code>") if tag in page] == []
    flipped = list(csv.DictReader(io.StringIO(sgeval(*command, "--format", "csv", "--show", "flipped").stdout)))
    assert {row[column][:2] for row in flipped for column in ("second", "second_answer")} - {""} == {"'="}
    latex = sgeval(*command, "--format", "latex").stdout
    assert r"\_x\_ {*}y{*} \$z\$" in latex
    assert r"\bye" not in "".join(line for line in latex.split("\n") if not line.startswith("%"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(sgeval, runs):
    sgeval("compare", runs[2].path, runs[0].path, "-o", "tables.tex")
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    Path("paper.tex").write_text(preamble + r"\begin{document}\input{tables}\end{document}")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"", check=False)
    assert log.returncode == 0, log.stdout
