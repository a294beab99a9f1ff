"""A judge that replays recorded replies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.json_files import read_entries
from sgcore.queries import JudgeAnswer, JudgeQuery
from sgcore.records import whole_characters

RECORDED = "recorded"
# As often as RealUnify asks again after an empty reply.
_ATTEMPTS = 15


class RecordedReplies:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._records: dict[tuple[str | None, ...], list[dict[str, Any]]] = defaultdict(list)
        for record in _read_records(path):
            self._records[_text(record.get("item")), _text(record.get("question"))].append(record)

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        return list(map(self._answer, queries))

    def _answer(self, query: JudgeQuery) -> JudgeAnswer:
        keys = {name: _text(value) for name, value in query.keys.items()}
        near = self._records.get((keys.get("item"), keys.get("question")), ())
        found = [
            r
            for r in near
            if all(_text(r[name]) == value for name, value in keys.items() if name in r and name != "model")
        ]
        # A picture's path says whose it is. Without one, only the model's name does.
        own = [r for r in found if _text(r.get("model", keys.get("model"))) == keys.get("model")]
        found = own or [record for record in found if record.get("image") and "image" in keys]
        if len(owners := sorted({str(record.get("model")) for record in found})) > 1:
            raise InputError(
                f"{self._path}: has replies for {' and '.join(owners)} on one picture. Say which with --model."
            )
        if query.optional:
            found = [record for record in found if "kind" in record or "kind" not in keys]
        if not found:
            return JudgeAnswer(
                RECORDED, error=f"{self._path.name} has no reply to this query", asked=not query.optional
            )
        reply = found[-1]["reply"]
        if isinstance(reply, list):
            attempts = reply[:_ATTEMPTS] or [None]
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
