"""A user's additions to the lexicon."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from sgcore.io.text_files import read_toml
from sgcore.records import Record, Text

_Groups = list[Annotated[list[Text], Field(min_length=2)]]


class _Section(Record):
    model_config = ConfigDict(extra="forbid")

    synonyms: _Groups = []
    narrower: dict[Text, list[Text]] = {}
    distinct: list[Text] = []


class _Values(_Section):
    rivals: _Groups = []
    no_evidence: list[Text] = []


class _Predicates(_Section):
    symmetric: list[Text] = []
    inverses: dict[Text, Text] = {}
    implies: dict[Text, list[Text]] = {}


class _Extension(Record):
    model_config = ConfigDict(extra="forbid")

    format: str = "sgeval-lexicon/1"
    labels: _Section = _Section()
    keys: _Section = _Section()
    values: _Values = _Values()
    predicates: _Predicates = _Predicates()


def extended(table: Mapping[str, Any], path: Path) -> dict[str, Any]:
    extension = _Extension.parse(read_toml(path), str(path))
    merged = dict(_merged(table, extension.model_dump(exclude_defaults=True)))
    # Two inverses of one predicate mean the same.
    known = table["predicates"]["inverses"]
    twins = [[known[name], inverse] for name, inverse in extension.predicates.inverses.items() if name in known]
    return dict(_merged(merged, {"predicates": {"synonyms": twins}}))


def _merged(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, Mapping):
        return {**ours, **{key: _merged(ours[key], value) if key in ours else value for key, value in theirs.items()}}
    return ours + theirs if isinstance(ours, list) else theirs
