"""What the model under test is asked, whichever sort of suite it comes from."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.graph_files import image_path
from sgcore.ids import digest_file, digest_json
from sgcore.responses import NO_IMAGE
from sgcore.suite import Suite, SuiteFact, read_query_suite
from sgeval.benchmarks.registry import bundle_format
from sgeval.benchmarks.scenegraph.outputs import IMAGES, digests_of, images_folder, read_drawings, read_images

# For relations, and for the other kinds. Told to be brief, a model names a pose ("Standing.") and drops the relation.
_INSTRUCTIONS = "", "Answer briefly."


@dataclass(frozen=True)
class AnswerRequest:
    """`text` is as the suite has it, and `prompt` as it is sent. `images` is None where the item has none to show."""

    fact: str
    item: str
    text: str
    prompt: str
    images: tuple[Path, ...] | None
    digest: str | None


@dataclass(frozen=True)
class RequestSet:
    """`settings` are recorded with each answer. `undrawn` says why our own call for an item's drawing failed.

    The answers to `edits` are images.
    """

    questions: list[AnswerRequest]
    settings: dict[str, JsonValue] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    undrawn: dict[str, str] = field(default_factory=dict)
    edits: list[AnswerRequest] = field(default_factory=list)

    @property
    def shows_grey(self) -> bool:
        return bool(self.settings.get(NO_IMAGE))

    @property
    def is_about_drawings(self) -> bool:
        return self.settings.get("ask_about") == "generated"


def requests_of_queries(folder: Path, items: Collection[str]) -> RequestSet:
    queries, digest = [query for query in read_query_suite(folder) if query.item in items], cache(digest_file)
    requests = RequestSet([])
    for query in queries:
        images = tuple(folder / name for name in query.images)
        digests = [digest(image) for image in images if image.is_file()]
        shown = digest_json(digests) if digests else None
        request = AnswerRequest(query.fact, query.item, query.question, query.question, images, shown)
        (requests.questions if query.wants == "text" else requests.edits).append(request)
    return requests


def _instructions(suite: Suite) -> tuple[str, str]:
    return bundle.instructions if (bundle := bundle_format(suite.benchmark)) else _INSTRUCTIONS


def asking_settings(suite: Suite, ask_about: str) -> dict[str, JsonValue]:
    return {"instructions": list(_instructions(suite)), "ask_about": ask_about}


def as_asked(fact: SuiteFact, suite: Suite) -> str:
    """Our lettered questions end in their own instruction."""
    has_own = fact.is_lettered and not bundle_format(suite.benchmark)
    return f"{fact.question} {'' if has_own else _instructions(suite)[fact.kind != 'relation']}".strip()


def requests_of_suite(suite: Suite, folder: Path, outputs: Path, ask_about: str, no_image: bool = False) -> RequestSet:
    bundle, warnings = bundle_format(suite.benchmark), list(suite.warnings)
    if ask_about == "generated":
        suite = suite.about_generated()
        images = read_images(images_folder(outputs), suite, warnings) if images_folder(outputs).is_dir() else {}
        digests = digests_of(images)
        records = read_drawings(outputs)
        undrawn = {item: record.error for item, record in records.items() if record.error and item not in images}
        if suite.graphs and not images and not records:
            raise InputError(
                f"{outputs / IMAGES}: holds no generated image to ask about, and the suite has no reference images. "
                "Put the images there, as <item>.png, or name a model that draws."
            )
    else:
        images = {graph.id: path for graph in suite.graphs if (path := image_path(graph, folder))}
        digests, undrawn = suite.image_digests, {}
        for item, path in images.items():
            if item in digests and path.is_file() and digest_file(path) != digests[item]:
                raise InputError(f"{path}: is not the image that the suite was built from. Restore it, or build again.")
        if not no_image and not any(graph.image for graph in suite.whole.graphs):
            remedy = "Add images/" if bundle else 'Build it from graphs whose "image" exists'
            raise InputError(f"{folder}: has no reference images to ask about. {remedy}.")

    questions = [
        AnswerRequest(
            fact.fact,
            fact.item,
            fact.question,
            as_asked(fact, suite),
            (images[fact.item],) if fact.item in images else () if no_image else None,
            digests.get(fact.item),
        )
        for fact in suite.facts
        if fact.question
    ]
    settings = asking_settings(suite, ask_about)
    return RequestSet(questions, settings | ({NO_IMAGE: True} if no_image else {}), warnings, undrawn)
