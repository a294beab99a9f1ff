import threading

import numpy as np
import pytest
from PIL import Image

from sgcore.errors import InputError, ModelError
from sgcore.protocols import Choice, JudgeAnswer, JudgeRequest, View
from sgeval.benchmarks.verdicts import judged_side, score_yes_no
from sgeval.models.chat_judge import ChatJudge
from sgeval.models.load import load_model
from sgeval.models.served.chat import read_completion
from sgeval.models.served.client import CallError
from sgeval.models.served.endpoint import Endpoint
from tests.support.mock_server import completion, images_of, prompt_of, serving

RED = Image.new("RGB", (24, 16), "red")


def vlm_of(server, options="", scores=False):
    return load_model(server.model + options, "vlm", scores=scores)


def reply_to(*script, options=""):
    replies = iter(script)
    with serving(lambda body: next(replies)) as server:
        return vlm_of(server, options).model.chat([RED], ["Hello?"], 8)[0], len(server.requests)


def test_a_request_holds_the_pixels_and_only_the_fields_that_were_set():
    with serving(lambda body: "Red.") as server:
        assert vlm_of(server).model.chat([RED], ["Colour?"], 8)[0].text == "Red."
        options = ",length_field=max_completion_tokens,thinking_tokens=100,temperature=none,longest_side=12"
        vlm_of(server, options).model.chat([RED], ["Colour?"], 8)
    plain, set_up = server.requests
    assert (set(plain), images_of(plain)[0].tobytes()) == (
        {"model", "messages", "max_tokens", "temperature"},
        RED.tobytes(),
    )
    assert (set_up["max_completion_tokens"], len(set_up), images_of(set_up)[0].size) == (108, 3, (12, 8))


@pytest.mark.parametrize(
    ("response", "withheld"),
    [
        (completion(None, "length"), "truncated"),
        (completion("<think>The cup is"), "truncated"),
        (completion(None, "content_filter"), "filtered"),
        ((400, {"error": {"code": "content_policy_violation"}}), "filtered"),
        ({"choices": [], "usage": {"prompt_tokens": 9}}, "filtered"),
        (completion(None, refusal="I cannot help."), "refused"),
        (completion("  "), "empty"),
        ({"choices": [{"message": None, "finish_reason": "stop"}]}, "empty"),
    ],
)
def test_replies_without_an_answer_are_kept_apart_and_never_cached(response, withheld):
    """Rules out that unfinished thoughts pass for a reply."""
    with serving(lambda body: response) as server:
        replies = [vlm_of(server).model.chat([], ["Hello?"], 8)[0] for _ in range(2)]
    assert ({(reply.text, reply.withheld, reply.error) for reply in replies}, len(server.requests)) == (
        {("", withheld, None)},
        4 if response == completion(None, "length") else 2,  # it is asked again, with more room
    )


@pytest.mark.parametrize(
    "choices",
    [[], [None], [{}], ["Red."], [{"text": "Red."}], [{"message": "Red."}], [{"message": {}}], {"0": {}}]
    + [[{"message": {"content": content}, "finish_reason": "stop"}] for content in (7, {"text": "Red."}, ["Red."])],
)
def test_a_malformed_completion_is_a_failed_call(choices):
    reply, _ = reply_to({"choices": choices})
    assert (bool(reply.error), reply.withheld) == (True, None)


def test_there_is_one_layer_of_retries():
    reply, calls = reply_to((503, {}), None, (429, {}), (200, {"error": "overloaded"}), "<think>hm</think>Hi")
    assert (reply.text, calls) == ("Hi", 5)
    reply, calls = reply_to(*[(500, {})] * 9, options=",retries=2")
    assert (reply.error[:8], calls) == ("HTTP 500", 3)
    assert reply_to((400, {"error": "too long"}))[1] == 1


