"""From a model's name and its role to a loaded model. A name is a folder, a hub name, MODEL@URL or python:M:OBJECT."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, overload

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.protocols import ImageGenerator, ImageTextComparer, Judge, TextGenerator, Vlm
from sgcore.responses import IMAGE_SIDE, SAMPLING_SEED
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.pipeline import Extractor
from sgeval.extractors.settings import Settings, check_parts
from sgeval.metrics.judging.judge import REVISION
from sgeval.models.cache import CachedChat, CachedJudge, CachedVlm, ReplyCache
from sgeval.models.extractor import LoadedExtractor, as_loaded
from sgeval.models.loaded import Loaded, LoadedModel, on_cluster
from sgeval.models.python import PythonModel, is_python
from sgeval.models.served.endpoint import LONGEST_SIDE, Endpoint, is_served
from sgeval.models.settings import announce, place
from sgeval.models.specs import as_values, split_options
from sgeval.models.workers.process import WorkerOptions


@overload
def load_model(spec: str, role: Literal["vlm"], **options: Any) -> Loaded[Vlm]: ...
@overload
def load_model(spec: str, role: Literal["chat", "answer", "write"], **options: Any) -> Loaded[TextGenerator]: ...
@overload
def load_model(spec: str, role: Literal["draw"], **options: Any) -> Loaded[ImageGenerator]: ...
@overload
def load_model(spec: str, role: Literal["judge"], **options: Any) -> Loaded[Judge]: ...
@overload
def load_model(spec: str, role: Literal["compare"], **options: Any) -> Loaded[ImageTextComparer]: ...
@overload
def load_model(spec: Settings, role: Literal["extract"], **options: Any) -> LoadedExtractor: ...
def load_model(spec: str | Settings, role: str, **options: Any) -> LoadedModel[Any, Any]:
    """The `options` are those of the role's function in `LOADERS`."""
    load = partial(LOADERS[role], spec, **options)
    is_spread = role == "extract" or (role == "judge" and is_local(str(spec)))
    return on_cluster(load) if is_spread else load()


def load_announced(settings: Settings) -> LoadedExtractor:
    """An extractor, and a line on which models and device were chosen."""
    extractor = load_model(settings, "extract")
    announce(settings, extractor.settings, extractor.models.values())
    return extractor


def is_local(spec: str) -> bool:
    """Whether sgeval itself loads the weights."""
    return not (is_python(spec) or is_served(spec))


def as_vlm(
    vlm: Any, name: str, revision: str, settings: Mapping[str, JsonValue] | None = None, **rest: Any
) -> Loaded[Any]:
    """The signature has no place in it: a model that moves to another server is the same model."""
    identity = revision if is_served(name) else f"{name}@{revision[:12]}"
    signature = f"{identity}/{digest_json(settings)[:6]}" if settings else identity
    return LoadedModel(
        vlm, name, signature, dict(settings or {}), {"vlm": {"name": name, "revision": revision}}, **rest
    )


def _vlm(
    name: str,
    device: str = "auto",
    dtype: str = "auto",
    tiling: bool = False,
    packed: bool = True,
    scores: bool = False,
    seed: int | None = None,
    longest_side: int | None = None,
) -> Loaded[Vlm]:
    """`scores` is for the extractor: log-probabilities if any, and no failed replies.

    `seed` counts only for a served model that samples: local ones never do.
    """
    if is_python(name):
        from sgeval.models.python_parts import PythonVerifier

        verifier = PythonVerifier(name)
        return as_vlm(verifier, name, verifier.part.revision)
    if is_served(name):
        from sgeval.models.served.chat import ServedVlm

        endpoint = Endpoint.read(f"{name},longest_side={longest_side}" if longest_side else name)
        seed = seed if endpoint.is_sampled else None
        # Replies that were kept with no seed are those of the default, 0.
        cache = ReplyCache(str(endpoint), endpoint.revision, endpoint.reply_settings, *([seed] if seed else []))
        served = ServedVlm(endpoint, cache, strict=scores, seed=seed)
        chosen = endpoint.reply_settings | ({"logprobs": served.uses_logprobs} if scores else {})
        chosen |= {} if seed is None else {SAMPLING_SEED: seed}
        revision = "/".join(filter(None, ("served", endpoint.model, endpoint.revision)))
        rest = {"concurrency": endpoint.concurrency, "cache": cache, "is_served": True}
        return as_vlm(served, str(endpoint), revision, chosen, **rest)

    from sgeval.models.local.checkpoints import find_checkpoint
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.local.vlm import LocalVlm

    placement, checkpoint = choose_placement(device, dtype), find_checkpoint(name)
    settings: dict[str, JsonValue] = {"dtype": placement.dtype_name, "tiling": tiling}
    cache = ReplyCache(checkpoint.revision, settings)
    vlm = CachedVlm(LocalVlm(checkpoint, placement, tiling, packed), cache, longest_side or LONGEST_SIDE)
    loaded = as_vlm(vlm, checkpoint.name, checkpoint.revision, settings, cache=cache)
    if not scores:  # extraction has a smaller limit of its own
        loaded.models["vlm"][IMAGE_SIDE] = str(vlm.longest_side)
    return loaded


