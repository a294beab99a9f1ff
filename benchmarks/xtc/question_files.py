"""Reading a bundle's questions, from their list or from a score file that repeats it."""

from collections.abc import Iterable
from pathlib import Path
from sys import intern
from typing import Any

from pydantic import AliasChoices, AliasPath, Field

from sgcore.bulk import collection_paused, shared
from sgcore.errors import InputError
from sgcore.hashing import fact_id
from sgcore.json_files import read_entries
from sgcore.json_stream import read_members
from sgcore.protocols import Kind
from sgcore.records import Id, Row, Words
from sgeval.benchmarks.xtc.image_names import image_key
from sgeval.benchmarks.xtc.questions import Question, Questions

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
            Question(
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
