"""The model under test: one that answers, draws and edits, or two that share the work."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from PIL import Image
from pydantic import JsonValue

from sgcore.errors import InputError, ModelError
from sgcore.images import side_by_side
from sgcore.protocols import Ability, ImageGenerator, ImageOutput, ImageRequest, Reply, TextGenerator, Withheld
from sgcore.responses import ANY_MODEL, SEVERAL_IMAGES
from sgcore.wording import count_of
from sgeval.metrics.parsers.reply import read_reply
from sgeval.models.load import load_model
from sgeval.models.loaded import Loaded, without_model
from sgeval.models.python import PythonModel, is_python
from sgeval.models.served.endpoint import THINKING_ROOM, is_served
from sgeval.models.workers.pool import InProcess, Workers
from sgeval.models.workers.process import WorkerOptions
from sgeval.models.workers.ray_cluster import current_cluster

SeveralImages = Literal["all", "first", "paste"]
MAX_TOKENS = 48
NO_MODEL = "none"


@dataclass(frozen=True)
class ModelChoice:
    """`model` may be a live object. `max_tokens` is None where the user left it to sgeval."""

    model: Any = None
    draw: Any = None
    max_tokens: int | None = None
    seed: int = 0
    device: str | None = None
    dtype: str | None = None
    tiling: bool = True
    longest_side: int | None = None
    several_images: SeveralImages = "all"
    workers: WorkerOptions = field(default_factory=WorkerOptions)


@dataclass(frozen=True)
class ModelUnderTest:
    """Either side may be absent; `draws` edits too. `drawn_for` is as in `DrawingRecord`.

    `one_image` are the abilities that take no second image. On a cluster, the models are only on the `remote` workers.
    """

    answers: Loaded[TextGenerator] | None
    draws: Loaded[ImageGenerator] | None
    abilities: frozenset[Ability]
    stated_limit: int | None = None
    drawn_for: str | None = None
    takes_seeds: bool = True
    batch_size: int = 1
    one_image: frozenset[Ability] = frozenset()
    several_images: SeveralImages = "all"
    remote: "Workers[ModelUnderTest] | None" = None

    @property
    def max_tokens(self) -> int:
        return self.stated_limit or MAX_TOKENS

    @property
    def name(self) -> str:
        names = [side.name for side in (self.draws, self.answers) if side]
        return names[0] if len(set(names)) == 1 else "{} (draws) + {} (answers)".format(*names)

    def workers(self, *sides: Loaded[Any] | None) -> "Workers[ModelUnderTest]":
        """As many as all of these sides can take at once."""
        return self.remote or InProcess(self, min(side.concurrency for side in sides if side))

    def load(self) -> None:
        for side in filter(None, (self.answers, self.draws)):
            getattr(side.model, "load", lambda: None)()

    def ask(self, images: Sequence[Image.Image], prompts: Sequence[str], max_tokens: int) -> list[Reply]:
        assert self.answers
        model, shown = self.answers.model, self._shown(images)
        if refusal := self._refusal("answer", len(shown)):
            return [Reply("", error=refusal)] * len(prompts)
        replies = model.chat(shown, prompts, max_tokens)
        # A served model's client has seen to this, and an object without a limit would only say the same again.
        if self.answers.is_served or not getattr(model, "passes_limit", True):
            return replies
        return [
            model.chat(shown, [prompt], max_tokens + THINKING_ROOM)[0]
            if read_reply(reply.raw or reply.text).is_unfinished
            else reply
            for prompt, reply in zip(prompts, replies, strict=True)
        ]

    def draw(self, requests: Sequence[ImageRequest]) -> list[ImageOutput]:
        """Either all have images to edit, or none has."""
        assert self.draws
        shown = [replace(r, images=self._shown(r.images), seed=r.seed if self.takes_seeds else None) for r in requests]
        refusals = [self._refusal("edit", len(request.images)) for request in shown]
        fit = [request for request, refusal in zip(shown, refusals, strict=True) if not refusal]
        outputs = iter(self.draws.model.draw(fit) if fit else ())
        return [ImageOutput(error=refusal) if refusal else next(outputs) for refusal in refusals]

    def takes_several(self, ability: Ability) -> bool:
        return ability not in self.one_image or self.several_images != "all"

    def _shown(self, images: Sequence[Image.Image]) -> Sequence[Image.Image]:
        if len(images) < 2 or self.several_images == "all":
            return images
        return images[:1] if self.several_images == "first" else [side_by_side(images)]

    def _refusal(self, ability: Ability, images: int) -> str | None:
        is_refused = images > 1 and ability in self.one_image
        return f"the model takes one image, not {images}. Pass --several-images paste or first" if is_refused else None


def load_under_test(choice: ModelChoice, force: bool = False) -> ModelUnderTest:
    """With `force`, each worker of a cluster gives up its node's cached answers."""
    if choice.model is None and choice.draw in (None, NO_MODEL):
        raise InputError("name the model under test: --model to answer, --draw to draw, or both.")
    specs = [spec for spec in (choice.model, choice.draw) if spec not in (None, NO_MODEL)]
    if choice.workers.is_asked_for and not any(map(is_python, specs)):
        raise InputError("--python, --workers and --timeout are for python: and torchumm: models. Leave them out.")
    if (cluster := current_cluster()) is None:
        return _load(choice)
    if any(is_served(spec) for spec in specs if isinstance(spec, str)):
        raise InputError("--ray is for models that sgeval loads. For a served one, raise its concurrency instead.")
    workers = cluster.workers(partial(_load, choice, force))
    return replace(workers.ask(_description), remote=workers)


