import pytest
from PIL import Image

from sgcore.protocols import Segment
from sgeval.extractors.attributes import AttributeCheck
from sgeval.extractors.questions import QuestionBatch
from sgeval.extractors.settings import Settings
from tests.support.fakes import PAINTS, ScriptedVlm, block


def described(label, likes, visible=3, paint="red", box=(50, 30, 150, 110), replies=("",)):
    def script(choice):
        return [visible, 0] if "Yes" in choice.options else [likes.get(option.lower(), 0) for option in choice.options]

    vlm = ScriptedVlm(script, replies)
    survey = QuestionBatch(Image.new("RGB", (200, 140), PAINTS.get(paint, paint)), [Segment(label, block(*box), 1)])
    check = AttributeCheck(survey, 0, Settings())
    QuestionBatch.conduct([survey], vlm)
    return {key: value for key, (value, _) in check.values(vlm).items()}


def test_keys_follow_the_supercategory():
    likes = {"red": 6, "sitting": 6, "coffee": 6}
    assert described("dog", likes) == {"primary_color": "red", "body_position": "sitting"}
    assert described("cup", likes) == {"primary_color": "red", "content_visible": "coffee"}


def test_what_cannot_be_seen_is_left_out():
    assert "content_visible" not in described("cup", {"coffee": 9}, visible=-1)
    assert "content_visible" not in described("cup", {"coffee": 3, "empty": 9})
    assert "content_visible" not in described("cup", {"coffee": 9, "tea": 9})
    assert "open_closed_state" not in described("umbrella", {"open": 0.3})
    assert described("cup", {"red": 9}, box=(50, 50, 60, 60)) == {}


def test_a_colour_must_be_in_the_pixels():
    assert described("banana", {"yellow": 5, "blue": 3}, paint="blue") == {"primary_color": "blue"}


def test_a_monochrome_picture_shows_only_plain_black_and_white():
    assert described("grass-merged", {"gray": 9}, paint="gray") == {}
    assert described("car", {"black": 9}, paint="black") == {"primary_color": "black"}


def test_a_kind_and_its_family_share_their_vote():
    assert described("person", {"shirt": 9, "t-shirt": 9.1})["upper_clothing_type"] == "t-shirt"


@pytest.mark.parametrize(
    ("replies", "text"),
    [(("Stop.", "STOP"), "STOP"), (("Stop.", "Shop."), None), (("No text.",), None), (("Unknown.",), None)],
)
def test_text_counts_when_both_views_read_it_alike(replies, text):
    assert described("stop sign", {}, replies=replies).get("text_on_sign") == text
