"""A judge that replays recorded replies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.io.json_files import read_entries
from sgcore.protocols import RECORDED, JudgeAnswer, JudgeQuery
from sgcore.records import unless_nan, whole_characters
from sgcore.wording import some_of
from sgeval.benchmarks.verdicts import Unrecorded

# As often as RealUnify asks again after an empty reply.
_ATTEMPTS = 15


class RecordedReplies:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._records: dict[tuple[str | None, ...], list[dict[str, Any]]] = defaultdict(list)
        for record in _read_records(path):
            self._records[_text(record.get("item")), _text(record.get("question"))].append(record)
        self._models = {_text(record.get("model")) for near in self._records.values() for record in near}
        self._borrowed: set[str] = set()
        self._is_used = False

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        return list(map(self._answer, queries))

    def warnings(self, model: str) -> list[str]:
        """Once every query has been put."""
        if not self._is_used:
            return [
                f"{self._path}: none of its replies is to a query of this run, so no figure comes from it. "
                'A record names its query by "task", "item" and the like, as in the judge_replies.jsonl of a run folder'
            ]
        owners = some_of(sorted(self._borrowed))
        return [f"replies recorded for {owners} are taken for {model}, whose paths are the same"] if owners else []

    def _answer(self, query: JudgeQuery) -> JudgeAnswer:
        keys = {name: _text(value) for name, value in query.keys.items()}
        near = self._records.get((keys.get("item"), keys.get("question")), ())
        found = [
            r
            for r in near
            if all(_text(r[name]) == value for name, value in keys.items() if name in r and name != "model")
        ]
        # An image's path says whose it is. A claim is rated by its text, which serves a model that has been renamed.
        marks = ("image",) if keys.get("model") in self._models else ("image", "predicted")
        own = [r for r in found if _text(r.get("model", keys.get("model"))) == keys.get("model")]
        found = own or [record for record in found if any(record.get(mark) and keys.get(mark) for mark in marks)]
        owners = sorted({str(record.get("model")) for record in found})
        if len(owners) > 1 and any(record["reply"] != found[0]["reply"] for record in found):
            raise InputError(
                f"{self._path}: has replies for {' and '.join(owners)} to one query. Say which with --model."
            )
        if query.optional:
            found = [record for record in found if "kind" in record or "kind" not in keys]
        if not found:
            return Unrecorded.of(query, RECORDED, self._path)
        self._is_used = True
        self._borrowed.update(() if own else owners)
        reply = unless_nan(found[-1]["reply"])
        if isinstance(reply, list):
            attempts = list(map(unless_nan, reply[:_ATTEMPTS])) or [None]
            reply = next(filter(None, attempts), attempts[-1])
        if isinstance(reply, str | int | float):
            return JudgeAnswer(RECORDED, whole_characters(str(reply)))
        return JudgeAnswer(RECORDED, error="the judge gave no reply" if reply is None else "the judge's call failed")


def _text(value: object) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value).strip().replace("\\", "/")


def _read_records(path: Path) -> Iterator[dict[str, Any]]:
    """`{"replies": [...]}`, a list, or a record a line, as in a run's own judge_replies.jsonl."""
    for place, entry in read_entries(path):
        listed = entry["replies"] if isinstance(entry, dict) and isinstance(entry.get("replies"), list) else [entry]
        for number, record in enumerate(listed, 1):
            if not isinstance(record, dict) or not record.keys() & {"reply", "error"}:
                where = f"{place}, reply {number}" if record is not entry else place
                raise InputError(f'{where}: has no "reply". Give each record one; null stands for none.')
            yield {"reply": None, **record, **(record["keys"] if isinstance(record.get("keys"), dict) else {})}