def _chat(name: str, **options: Any) -> Loaded[TextGenerator]:
    if not is_python(name):
        return load_model(name, "vlm", **options)
    own = PythonModel(name)
    if not own.answers:
        raise InputError(f"{name}: has no answer(images, question), which a judge needs. Add it.")
    return as_vlm(own, name, str(own.settings["revision"]), own.settings)


def _writing(name: str, device: str = "auto", dtype: str = "auto") -> Loaded[TextGenerator]:
    """Any model that writes text, whether or not it can see."""
    if is_local(name):
        from sgeval.models.local.checkpoints import find_checkpoint
        from sgeval.models.local.devices import choose_placement
        from sgeval.models.local.language import LanguageModel, sees_images

        if not sees_images(checkpoint := find_checkpoint(name)):
            placement = choose_placement(device, dtype)
            settings: dict[str, JsonValue] = {"dtype": placement.dtype_name}
            cached = CachedChat(LanguageModel(checkpoint, placement), ReplyCache(checkpoint.revision, settings))
            return as_vlm(cached, checkpoint.name, checkpoint.revision, settings)
    return load_model(name, "chat", device=device, dtype=dtype)


def _answering(name: Any, max_tokens: int, workers: WorkerOptions | None = None, **options: Any) -> Loaded[Any]:
    """Its name and settings are those that each answer records."""
    if is_python(name):
        own = _python(name, workers)
        return replace(own, generator=own if own.model.draws or own.model.edits else None)
    name, drawing = (name, {}) if is_served(name) else split_options(name)
    vlm = load_model(name, "vlm", **options)
    if vlm.cache:
        vlm.cache.follow_fresh_start()
    settings: dict[str, JsonValue] = {"revision": vlm.models["vlm"]["revision"], "max_tokens": max_tokens}
    settings |= {"temperature": 0} | vlm.settings
    generator = None
    if isinstance(vlm.model, CachedVlm):
        settings[IMAGE_SIDE] = vlm.model.longest_side
        # Emu3's chat weights have the layers for drawing, but have lost the skill.
        generator = None if "emu3-chat" in name.lower() else _token_generator(name, vlm.model.vlm, drawing)
    if drawing and not generator:
        raise InputError(f"{name}: does not draw, and so takes no options after a comma. Leave them out.")
    return replace(vlm, name=_short_name(name), settings=settings, generator=generator)


def _short_name(name: str) -> str:
    return Endpoint.read(name).model if is_served(name) else Path(name).resolve().name if Path(name).is_dir() else name


def _python(spec: object, workers: WorkerOptions | None) -> Loaded[PythonModel]:
    own = PythonModel(spec, workers)
    signature = spec if isinstance(spec, str) else own.name
    return LoadedModel(own, own.name, signature, own.settings, concurrency=own.concurrency)


def _token_generator(name: str, vlm: Any, options: dict[str, Any]) -> Loaded[ImageGenerator] | None:
    from sgeval.models.local.drawing import token_generator

    generator = token_generator(vlm.checkpoint, vlm, vlm.placement, as_values(options))
    return _as_generator(generator, name, vlm.checkpoint, vlm.placement, options) if generator else None


def _as_generator(
    generator: ImageGenerator, name: str, checkpoint: Any, placement: Any, options: dict[str, Any]
) -> Loaded[ImageGenerator]:
    settings = {"revision": checkpoint.revision, "dtype": placement.dtype_name, **as_values(options)}
    return LoadedModel(generator, _short_name(name), str(checkpoint), settings)


