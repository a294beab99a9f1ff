"""What vLLM-Omni, OpenAI, OpenRouter, Azure and Gemini are known to do, played by a mock."""

import base64
import json
from pathlib import Path

import pytest
from PIL import Image

from sgcore.errors import InputError, ModelError
from sgcore.images import as_png
from sgcore.protocols import ImageRequest, JudgeRequest
from sgeval.models.load import load_model
from sgeval.models.served.chat import chat_body
from sgeval.models.served.endpoint import THINKING_ROOM, Endpoint
from tests.models.test_served_models import RED, reply_to, vlm_of
from tests.support.graphs import read_lines
from tests.support.mock_server import completion, images_of, serving
from tests.support.scenes import build_suite

pytestmark = pytest.mark.usefixtures("segmenter")
PNG = base64.b64encode(as_png(RED)).decode()
IMAGE_PART = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}


def drawn(server, options="", images=()):
    return load_model(server.model + options, "draw").model.draw([ImageRequest("A cup.", 7, images)])[0]


@pytest.mark.parametrize("scenes", [1, 30])
def test_a_job_of_empty_replies_stops_and_keeps_none(sgeval, scenes):
    build_suite(sgeval, scenes)
    with serving(lambda body: "Red." if body.get("modalities") == ["text"] else completion("")) as server:
        run = ("run", "suite", "-o", "outputs", "--model")
        assert "add ,modalities=text" in sgeval(*run, f"{server.model},concurrency=1", status=1).stderr
        assert (read_lines(Path("outputs/answers.jsonl")), len(server.requests) < 20) == ([], True)
        sgeval(*run, f"{server.model},modalities=text")
    assert {row["answer"] for row in read_lines(Path("outputs/answers.jsonl"))} == {"Red."}


def test_a_few_empty_replies_are_the_models_own_and_are_counted(sgeval):
    build_suite(sgeval, 3)
    replies = iter(["Red."])
    with serving(lambda body: next(replies, completion(""))) as server:
        assert (
            "will score 0" in sgeval("run", "suite", "-o", "outputs", "--model", f"{server.model},concurrency=1").stderr
        )


@pytest.mark.parametrize(
    "cut",
    [completion(None, "length"), completion("Re", "length", reasoning_content="Hm"), completion("<think>Hm", "length")],
)
def test_a_model_that_thinks_gets_room(cut):
    with serving(lambda body: cut if body["max_tokens"] < 100 else "Red.") as server:
        vlm = vlm_of(server).model
        assert [vlm.chat([], [prompt], 8)[0].text for prompt in "ab"] == ["Red.", "Red."]
    assert [body["max_tokens"] for body in server.requests] == [8, 8 + THINKING_ROOM, 8 + THINKING_ROOM]


def test_room_is_given_once_and_not_for_a_long_answer():
    reply, calls = reply_to(*[completion(None, "length")] * 2)
    assert (reply.withheld, calls, reply_to(completion("It is a", "length"))[1]) == ("truncated", 2, 1)


@pytest.mark.parametrize(
    ("param", "remedy"), [("temperature", "temperature=none"), ("max_tokens", "length_field=max_completion_tokens")]
)
def test_a_refused_field_stops_the_job_and_is_not_taken_for_want_of_logprobs(param, remedy):
    refusal = 400, {"error": {"message": "Unsupported value", "param": param}}
    with serving(lambda body: refusal) as server:
        with pytest.raises(ModelError, match=remedy):
            vlm_of(server, scores=True)
        server.respond = lambda body: completion("Yes", top={"Yes": 0.0})
        assert vlm_of(server, scores=True).settings == {"logprobs": True}


def test_forbidden_logprobs_are_no_bad_key():
    with serving(lambda body: (403, {"error": "no logprobs"}) if "logprobs" in body else "Yes") as server:
        assert vlm_of(server, scores=True).settings == {"logprobs": False}
    for status, message in ((403, "Check the key"), (400, "HTTP 400")):
        with serving(lambda body, status=status: (status, {})) as server, pytest.raises(ModelError, match=message):
            vlm_of(server, ",revision=other", scores=True)