def test_the_server_says_how_long_to_wait(monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time.sleep", waits.append)
    gemini = [{"error": {"details": [{"retryDelay": "2.5s"}]}}]
    reply_to((429, {}, {"Retry-After": "7"}), (429, {}, {"retry-after-ms": "300"}), (429, gemini), "Hi")
    assert waits == [7, 0.3, 2.5]


@pytest.mark.parametrize(
    ("status", "body", "remedy"),
    [
        (401, {"error": "Incorrect API key provided: sk-secret"}, "Check the key"),
        (400, [{"error": {"message": "API key not valid."}}], "Check the key"),
        (429, {"error": {"code": "insufficient_quota"}}, "quota is used up"),
        (404, {"error": "no such model"}, "Check the model's name"),
    ],
)
def test_what_no_retry_can_mend_stops_the_run(monkeypatch, status, body, remedy):
    monkeypatch.setenv("SGEVAL_API_KEY", "sk-secret")
    with serving(lambda _: (status, body)) as server, pytest.raises(ModelError, match=remedy) as stop:
        vlm_of(server, ",concurrency=2").model.chat([], list("abcdefgh"), 8)
    assert ("sk-secret" in str(stop.value), server.keys, len(server.requests) <= 2) == (
        False,
        {"Bearer sk-secret"},
        True,
    )


def test_a_dead_server_is_not_asked_everything():
    with serving(lambda body: None) as server:
        replies = vlm_of(server, ",concurrency=1,retries=1").model.chat([], list(map(str, range(50))), 8)
    assert (all(reply.error for reply in replies), len(server.requests)) == (True, 16)


def test_a_services_key_goes_to_that_service_only(monkeypatch):
    monkeypatch.delenv("SGEVAL_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-theirs")
    with serving(lambda body: "Hi") as server:
        vlm_of(server).model.chat([], ["Hello?"], 8)
        with pytest.raises(InputError, match="needs a key"):
            vlm_of(server, ",key_env=UNSET_KEY")
    assert server.keys == {None}


@pytest.mark.parametrize(
    "tail", ["user:sk-1@127.0.0.1/v1", "127.0.0.1/v1?key=sk-1", "127.0.0.1/v1,api_key=sk-1", ":sk-1"]
)
def test_a_key_in_the_name_is_refused_and_not_repeated(tail):
    with pytest.raises(InputError, match="SGEVAL_API_KEY") as refusal:
        Endpoint.read(f"m@http://{tail}")
    assert "sk-1" not in str(refusal.value)


def test_concurrency_is_reached_and_bounded():
    together = threading.Barrier(4, timeout=30)
    with serving(lambda body: str(together.wait() * 0) + prompt_of(body)) as server:
        replies = vlm_of(server, ",concurrency=4").model.chat([], list("abcdefghijkl"), 8)
    assert ([reply.text[1] for reply in replies], server.most_busy) == (list("abcdefghijkl"), 4)


def test_the_cache_goes_by_pixels_prompt_and_revision_but_not_timeout():
    """Rules out that the cache goes by names."""
    with serving(lambda body: "Hi") as server:
        counts = []
        for options, image, prompt in (
            ("", RED, "a"),
            (",timeout=9,concurrency=2", RED.copy(), "a"),
            ("", Image.new("RGB", RED.size, "blue"), "a"),
            ("", RED, "b"),
            (",revision=2", RED, "a"),
        ):
            vlm_of(server, options).model.chat([image], [prompt], 8)
            counts.append(len(server.requests))
    assert counts == [1, 1, 2, 3, 4]
    assert vlm_of(server).model.chat([RED], ["a"], 8)[0].text == "Hi"


def test_options_are_scored_from_logprobs_summed_over_spellings():
    def respond(body):
        if "A. red" in prompt_of(body):
            return completion("B", top={"B": np.log(0.6), "A": np.log(0.2), "C": -9999.0})
        return completion("Yes", top={"Yes": np.log(0.5), " yes": np.log(0.1), "No": np.log(0.2), "The": np.log(0.2)})

    with serving(respond) as server:
        ready = vlm_of(server, scores=True)
        [scores] = ready.model.score([View(RED, [Choice("Red?"), Choice("Which?", ("red", "blue", "green"))])])
    assert ready.settings == {"logprobs": True}
    assert np.exp(np.concatenate(scores)) == pytest.approx([0.75, 0.25, 0.75 / 3, 0.75, 0], abs=1e-6)


def test_a_server_that_refuses_logprobs_is_scored_from_its_text():
    replies = {
        "Is ice cold? Reply with one word: yes or no.": "Yes",
        "Red?": "No.",
        "Which?": "The word 27.",
        "Odd?": "Hard to say",
    }
    with serving(lambda body: (400, {}) if "logprobs" in body else replies[prompt_of(body).split("\n")[0]]) as server:
        ready, many = vlm_of(server, scores=True), Choice("Which?", tuple(f"word {n}" for n in range(30)))
        assert [row.argmax() for row in ready.model.score([View(RED, [Choice("Red?"), many])])[0]] == [1, 27]
        with pytest.raises(CallError, match="names none of the options"):
            ready.model.choose([RED], Choice("Odd?"))
    assert ready.settings == {"logprobs": False}


@pytest.mark.parametrize(
    ("reply", "grade"), [("4", 4), ("Mark: 0", 0), ("90", None), ("-1", None), ("Error 503", None)]
)
def test_a_judges_mark_is_never_guessed(reply, grade):
    """Rules out that stray digits count as a mark."""
    with serving(lambda body: reply) as server:
        verdict = ChatJudge(vlm_of(server).model, "m").judge(JudgeRequest("object", "What?", ("cup",), "A beaker"))
    assert (verdict.grade, reply in verdict.reply) == (grade, True)


def test_neither_yes_nor_no_is_no_score():
    """Rules out that neither yes nor no counts as no."""
    assert judged_side(JudgeAnswer("judge", "Perhaps"), score_yes_no(False), "wrong").status == "unscored"
    with serving(lambda body: completion("Perhaps", top={"Perhaps": -0.1, "The": -3})) as server:
        vlm = vlm_of(server).model
        with pytest.raises(CallError, match="names none"):
            vlm.choose([RED], Choice("Is it red?", ("Yes", "No")))


@pytest.mark.parametrize(
    "body",
    [
        {"choices": [{"text": "red", "finish_reason": "stop"}]},
        {"choices": [{"delta": {"content": "red"}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 0}},
    ],
)
def test_a_reply_of_another_shape_is_our_failure(body):
    assert read_completion(body)[0].error


def test_a_part_that_is_reasoning_is_not_the_answer():
    parts = [{"type": "reasoning", "text": "Maybe blue. "}, {"type": "text", "text": "red"}]
    assert read_completion({"choices": [{"message": {"content": parts}}]})[0].text == "red"