def as_in_evaluation(*models: object) -> AbstractContextManager[None]:
    """For live objects. Without torch in the process, they have no mode to set."""
    if not models or "torch" not in sys.modules:
        return nullcontext()
    from sgeval.models.local.host_state import evaluating

    return evaluating(models)


def _description(model: ModelUnderTest) -> ModelUnderTest:
    answers, draws = model.answers, model.draws
    return replace(model, answers=answers and without_model(answers), draws=draws and without_model(draws))


def _load(choice: ModelChoice, afresh: bool = False) -> ModelUnderTest:
    place = {"device": choice.device or "auto", "dtype": choice.dtype or "auto"}
    answers, draws = None, None
    if choice.model is not None:
        sizes = {
            "tiling": choice.tiling,
            "longest_side": choice.longest_side,
            "max_tokens": choice.max_tokens or MAX_TOKENS,
        }
        answers = load_model(choice.model, "answer", seed=choice.seed, workers=choice.workers, **sizes, **place)
        # One model serves both sides, so that its weights load once.
        draws = answers.generator
        if isinstance(own := answers.model, PythonModel):
            if choice.max_tokens:
                own.insist_on_limit()
            limit: dict[str, JsonValue] = {"max_tokens": choice.max_tokens or MAX_TOKENS} if own.passes_limit else {}
            answers = replace(answers, settings=answers.settings | limit) if own.answers else None
    drawn_for = None
    if choice.draw is not None:
        drawn_for = answers.name if answers else ANY_MODEL
        if choice.draw == NO_MODEL:
            draws = None
        elif not (draws and choice.draw == choice.model):
            draws = load_model(choice.draw, "draw", workers=choice.workers, **place)
    if answers and answers.cache and afresh:
        answers.cache.start_afresh()
    if answers and choice.several_images != "all":
        answers = replace(answers, settings=answers.settings | {SEVERAL_IMAGES: choice.several_images})
    generator = draws.model if draws else None
    able: dict[Ability, object] = {
        "answer": answers,
        "draw": generator and generator.draws,
        "edit": generator and generator.edits,
    }
    limited: dict[Ability, object] = {
        "answer": answers and getattr(answers.model, "one_image", False),
        "edit": generator and generator.one_image,
    }
    if not any(able.values()):
        raise InputError(f"{choice.model}: only draws, so --draw {NO_MODEL} leaves it nothing to do. Leave that out.")
    return ModelUnderTest(
        answers,
        draws,
        frozenset(name for name, side in able.items() if side),
        choice.max_tokens,
        drawn_for,
        generator.takes_seeds if generator else True,
        generator.batch_size if generator else 1,
        frozenset(name for name, is_limited in limited.items() if is_limited),
        choice.several_images,
    )


class EmptyStart:
    """Stops a job whose server gives nothing from its first call on. That is its set-up's fault, and no score of 0."""

    _ENOUGH = 8

    def __init__(self, model: Loaded[Any], what: Literal["answer", "image"], has_output: bool) -> None:
        self._name, self._what = model.name, what
        self._is_open = model.is_served and not has_output
        self._empty: list[Withheld] = []

    def see_all(self, replies: Sequence[tuple[bool, Withheld | None]]) -> None:
        """Whether each holds anything, and if not, why."""
        self._is_open &= not any(has_output for has_output, _ in replies)
        self._empty += [why for _, why in replies if self._is_open and why in ("empty", "truncated")]
        self._check(self._ENOUGH)

    @contextmanager
    def guarding(self, discard: Callable[[], None]) -> Iterator[None]:
        """`discard` takes the empty replies back, so that a rerun asks again."""
        try:
            yield
            self._check(1)
        finally:
            if self._is_open and self._empty:
                discard()

    def _check(self, enough: int) -> None:
        if not self._is_open or len(self._empty) < enough:
            return
        if self._what == "image":
            why = "Check that it can draw, and whether that takes ,draw=chat after its URL"
        elif "truncated" in self._empty:
            why = "It spent the limit on thoughts. Add ,thinking_tokens=N or ,reasoning_effort=low to its URL"
        else:
            why = "If it draws too, as on vLLM-Omni, add ,modalities=text to its URL"
        raise ModelError(
            f"{self._name}: no {self._what} came in its first {count_of(len(self._empty), 'reply')}, "
            f"so nothing is kept. {why}."
        )
