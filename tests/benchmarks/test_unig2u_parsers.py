"""The careful parsers of numbers, routes, moves and labels, on the answers that the benchmark's own misread."""

from pathlib import Path

import pytest

from sgeval.benchmarks.unig2u.data import read_extras
from sgeval.benchmarks.unig2u.faults import was_guessed
from sgeval.benchmarks.unig2u.logs import select_logs
from sgeval.benchmarks.unig2u.marking import is_judged, mark
from sgeval.benchmarks.unig2u.results import OPPOSITES, logged_score, split_options
from sgeval.benchmarks.unig2u.scoring import score_value
from sgeval.benchmarks.unig2u.study import Study
from sgeval.metrics.parsers.choice import read_label
from sgeval.metrics.parsers.number import read_labelled_number
from sgeval.metrics.parsers.route import read_moves, read_route


@pytest.mark.parametrize(
    ("reply", "gold", "is_right"),
    [
        ("42", "40", True),
        ("42.1", "40", False),
        ("1.05", "1", True),
        ("25%", "0.25", True),
        ("0.25", "25", False),
        ("0.0", "0", True),
        ("1,200", "1200", True),
        ("1950", "2016", False),
        ("Yes.", "Yes", True),
        ("I cannot tell", "No", False),
        ("40 or 50", "40", False),
        ("It is not 40", "40", False),
        ("-3", "3", False),
        ("In 2019 it was 7. The answer is 12, since it rose by 5.", "12", True),
        ("The answer is Norway.", "Norway", True),
    ],
)
def test_chart_values(reply, gold, is_right):
    assert score_value(reply, gold).score == is_right


@pytest.mark.parametrize(
    ("reply", "offsets"),
    [
        ("North: 2.0", (2, 0)),
        ("Path: North: 2", (2, 0)),
        ("<Output>\n1. **South**: 1\n2. West: 4\n3. South: 2\nSo we go west 4 in all.", (-3, -4)),
        ("North: 1, East: 4", (1, 4)),
        ("Go 2 crossroads north, then 3 west.", (2, -3)),
        ("<Output>\nNorth: 5\nNo, wait.\n<Output>\nSouth: 1", (-1, 0)),
        ("North: 2.5", None),
        ("The goal is to the northeast.", None),
    ],
)
def test_routes(reply, offsets):
    assert read_route(reply) == offsets


@pytest.mark.parametrize(
    ("reply", "moves"),
    [
        ('<ANSWER_JSON>["up"]</ANSWER_JSON> no: <answer_json>[\'LEFT\', "hop", "up"]', ["left", "hop", "up"]),
        ('From [0, 1]: ["down"], to [1, 1]', ["down"]),
        ("up -> left.", ["up", "left"]),
        ('Perhaps ["up"]. <ANSWER_JSON>[]</ANSWER_JSON>', None),
        ("I give up", None),
    ],
)
def test_moves(reply, moves):
    assert read_moves(reply) == moves


@pytest.mark.parametrize(
    ("reply", "number"), [("**Car:** 3", 3), ("car: 9\nCar: .5 s", 0.5), ("Car: 2 or 3", None), ("Sidecar: 2", None)]
)
def test_labelled_numbers(reply, number):
    assert read_labelled_number(reply, "car") == number


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("Times Square", "Time_square"),
        ("Scattered clouds", None),
        ("Not a dog but a cat.", "cat"),
        ("a cat or a dog", None),
        ("Origami, cat, Museum", None),
    ],
)
def test_labels(reply, label):
    assert read_label(reply, ["cat", "dog", "Time_square"]) == label


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Where is A. Smith?\nOptions: A: left, B: right\nUse one letter.", {"A": "left", "B": "right"}),
        ("Which?\n(A) cup\n(B) pot", {"A": "cup", "B": "pot"}),
        ("Pick among (A) (B) (C) (D) as drawn.", {}),
    ],
)
def test_options_in_a_prompt(question, options):
    assert split_options(question)[1] == options


def test_our_marks_are_those_that_the_benchmarks_scorers_logged():
    case = Path(__file__).parents[1] / "cases" / "unig2u"
    folders = {"base": case / "logs/base", "direct": case / "logs/umm_direct", "gta": case / "logs/umm_gta"}
    differing, checked = [], set()
    for item in Study(select_logs(folders, None, None)[0], read_extras(case)).items:
        gold = [OPPOSITES[move] for move in item.gold] if item.task.alias == "sliding" else item.gold
        for row in () if is_judged(item.task) else item.samples.values():
            if not was_guessed(item, row.logged):
                checked.add(item.task.form)
                if logged_score(item.task, mark(item.task, item.doc, row.answer, gold, item.options)) != row.score:
                    differing.append((item.task.name, row.answer, row.score))
    assert (differing, len(checked)) == ([], 8)
