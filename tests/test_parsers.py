import pytest

from metrics.parsers.choice import read_choice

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
    assert read_choice(reply, OPTIONS) == letter
