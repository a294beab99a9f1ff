"""The questions of a bundle. Each is one fact."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from sys import intern
from typing import Any, NamedTuple

from pydantic import AliasChoices, AliasPath, Field

from sgcore.english import indefinite
from sgcore.errors import InputError
from sgcore.ids import digest_json, fact_id
from sgcore.io.json_files import read_entries
from sgcore.io.json_stream import read_members
from sgcore.lexicon.vocabulary import plain_name
from sgcore.protocols import Kind
from sgcore.records import Id, Row, Words, collection_paused, shared
from sgeval.benchmarks.xtc.directory import image_key


class XtcQuestion(NamedTuple):
    """`number` is its id in the benchmark's files, and `target` the label of a relation's object."""

    number: int
    fact: str
    item: str
    kind: Kind
    text: str
    gold: str
    nodes: tuple[str, ...]
    label: str | None
    target: str | None
    key: str | None
    predicates: tuple[str, ...]
    options: tuple[str, ...]

    @property
    def lettered_options(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.options, strict=False))

    @property
    def gold_text(self) -> str:
        return self.lettered_options.get(self.gold, self.gold) if self.options else self.gold

    @property
    def statement(self) -> str:
        return _statement(self.kind, self.label or "object", self.key or "", self.gold_text, self.target or "object")


@lru_cache(maxsize=1 << 16)
def _statement(kind: Kind, label: str, key: str, gold: str, target: str) -> str:
    if kind == "object":
        return f"There is {indefinite(gold.strip() or 'object')}."
    if kind == "attribute":
        return f"The {key.replace('_', ' ')} of the {plain_name(label)} is {gold}."
    return f"The {plain_name(label)} is {gold} the {plain_name(target)}."


@dataclass
class Questions:
    """`counting` holds the images and texts of older bundles' counting questions, which have no generation side."""

    path: Path
    facts: list[XtcQuestion] = field(default_factory=list)
    counting: set[tuple[str, str]] = field(default_factory=set)

    def finder(self) -> Callable[[str, str], Sequence[int]]:
        """From an image and a question to their positions. Only the scenes in use are indexed, to save memory."""
        scenes: dict[str, list[int]] = defaultdict(list)
        for position, question in enumerate(self.facts):
            scenes[question.item].append(position)

        @lru_cache(maxsize=4096)
        def index(item: str) -> dict[str, list[int]]:
            found: dict[str, list[int]] = {}
            for position in scenes.get(item, ()):
                found.setdefault(self.facts[position].text, []).append(position)
            return found

        return lambda item, text: index(item).get(text, ())

    def warnings(self) -> list[str]:
        if not self.counting:
            return []
        return [f"left out {len(self.counting)} counting questions, as XTC-Bench does: they have no generation side"]


def data_signature(bundles: Iterable[list[str]]) -> str:
    """Of each bundle's fact ids: the same whichever way the facts are scored."""
    return digest_json(sorted(digest_json(sorted(facts)) for facts in bundles))[:12]


# Reading a bundle's questions, from their list or from a score file that repeats it.

_KINDS: dict[str, Kind] = {"attribute": "attribute", "attribute_to_label": "object", "relationship": "relation"}


def _found_at(*paths: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


class _Entry(Row):
    """Of the question list, or of a generation score file, which repeats it."""

    number: int | None = _found_at("question_id")
    image: Words = Field(validation_alias=AliasChoices("image_id", "image_file", "image_name"))
    question: Words
    question_type: str = ""
    gold: Words = Field(validation_alias=AliasChoices("gt_answer", "answer"))
    family: str | None = _found_at("reference.type")
    subject_id: Id | None = _found_at("reference.subject_id")
    object_id: Id | None = _found_at("reference.object_id")
    key: Words | None = _found_at("reference.attribute_key")
    predicates: tuple[Words, ...] | None = _found_at("reference.predicates")
    label: Words | None = _found_at(
        "meta.label", "meta.subject.label", "debug.gt_subject_label", "debug.gt_object_label"
    )
    target: Words | None = _found_at("meta.object.label", "debug.gt_object_label")
    options: tuple[Words, ...] | None = _found_at("meta.options")


def read_questions(path: Path) -> Questions:
    name = str(path)
    return _collect(path, ((f"{name}, question {n}", entry) for n, entry in read_members(path, "questions")))


def recover_questions(scores: Path) -> Questions:
    """From generation rows, for a run directory that has lost its link to the bundle. Of a repeated row, one counts."""
    rows = {_Entry.parse(entry, place).model_dump_json(): (place, entry) for place, entry in read_entries(scores)}
    return _collect(scores, rows.values())


@collection_paused()
def _collect(path: Path, entries: Iterable[tuple[str, Any]]) -> Questions:
    questions, uses = Questions(path), dict[str, int]()
    for position, (place, fields) in enumerate(entries):
        entry = _Entry.parse(fields, place)
        item, text = image_key(entry.image), entry.question.strip()
        if entry.question_type.startswith("count"):
            questions.counting.add((item, text))
            continue
        kind = _KINDS.get(entry.family or "")
        ends = (entry.subject_id, entry.object_id) if kind == "relation" else (entry.object_id,)
        nodes = tuple([node for node in ends if node])
        if kind is None or len(nodes) < len(ends) or (kind == "attribute" and not entry.key):
            raise InputError(
                f"{place}: its reference does not name an attribute, an object or a relation with its segment ids. "
                "Generate the questions again."
            )
        fact = fact_id(item, text, entry.gold, *nodes)
        use = uses[fact] = uses.get(fact, 0) + 1
        questions.facts.append(
            XtcQuestion(
                position if entry.number is None else entry.number,
                fact if use == 1 else f"{fact}-{use}",
                intern(item),
                kind,
                text,
                intern(entry.gold),
                shared(nodes),
                entry.label and intern(entry.label),
                entry.target and intern(entry.target) if kind == "relation" else None,
                entry.key and intern(entry.key),
                shared(entry.predicates or ()),
                entry.options or (),
            )
        )
    if not questions.facts:
        raise InputError(f"{path}: holds no question about an attribute, an object or a relation. Check the file.")
    return questions
