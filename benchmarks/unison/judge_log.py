"""Unison's `judge_io*.csv`, as a judge that gives the replies logged there."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sgcore.io.csv_files import salvage_rows
from sgcore.io.json_files import MalformedEntry
from sgcore.protocols import JudgeAnswer, JudgeQuery
from sgeval.benchmarks.unison.regions import region_in
from sgeval.benchmarks.verdicts import Unrecorded

# For each type of call: our name for it, and the columns of its question and of the image judged.
_CALLS = {
    "vqa": ("yes_no", "question", "img1"),
    "imgedit": ("edit_rating", "instruction", "img2"),
    "mismatch": ("mismatch_rating", "operation", "img1"),
}


class _Logged(NamedTuple):
    image: str
    region: str
    reply: str


class JudgeLog:
    """The log names neither model nor item. An image's path tells them, and a mismatch needs only its texts."""

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name = path, name
        self._logged: dict[tuple[str, ...], list[_Logged]] = defaultdict(list)
        for _, row in salvage_rows(path, ("call_type", "raw")):
            if not isinstance(row, MalformedEntry) and row["call_type"] in _CALLS:
                kind, question, column = _CALLS[row["call_type"]]
                image, region = _path(row.get(column)), str(region_in(row.get("bbox", "")))
                key = _key(kind, row.get(question), row.get("predicted"), image)
                self._logged[key].append(_Logged(image, region, row["raw"]))

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        answers = list(map(self._answer, queries))
        # The log omits a reply that Unison could not parse, and scored 0. With no reply of a kind, it is another run's.
        kinds = {query.keys["kind"] for query, answer in zip(queries, answers, strict=True) if answer.text is not None}
        return [
            JudgeAnswer(answer.judge, answer.text, answer.error)
            if query.keys["kind"] in kinds and not query.optional
            else answer
            for query, answer in zip(queries, answers, strict=True)
        ]

    def _answer(self, query: JudgeQuery) -> JudgeAnswer:
        keys, image = query.keys, _path(query.keys.get("image"))
        near = self._logged.get(_key(keys["kind"], keys["question"], keys.get("predicted"), image), ())
        found = [logged for logged in near if logged.image.endswith(image)]
        if found := [logged for logged in found if (keys.get("rubric") or "").endswith(logged.region)] or found:
            return JudgeAnswer(self._name, found[-1].reply)
        return Unrecorded.of(query, self._name, self._path)


def _path(name: str | None) -> str:
    """From a slash on, so that the end of a logged path can only match whole names."""
    return posixpath.normpath("/" + name.strip().replace("\\", "/").lstrip("/")) if name else ""


def _key(kind: str | None, question: str | None, claim: str | None, image: str) -> tuple[str, ...]:
    return *((text or "").strip() for text in (kind, question, claim)), *image.split("/")[-2:]
