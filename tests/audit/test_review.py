import base64
import csv
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sgcore.fact_table import read_table, write_table
from tests.support import runs
from tests.support.fakes import paint


@pytest.fixture(scope="module")
def made_once(tmp_path_factory):
    return tmp_path_factory.mktemp("review") / "study"


@pytest.fixture
def evaluated(sgeval, segmenter, made_once):
    """In scene a the cup is blue for red, and in b there is none."""
    if made_once.exists():
        shutil.copytree(made_once, ".", dirs_exist_ok=True)
    else:
        runs.evaluate(sgeval)
        shutil.copytree(".", made_once)


def draw_sheet(sgeval, *flags, run="run"):
    sgeval("review", run, "-o", "sheet.html", *flags)
    return json.loads(re.search('type="application/json">(.*?)</script>', Path("sheet.html").read_text())[1])


def all_marked(sheet, drawing="right", answer="right"):
    asked = {"drawing": drawing, "answer": answer}
    return [
        [sheet["name"], card["id"], *(mark if card[side] else "n/a" for side, mark in asked.items())]
        for card in sheet["cards"]
    ]


def save(rows, name="marks.csv", encoding="utf-8", **dialect):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([["sheet", "fact", "drawing", "answer"], *rows])
    return name


def reviewed(sgeval, *files):
    return json.loads(sgeval("review", "run", *(f"--labels={file}" for file in files), "--json").stdout)


def test_the_page_is_the_same_whatever_we_decided(sgeval, evaluated):
    def page():
        key = draw_sheet(sgeval)["name"].split(":")[1]
        return Path("sheet.html").read_text().replace(key, "")

    before, facts = page(), read_table(Path("run/facts.parquet"))
    assert {"missing_object", "wrong_attribute"} <= set(facts["g_cause"])
    passed = {"g": 1.0, "g_status": "scored", "g_answer": "seen", "g_cause": None, "cause": None, "u": 1 - facts["u"]}
    write_table(Path("run/facts.parquet"), facts.assign(**passed))
    Path("run/matches.jsonl").write_text("")
    assert page() == before


def test_drawings_are_shown_without_our_masks(sgeval, evaluated):
    sheet = draw_sheet(sgeval)
    drawn = [np.array(Image.open(path), dtype=int) for path in Path("run-outputs/images").glob("*.png")]
    for number in {number for card in sheet["cards"] for number in card["drawing"]}:
        shown = np.array(Image.open(io.BytesIO(base64.b64decode(sheet["pictures"][number].split(",")[1]))))
        assert min(np.abs(shown - image).mean() for image in drawn) < 2


def test_the_sample_follows_the_seed_and_grows_at_its_end(sgeval, evaluated):
    def ids(*flags):
        return [card["id"] for card in draw_sheet(sgeval, *flags)["cards"]]

    assert ids("-n", 4) == ids("-n", 6)[:4] != ids("-n", 4, "--seed", 1)


def test_marks_correct_the_scores_however_a_spreadsheet_saved_them(sgeval, evaluated):
    rows = all_marked(draw_sheet(sgeval), answer="close")
    found = reviewed(sgeval, save(rows))
    values = [found["metrics"][name]["value"] for name in ("g", "u", "ccta", "aw_ccta")]
    assert values == pytest.approx([1, 0.6, 0.6, 0.48])
    g = found["uncorrected"]["g"]["value"]
    assert (found["metrics"]["g/agreement"]["value"], found["metrics"]["g/too_strict"]["value"]) == (g, 1 - g)
    rewritten = [[*row[:2], row[2].upper(), f" {row[3].title()}"] for row in sorted(rows)]
    assert reviewed(sgeval, save(rewritten, encoding="utf-16", delimiter=";", quoting=csv.QUOTE_ALL)) == found
    assert reviewed(sgeval, save(rows[:6], "a.csv"), save(rows[4:], "b.csv")) == found


def test_stopping_early_is_fine_but_skipping_is_warned_of(sgeval, evaluated):
    rows = all_marked(draw_sheet(sgeval))
    early = reviewed(sgeval, save([*rows[:5], *([*row[:2], "", ""] for row in rows[5:])]))
    assert (early["counts"]["marked"], early["counts"]["passed_over"]) == (5, 0)
    skipping = reviewed(sgeval, save([[*rows[1][:2], "unsure", "right"], *rows[2:]]))
    assert skipping["counts"]["passed_over"] == 3
    assert "passed over" in skipping["warnings"][0]
    one_side = reviewed(sgeval, save(all_marked(draw_sheet(sgeval), drawing="")))["metrics"]
    assert [one_side[name]["value"] for name in ("g", "u", "ccta")] == [None, 1, None]


def test_marks_that_would_give_a_wrong_number_are_refused(sgeval, evaluated):
    unsampled = draw_sheet(sgeval)["cards"][-1]["id"]
    name, fact, *_ = all_marked(draw_sheet(sgeval, "-n", 3))[0]
    runs.evaluate(sgeval, "other", a="red")
    for rows, message in (
        (all_marked(draw_sheet(sgeval, run="other")), "line 2: these labels are for another run"),
        ([[name, unsampled, "right", "right"]], "is not on this sheet"),
        ([[name, fact, "3", "right"]], "column drawing: '3' is no label"),
        ([[name, fact, "right", ""], [name, fact, "wrong", ""]], "line 3, column drawing: an earlier row"),
        ([["1.2E+11", fact, "right", "right"]], "names no sheet"),
        ([[name, fact, "", "unsure"]], "nothing is labelled"),
    ):
        assert message in sgeval("review", "run", "--labels", save(rows), status=2).stderr
    sgeval("review", "run", status=2)
    sgeval("review", "run", "--labels", "marks.csv", "-n", 5, status=2)
    sgeval("review", "run", "-o", "marks.csv", status=2)


def test_a_drawing_that_was_never_made_stays_at_zero(sgeval, evaluated):
    Path("run-outputs/images/b.png").unlink()
    sgeval("eval", "suite", "run-outputs", "-o", "run", "--judge", "rules", "--force")
    rows = all_marked(draw_sheet(sgeval))
    assert reviewed(sgeval, save(rows))["metrics"]["g"]["value"] == pytest.approx(0.5)
    assert (
        "did not ask" in sgeval("review", "run", "--labels", save([*r[:2], "right", ""] for r in rows), status=2).stderr
    )


def test_drawings_that_are_gone_are_not_asked_about(sgeval, evaluated):
    shutil.rmtree("run-outputs/images")
    paint(Path("run-outputs/images/a.png"))
    assert "the drawing of 5 facts cannot be labelled" in sgeval("review", "run", "-o", "sheet.html").stderr


@pytest.mark.slow
@pytest.mark.parametrize("score", [runs.score_realunify, runs.score_unison])
def test_other_benchmarks_can_be_reviewed(sgeval, score):
    score(sgeval)
    sheet = draw_sheet(sgeval)
    # Of an item's claimed mismatches, the sheet must not single out the one that the judge liked.
    claims = [card["answer"] for card in sheet["cards"] if card["question"] == "What differs from the caption?"]
    assert score is runs.score_realunify or any(claims.count(said) > 1 for said in claims if said and "\n" in said)
    found = reviewed(sgeval, save(all_marked(sheet, "wrong", "wrong")))
    assert found["metrics"]["u"]["value"] < 0.2 < found["uncorrected"]["u"]["value"]