@pytest.mark.parametrize("status", [403, 200])
def test_openrouters_errors_go_by_their_code(status):
    flagged = {"error": {"code": 403, "message": "No.", "metadata": {"reasons": ["violence"], "flagged_input": "x"}}}
    reply, calls = reply_to((status, flagged))
    assert (reply.withheld, calls) == ("filtered", 1)
    assert reply_to((200, {"error": {"code": 502}}), (200, {"error": {"code": 400}}))[1] == 2
    with pytest.raises(ModelError, match="quota"):
        reply_to((200, {"error": {"code": 402}}))


def test_further_fields_reach_both_endpoints_the_cache_and_the_signature(tmp_path):
    fields = {"provider": {"order": ["a", "b"]}, "num_inference_steps": 4}
    (tmp_path / "fields.json").write_text(json.dumps(fields))
    with serving(lambda body: "Hi" if "messages" in body else {"data": [{"b64_json": PNG}]}) as server:
        vlms = [
            vlm_of(server, o) for o in ("", f",extra={json.dumps(fields)},timeout=9", f",extra={tmp_path}/fields.json")
        ]
        for vlm in vlms:
            vlm.model.chat([], ["Hello?"], 8)
        drawn(server, f",extra={tmp_path}/fields.json")
        for options, message in ((',extra={"model": 1}', "sets itself"), (",extra={a:1}", "not valid JSON")):
            with pytest.raises(InputError, match=message):
                vlm_of(server, options)
    assert [fields.items() <= body.items() for body in server.requests] == [False, True, True]
    assert vlms[0].signature != vlms[1].signature == vlms[2].signature


@pytest.mark.parametrize(
    "reply",
    [
        completion("Here.", images=[IMAGE_PART]),
        {"choices": [*completion("Here.")["choices"], *completion([IMAGE_PART])["choices"]]},
    ],
)
def test_drawing_and_editing_through_chat(reply):
    with serving(lambda body: reply) as server:
        assert drawn(server, ",draw=chat", [RED, RED]).image.tobytes() == RED.tobytes()
        server.respond = lambda body: "I would rather not."
        assert drawn(server, ",draw=chat").withheld == "empty"
    assert (server.requests[0]["modalities"], len(images_of(server.requests[0]))) == (["image", "text"], 2)


def test_the_text_may_be_in_a_later_choice():
    assert (
        reply_to({"choices": [*completion([IMAGE_PART])["choices"], *completion("Red.")["choices"]]})[0].text == "Red."
    )


def test_an_edit_is_a_form_with_every_image_in_order():
    blue = Image.new("RGB", (4, 4), "blue")
    with serving(lambda body: {"data": [{"b64_json": PNG}]}) as server:
        assert all(drawn(server, images=images).image for images in ([RED], [RED, blue]))
        server.respond = lambda body: (404, {})
        with pytest.raises(ModelError, match="edits=false"):
            drawn(server, images=[RED])
    one, two, _ = server.requests
    assert (one["path"], one["prompt"], one["seed"], one["files"][0][0]) == ("/v1/images/edits", "A cup.", "7", "image")
    assert [(name, image.size) for name, image in two["files"]] == [("image[]", RED.size), ("image[]", blue.size)]


def test_azure_and_gemini_get_their_own_defaults():
    azure = Endpoint.read("gpt@https://lab.openai.azure.com/openai/v1")
    assert json.loads(chat_body(azure, [], "Hi", 8, False, 1)).keys() & {"max_tokens", "seed"} == set()
    assert not Endpoint.read("m@https://generativelanguage.googleapis.com/v1beta/openai").takes_seeds
    with pytest.raises(InputError, match="/openai/v1"):
        Endpoint.read("gpt@https://lab.openai.azure.com/openai/deployments/gpt?api-version=1")


def test_an_unreadable_verdict_is_asked_for_again():
    request, replies = JudgeRequest("object", "What?", ("cup",), "A beaker"), iter(["Let me see", "4"])
    with serving(lambda body: next(replies)) as server:
        assert [load_model(server.model, "judge", device="cpu").model.judge(request).grade for _ in range(3)] == [
            None,
            4,
            4,
        ]


def test_room_that_the_server_lacks_stops_the_job_and_is_not_blamed_on_the_answer():
    with pytest.raises(ModelError, match="thinking_tokens=N"):
        reply_to(completion(None, "length"), (400, {"error": "maximum context length"}), completion(None, "length"))
