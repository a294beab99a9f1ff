"""`sgeval doctor --model`: one call of each kind, to see that a model works and how long it takes."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw

from sgcore.images import is_blank, save_png
from sgcore.protocols import Ability, ImageRequest
from sgeval.models.cache import without_cache
from sgeval.models.under_test import ModelChoice, ModelUnderTest, load_under_test
from sgeval.pipeline.run import InferenceJob

_PROMPTS: dict[Ability, str] = {
    "answer": "What color is the circle? Answer briefly.",
    "draw": "A red cup on a wooden table.",
    "edit": "Make the circle blue.",
}
_COUNTED: dict[str, Ability] = {"questions": "answer", "drawings": "draw", "edits": "edit"}


@dataclass
class TrialCall:
    kind: Ability
    prompt: str
    seconds: float = 0
    reply: str | None = None
    image: str | None = None
    problem: str | None = None


@dataclass
class Trial:
    """`suite_seconds` are for the `suite_calls`, one at a time."""

    model: str
    load_seconds: float
    calls: list[TrialCall]
    cannot: list[Ability]
    suite_calls: dict[str, int] = field(default_factory=dict)
    suite_seconds: float | None = None


def try_model(choice: ModelChoice, suite: Path | None, folder: Path) -> Trial:
    with TemporaryDirectory() as unused, without_cache():
        job, started = suite and InferenceJob(suite, Path(unused), None, None, 0, None), time.monotonic()
        model = load_under_test(choice)
        model.load()
        trial = Trial(model.name, time.monotonic() - started, [], [k for k in _PROMPTS if k not in model.abilities])
        trial.calls = [_call(model, kind, folder) for kind in _PROMPTS if kind in model.abilities]
        if job:
            trial.suite_calls, seconds = (
                job.count_calls(model, False),
                {call.kind: call.seconds for call in trial.calls},
            )
            trial.suite_seconds = sum(n * seconds.get(_COUNTED[name], 0) for name, n in trial.suite_calls.items())
    return trial


def _call(model: ModelUnderTest, kind: Ability, folder: Path) -> TrialCall:
    shown = Image.new("RGB", (512, 512), "white")
    ImageDraw.Draw(shown).ellipse((128, 128, 384, 384), "red")
    call, started = TrialCall(kind, _PROMPTS[kind]), time.monotonic()
    if kind == "answer":
        [reply] = model.ask([shown], [call.prompt], model.max_tokens)
        call.seconds, call.reply, call.problem = time.monotonic() - started, reply.raw or reply.text, reply.fault
        return call
    [output] = model.draw([ImageRequest(call.prompt, 0, [shown] if kind == "edit" else [])])
    call.seconds = time.monotonic() - started
    if output.image is None:
        call.problem = output.error or f"no image came ({output.withheld})"
    else:
        save_png(output.image, path := folder / f"{kind}.png")
        call.image, call.problem = str(path), "the image is all black" if is_blank(output.image) else None
    return call
