import json
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from sgeval.benchmarks.unison import native
from sgeval.benchmarks.unison.edits import read_edit
from sgeval.benchmarks.unison.me import careful_claims, merge, native_claims
from sgeval.benchmarks.unison.regions import (
    Edit,
    careful_edits,
    changed_box,
    edit_type,
    mask_overlap,
    placed,
    sub_operations,
)
from sgeval.benchmarks.verdicts import bare_question
from sgeval.metrics.parsers.number import read_box

PAIRS = json.loads((Path(__file__).parents[1] / "cases/unison/expected.json").read_text())["parsers"]
NATIVE = {
    "yes_no": native.yes_no,
    "option": lambda text: native.option(text, PAIRS["option_choices"]),
    "box_relative": lambda text: placed(native.box_numbers(text), "1000", None),
    "box_pixel_200x100": lambda text: placed(native.box_numbers(text), "pixel", (200, 100)),
    "mismatch_split": native_claims,
    "sub_operations": lambda text: [edit[:3] for edit in sub_operations(text)],
    "edit_type": edit_type,
    "edit_rating": native.edit_rating,
    "mismatch_rating": native.mismatch_rating,
}


@pytest.mark.parametrize("name", sorted(PAIRS.keys() - {"option_choices"}))
def test_native_parsers_give_the_references_outputs(name):
    assert json.loads(json.dumps([[text, NATIVE[name](text)] for text, _ in PAIRS[name]])) == PAIRS[name]


@pytest.mark.parametrize(
    ("reply", "name"),
    [(" my run/a.PNG\n", "my run/a.PNG"), ("saved 'out/a.png.jpg' there", "out/a.png.jpg"), ("a .png file", None)],
)
def test_picture_names(reply, name):
    assert native.image_name(reply) == name


@pytest.mark.parametrize(
    "reply",
    [
        "Box 1: [10, 20, 30, 40]",
        "{'bbox_2d': [10, 20, 30, 40], 'label': 'lamp 1'}",
        "x1=10, y1=20, x2=30, y2=40",
        '{"xmin": 10, "xmax": 30, "ymin": 20, "ymax": 40}',
        "<box>(10,20),(30,40)</box>",
        "from (10px, 20px) to (30px, 40px).",
        "<loc_10><loc_20><loc_30><loc_40>",
        "<think>[1, 2, 3, 4]</think> 10 20 30 40.",
        "Not [1, 2, 3, 4]. Final answer: [10, 20, 30, 40]",
    ],
)
def test_boxes_are_read_carefully(reply):
    assert read_box(reply) == (10, 20, 30, 40)


@pytest.mark.parametrize(
    "reply",
    ["", "[10, 20, 30]", "[1, 2, 3, 4, 5]", "[30, 40, 10, 20]", "[1, 2, 3, 4] or [5, 6, 7, 8]", "1 of 2, 3 or 4"],
)
def test_no_box_is_guessed(reply):
    assert read_box(reply) is None


@pytest.mark.parametrize(
    ("reply", "claims"),
    [
        ("Yes.", []),
        ("Yes, the picture matches the caption.", []),
        ("No mismatches.", []),
        ("No, row (3) is wrong", ["row (3) is wrong"]),
        ("No, the count is 2. It should be 3.", ["the count is 2. It should be 3."]),
        ("Yes, but 1. the hat is missing", ["the hat is missing"]),
        ("No, 1.hat:remove 2.sky:darken", ["hat:remove", "sky:darken"]),
    ],
)
def test_claims_are_cut_carefully(reply, claims):
    assert careful_claims(reply) == claims


def test_claims_merge_by_letters_or_by_words():
    claims = ["a red hat", "a red hats", "The caption mentions the hat as red", "a blue cup", "A RED HAT"]
    assert merge(claims) == ["a red hat", "a blue cup"]


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("**Fit:** 5\n**Look:** 2\n**Physics:** 2", 0.5),
        ("Fit: 5, Look: 1, Physics: 1", 1 / 3),
        ("Reasoning: 1 object changed.\nFit: 5\nLook: 5\nPhysics: 5", 1),
        ("ERROR: code: 4 quota", None),
    ],
)
def test_marks_are_read_carefully(reply, rating):
    assert read_edit(reply) == pytest.approx(rating)


def test_removals_and_clock_times_keep_their_request():
    assert careful_edits("", "Remove the dog.") == [Edit("remove", "Remove the dog.")]
    assert careful_edits("clock | change to 10:30", "Set it.", (1, 2, 3, 4)) == [
        Edit("adjust", "Set it.", (1, 2, 3, 4))
    ]


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("After a half turn of the grid, where is the 4?", "Where is the 4?"),
        ("If (1, 2) moves left, then down, which cell is red?", "Which cell is red?"),
        ("Fold the net. What colour faces up? Pick one.", "What colour faces up?"),
        ("Where is the 4 after a half turn?", "Where is the 4?"),
        ("A cup is left of a jar. From the jar, where is the cup?", "From the jar, where is the cup?"),
        ("After a half turn the 4 is where?", None),
        ("Turn the grid and name the cell.", None),
    ],
)
def test_the_judge_is_not_given_the_puzzle(text, bare):
    assert bare_question(text) == bare


def test_mask_overlap_counts_pixels():
    whole, size = (0, 0, 1000, 1000), (200, 100)
    assert mask_overlap(whole, "[[0, 0, 200, 0, 200, 100]]", size) == pytest.approx(0.5, abs=0.01)
    assert mask_overlap(whole, "[[0, 0, 20, 0, 20, 100, 0, 100], [180, 0, 200, 0, 200, 100, 180, 100]]", size) == 0.2
    assert mask_overlap(whole, "[[5, 5]]", size) is None


def test_noise_and_specks_are_no_change(tmp_path):
    Image.new("RGB", (256, 256), (100, 100, 100)).save(tmp_path / "before.png")
    after = Image.new("RGB", (512, 512), (110, 110, 110))
    after.putpixel((500, 500), (255, 255, 255))
    after.save(tmp_path / "same.png")
    ImageDraw.Draw(after).rectangle((128, 0, 255, 255), "red")
    after.save(tmp_path / "after.png")
    assert changed_box(tmp_path / "before.png", tmp_path / "same.png") is None
    assert changed_box(tmp_path / "before.png", tmp_path / "after.png") == (250, 0, 500, 500)