def _drawing(
    name: Any, workers: WorkerOptions | None = None, device: str = "auto", dtype: str = "auto"
) -> Loaded[ImageGenerator]:
    if is_python(name):
        if not ((own := _python(name, workers)).model.draws or own.model.edits):
            raise InputError(
                f"--draw {name}: has neither generate(prompt, seed) nor edit(images, prompt, seed). Add one."
            )
        return own
    if is_served(name):
        from sgeval.models.served.images import ServedImageGenerator

        endpoint = Endpoint.read(name)
        settings = {"revision": endpoint.revision, **endpoint.reply_settings}
        served = ServedImageGenerator(endpoint)
        return LoadedModel(served, endpoint.model, str(endpoint), settings, {}, endpoint.concurrency, is_served=True)

    from sgeval.models.local.checkpoints import find_pipeline
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.local.drawing import DiffusersGenerator

    name, options = split_options(name)
    if pipeline := find_pipeline(name):
        placement = choose_placement(device, dtype)
        generator = DiffusersGenerator(pipeline, placement, as_values(options))
        return _as_generator(generator, name, pipeline, placement, options)
    vlm = load_model(name, "vlm", device=device, dtype=dtype).model
    if not (isinstance(vlm, CachedVlm) and (found := _token_generator(name, vlm.vlm, options))):
        raise InputError(
            f"--draw {name}: cannot draw. Name Janus, Emu3, a diffusers pipeline, an images endpoint "
            "(MODEL@http://HOST:PORT/v1) or a python: object."
        )
    return found


def _comparing(name: str, device: str) -> Loaded[ImageTextComparer]:
    from sgeval.models.local.checkpoints import find_checkpoint
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.local.siglip import Siglip

    checkpoint = find_checkpoint(name)
    return as_vlm(Siglip(checkpoint, choose_placement(device, "float32")), checkpoint.name, checkpoint.revision)


def _judge(name: str, device: str) -> Loaded[Judge]:
    if not is_local(name):
        from sgeval.models.chat_judge import ChatJudge
        from sgeval.models.python_parts import PythonJudge, PythonPart

        if part := PythonPart.with_method(name, "grade"):
            return LoadedModel(PythonJudge(part), name, part.signature, {}, {"judge": part.record})
        chat = load_model(name, "chat", device=device)
        judge = ChatJudge(chat.model, chat.signature)
        return LoadedModel(judge, name, chat.signature, chat.settings, {"judge": chat.models["vlm"]}, chat.concurrency)

    from sgeval.models.local.checkpoints import find_checkpoint
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.local.text_judge import TextJudge

    checkpoint = find_checkpoint(name)
    local = TextJudge(checkpoint, choose_placement(device, "float32"))
    cached = CachedJudge(local, ReplyCache(str(checkpoint), REVISION))
    return LoadedModel(cached, name, str(checkpoint), {}, {"judge": checkpoint.record})


def _extractor(settings: Settings, tuned: bool = True) -> LoadedExtractor:
    """`tuned=False` is the yardstick of `perf/`: the libraries' own attention, and one pass a question."""
    from sgeval.models.local.parts import load_detector, load_locator, load_relation_model, load_segmenter

    settings, placement = place(settings)
    check_parts(settings)
    if settings.preset == "xtc" and not is_served(settings.vlm):
        raise InputError("the xtc preset needs a served Qwen3-VL. Pass --vlm MODEL@http://HOST:PORT/v1.")
    relation_model, relating = load_relation_model(settings)
    vlm = load_model(settings.vlm, "vlm", device=settings.device, dtype=settings.dtype, packed=tuned, scores=True)
    extractor: Extractor | GuidedExtractor
    if settings.is_guided:
        (detector, finding), (locator, locating) = load_detector(settings, placement), load_locator(settings, placement)
        extractor = GuidedExtractor(detector, locator, vlm.model, settings)
    else:
        segmenter, finding = load_segmenter(settings, placement, tuned)
        further, locating = load_locator(settings, placement) if settings.vocabulary else (None, {})
        extractor = Extractor(segmenter, relation_model, vlm.model, settings, further)
    return as_loaded(extractor, settings, finding | locating | relating | vlm.models, vlm.settings)


LOADERS: dict[str, Callable[..., LoadedModel[Any, Any]]] = {
    "vlm": _vlm,
    "chat": _chat,
    "answer": _answering,
    "write": _writing,
    "draw": _drawing,
    "judge": _judge,
    "compare": _comparing,
    "extract": _extractor,
}
