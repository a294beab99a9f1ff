"""Whatever a model or a judge replies, each parser gives a reading or none."""

import math

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sgcore.lexicon import default_lexicon
from sgcore.protocols import KINDS, JudgeRequest
from sgeval.benchmarks.claims.reading import read_claim
from sgeval.benchmarks.realunify import parsers as realunify
from sgeval.benchmarks.unison.native import box_numbers, edit_rating, image_name, mismatch_rating, option, yes_no
from sgeval.benchmarks.unison.regions import mask_overlap, reference_box, region_in
from sgeval.judges.runner import load_text_judge
from sgeval.metrics.parsers.choice import read_choice, read_label, read_yes_no
from sgeval.metrics.parsers.number import read_box, read_labelled_number, read_number, read_rating, read_ratings
from sgeval.metrics.parsers.route import MOVES, read_moves, read_route

pytestmark = pytest.mark.usefixtures("no_hang")

OPTIONS = {"A": "red cup", "B": "(", "C": "", "D": "3"}
_WORDS = (
    "yes no not or and A B İ \u017f up left north east steps car: Score: Answer: is there the red cup on two 0 1 3 4.5"
)
_MARKS = r"( ) [ ] { } , . : / - ? % * \" ² ٣ ½ e 1e999 NaN <think> </think> <answer> </answer> \boxed{ \frac{ }{ ```"
_PIECES = st.sampled_from([*_WORDS.split(), *_MARKS.split(), "\n", "9" * 400, "9" * 5000]) | st.text(max_size=2)
REPLIES = st.builds(str.join, st.sampled_from(["", " ", ", "]), st.lists(_PIECES, max_size=10))


@given(REPLIES)
@example("9" * 5000)
def test_our_parsers(reply):
    assert read_choice(reply, OPTIONS) in (None, *OPTIONS)
    assert read_label(reply, ["red cup", "c++"]) in (None, "red cup", "c++")
    assert read_yes_no(reply) in (None, True, False)
    assert set(read_moves(reply) or ()) <= set(MOVES)
    assert all(1 <= rating <= 5 for rating in (read_rating(reply) or 1, *(read_ratings(reply, 3) or ())))
    assert all(map(math.isfinite, (*(read_box(reply) or ()), read_labelled_number(reply, "car") or 0)))
    assert len(read_route(reply) or (0, 0)) == 2
    read_number(reply)
    read_claim(f"Is {reply}?", default_lexicon())


@given(REPLIES)
def test_the_benchmarks_own_parsers(reply):
    for parse in (realunify.native_verdict, realunify.native_letter, realunify.lmms_eval_letter, yes_no):
        assert isinstance(parse(reply), str)
    assert isinstance(option(reply, OPTIONS), str)
    assert 0 <= edit_rating(reply) <= 1
    assert 0 <= mismatch_rating(reply) <= 1
    assert 0 <= (mask_overlap((0, 0, 500, 500), reply, (8, 8)) or 0) <= 1
    for parse in (box_numbers, image_name, region_in):
        parse(reply)
    reference_box(reply, reply, (8, 8))


@given(st.sampled_from(KINDS), REPLIES, REPLIES)
@example("object", ", , ", "x, , ")
@example("attribute", ", , ", "x, , ")
@example("relation", ", , ", "x, , ")
def test_the_rules_judge(kind, gold, reply):
    judge = load_text_judge("rules", "cpu", default_lexicon()).model
    judge.judge(JudgeRequest(kind, "What is it?", (gold,), reply, "cup", "table"))
