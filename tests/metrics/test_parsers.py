import pytest

from sgcore.lexicon.words import words
from sgeval.metrics.parsers.choice import read_choice, read_yes_no
from sgeval.metrics.parsers.number import Number, read_number, read_rating, read_ratings

OPTIONS = dict(zip("ABCDI", ("Left", "Left front", "a red car", "three", "Unsure"), strict=True))


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("Based on the image, the answer is (C).", "C"),
        ("Based on the picture, C", "C"),
        ("ANSWER: AB", None),
        ("ANSWER: A. Actually, ANSWER: B", "B"),
        ("C. A red car", "C"),
        ("", None),
        ("b", "B"),
        ("**C**", "C"),
        ("the answer is c", "C"),
        ("The answer is a red car.", "C"),
        ("I choose B", "B"),
        ("I would pick option C.", "C"),
        ("A cat is at the back", None),
        ("A is correct", "A"),
        ("In 3D it is B", "B"),
        ("Clearly (C), not (A).", "C"),
        ("A is wrong. It must be D.", "D"),
        ("The answer is not A.", None),
        ("Answer: Because of the shadow, C.", "C"),
        ("A or B", None),
        ("The answer is A or B", None),
        ("A. Left\nB. Left front\nC. a red car", None),
        ("B) Left front, since C is hidden", "B"),
        ("Left front", "B"),
        ("There are 3.", "D"),
        ("It is not on the left.", None),
        ("I cannot tell whether it is left.", None),
        ("<think>A? B?</think>D", "D"),
        ("<think>The answer is A", None),
        (r"\boxed{B}", "B"),
        ('{"answer": "B"}', "B"),
        ("E", None),
    ],
)
def test_choices(reply, letter):
    """Rules out that a sentence's first letter is taken for the choice; or that a double or withdrawn choice is
    accepted; or that an article is taken for option A, or no reply for a guess; or that an unreadable reply becomes
    a random option.
    """
    assert read_choice(reply, OPTIONS) == letter


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("Yes, there is a notice.", True),
        ("No, her eyes are shut.", False),
        ("Nothing is certain", None),
        ("I cannot tell", None),
        ("unknown", None),
        ("The eyes see a spectrum", None),
        ("yes/no", None),
        ("There is no doubt: yes", True),
        ("**NO**", False),
        ("no it is not", False),
        ("No way to tell.", None),
        ("No, I cannot tell.", None),
        ("No - I'm not sure", None),
        ("No, I cannot see a kettle.", False),
        ("Yes, I can't tell which brand.", True),
        ("Yes, and there is no other.", True),
        ("Hard to say, but no.", None),
        ("Maybe yes.", None),
        ("Yes. Wait, the answer is no.", False),
        ('{"answer": "yes"}', True),
        ("<think>yes", None),
        ("", None),
    ],
)
def test_yes_and_no(reply, said):
    """Rules out that yes or no is found inside another word."""
    assert read_yes_no(reply) is said


@pytest.mark.parametrize(
    ("reply", "marks"),
    [
        ("4", [4]),
        ("Score: 4/5", [4]),
        ('```json\n{"steps": 2, "visual_score": "4.5"}\n```', [4.5]),
        ("Reasoning: 1 object changed.\nDone: 5\nBlend: 4\nPhysics: 3", [5, 4, 3]),
        ("**Done:** 5\n**Blend**: 2\n**Physics:** **2**", [5, 2, 2]),
        ("Done: 5, Blend: 1, Physics: 1", [5, 1, 1]),
        ("Done: 5 Blend: 1 Physics: 1", [5, 1, 1]),
    ],
)
def test_ratings(reply, marks):
    assert read_ratings(reply, len(marks)) == marks


@pytest.mark.parametrize(
    "reply", ["90", "-1", "0", "Error 503", "ERROR: code: 4", "Score: 4/10", "3 or 4", "a: 1\nb: 2"]
)
def test_what_is_no_rating(reply):
    """Rules out that stray digits count as a mark."""
    assert read_rating(reply) is None


def test_a_runaway_reply_is_not_read_word_by_word(monkeypatch):
    lengths = []
    for module in ("sgeval.metrics.parsers.free_text", "sgeval.metrics.parsers.number"):
        monkeypatch.setattr(f"{module}.words", lambda text: lengths.append(len(text)) or words(text))
    filler = "so " * 50_000
    assert [read_number(filler + end) for end in ("7 or 7.0", "7 or 8", "7, hard to say", "")] == [
        Number(7),
        *[None] * 3,
    ]
    assert read_yes_no(f"{filler}yes") is True
    assert max(lengths) < 5000
