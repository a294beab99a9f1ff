"""A served VLM as the extractor's, and faults of a server that must not pass for answers."""

import base64
import json
from pathlib import Path

import pytest
from PIL import Image

from sgcore.images import as_png
from sgcore.lexicon.vocabulary import CLASSES
from sgcore.protocols import Choice, ImageRequest
from sgeval import load_run
from sgeval.models.served.client import CallError
from sgeval.models.served.endpoint import Endpoint
from sgeval.models.served.images import ServedImageGenerator
from tests.extractors.test_panoptic_files import TABLE, write_panoptic
from tests.models.test_served_models import RED, reply_to, vlm_of
from tests.support.fakes import paint
from tests.support.graphs import read_lines
from tests.support.mock_server import completion, prompt_of, serving


def is_choice(body):
    return "Reply with" in prompt_of(body)


def agreeable(body):
    if not is_choice(body):
        return "Acme"
    if "exactly one of: " in prompt_of(body):
        return prompt_of(body).rpartition(": ")[2].split(",")[0]
    word = "Yes" if "yes or no" in prompt_of(body) else "A"
    return completion(word, top={word: 0.0})


def test_a_failed_reading_fails_the_image_and_is_tried_again(sgeval, tmp_path):
    paint(Path("7.png"))
    sign = write_panoptic(tmp_path, segments_info=[{"id": TABLE, "category_id": 500 - CLASSES.index("stop sign")}])
    with serving(lambda body: agreeable(body) if is_choice(body) else (500, {})) as server:
        command = ("extract", "7.png", "--panoptic", sign, "--vlm", f"{server.model},retries=0")
        assert "HTTP 500" in sgeval(*command, "-o", "g.jsonl", status=3).stderr
        server.respond = agreeable
        server.requests.clear()
        sgeval(*command, "-o", "g.jsonl")
        assert not any(map(is_choice, server.requests))
    assert "Acme" in json.dumps(read_lines(Path("g.jsonl")))
    sgeval(*command, "-o", "again.jsonl")


@pytest.mark.parametrize(
    ("choice", "text", "top"),
    [
        (Choice("Which?", ("dog", "cat")), "A cat", {"A": -0.1, "B": -3.0}),
        (Choice("Red?"), "The answer is no.", {"The": -0.1, "Yes": -3.0, "No": -6.0}),
    ],
)
def test_logprobs_of_a_first_word_that_is_not_the_choice_are_not_used(choice, text, top):
    with serving(lambda body: completion(text, top=top)) as server:
        assert vlm_of(server, ",logprobs=true", scores=True).model.choose([RED], choice).argmax() == 1


def test_logprobs_in_the_signature_must_really_come():
    with serving(lambda body: "Yes") as server, pytest.raises(CallError, match="logprobs=false"):
        vlm_of(server, ",logprobs=true", scores=True).model.choose([RED], Choice("Red?"))


@pytest.mark.parametrize(
    "response",
    [completion("A bl", "abort"), completion(None, "error"), {"choices": None}, (503, {"error": "content_filter"})],
)
def test_a_servers_own_failure_is_not_the_models(response):
    reply, _ = reply_to(response, options=",retries=0")
    assert (reply.text, reply.withheld, bool(reply.error)) == ("", None, True)


def test_odd_replies_of_an_images_endpoint():
    png = base64.b64encode(as_png(Image.new("RGB", (2, 2)))).decode()
    entries = iter([{"b64_json": 5}, {"b64_json": png, "revised_prompt": {"text": "a"}}])
    with serving(lambda body: {"data": [next(entries)]}) as server:
        broken, good = (
            ServedImageGenerator(Endpoint.read(server.model)).draw([ImageRequest("a", 0)])[0] for _ in range(2)
        )
    assert (bool(broken.error), good.image.size, good.revised_prompt) == (True, (2, 2), None)


@pytest.mark.parametrize("is_mended", [True, False])
def test_an_unreadable_reply_is_asked_again_and_then_costs_one_fact(sgeval, tmp_path, is_mended):
    def respond(body):
        is_hard = "color" in prompt_of(body) and not (is_mended and "Your whole reply" in prompt_of(body))
        return completion("Hmm", top={"Hmm": 0.0}) if is_hard else agreeable(body)

    paint(Path("outputs/images/7.png"))
    table = {"id": "7", "nodes": [{"id": "t", "label": "dining table", "attributes": {"primary_color": ["green"]}}]}
    Path("graph.json").write_text(json.dumps(table))
    sgeval("build", "graph.json", "-o", "suite")
    with serving(respond) as server:
        sgeval("eval", "suite", "outputs", "--panoptic", write_panoptic(tmp_path), "--vlm", server.model, "-o", "run")
    statuses = load_run("run").facts.set_index("kind")["g_status"].to_dict()
    assert statuses == {"object": "scored", "attribute": "scored" if is_mended else "unscored"}
