"""From `--model` and `--draw` to the model under test."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.protocols import ImageGenerator, TextGenerator
from sgcore.responses import ANY_MODEL
from sgeval.models.cache import ReplyCache
from sgeval.models.python import PYTHON, PythonModel
from sgeval.models.served.endpoint import Endpoint, is_served
from sgeval.models.vlm import open_vlm


@dataclass(frozen=True)
class Examinee:
    name: str
    vlm: TextGenerator
    max_tokens: int
    settings: dict[str, JsonValue]
    concurrency: int = 1
    cache: ReplyCache | None = None


@dataclass(frozen=True)
class Artist:
    name: str
    generator: ImageGenerator
    settings: dict[str, JsonValue]
    takes_seeds: bool = True
    concurrency: int = 1
    drawn_for: str | None = None


def _short_name(model: str) -> str:
    if is_served(model):
        return Endpoint.read(model).model
    return Path(model).resolve().name if Path(model).is_dir() else model


def prepare_examinee(model: str, device: str, dtype: str, tiling: bool, max_tokens: int, seed: int = 0) -> Examinee:
    ready = open_vlm(model, device, dtype, tiling=tiling, seed=seed)
    if ready.cache:
        ready.cache.follow_fresh_start()
    settings: dict[str, JsonValue] = {
        "revision": ready.revision,
        "max_tokens": max_tokens,
        "temperature": 0,
        **ready.settings,
    }
    return Examinee(_short_name(model), ready.vlm, max_tokens, settings, ready.concurrency, ready.cache)


def prepare_both(
    model: str | None, draw: str | None, device: str, dtype: str, tiling: bool, max_tokens: int, seed: int
) -> tuple[Examinee | None, Artist | None]:
    """Either may be absent. `draw` replaces a Python model's own drawing."""
    examinee = artist = None
    if model and model.startswith(PYTHON):
        own = PythonModel(model)
        examinee = Examinee(own.name, own, max_tokens, own.settings) if own.answers else None
        artist = Artist(own.name, own, own.settings) if own.draws else None
    elif model:
        examinee = prepare_examinee(model, device, dtype, tiling, max_tokens, seed)
    if draw:
        if not is_served(draw):
            raise InputError(f"--draw {draw}: name an images endpoint, as MODEL@http://HOST:PORT/v1.")
        from sgeval.models.served.images import ServedImageGenerator

        endpoint = Endpoint.read(draw)
        generator = ServedImageGenerator(endpoint)
        settings = {"revision": endpoint.revision, **endpoint.reply_settings}
        partner = examinee.name if examinee else ANY_MODEL
        artist = Artist(endpoint.model, generator, settings, generator.takes_seeds, endpoint.concurrency, partner)
    if examinee is None and artist is None:
        raise InputError("name the model under test: --model to answer, --draw to draw, or both.")
    return examinee, artist
