"""What an audit found."""

from collections.abc import Mapping

from pydantic import NonNegativeFloat, NonNegativeInt

from sgcore.hashing import digest_json
from sgcore.records import Record, Text
from sgcore.run import Estimate
from sgcore.wording import count_of
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.signatures import write_signature


class Findings(Record):
    """`seconds` is the time that the models took for each unit, where it was measured."""

    format: str = "sgeval-audit/1"
    audit: Text
    signature: Text
    models: dict[str, dict[str, str]] = {}
    counts: dict[str, NonNegativeInt]
    metrics: dict[str, Estimate]
    seconds: NonNegativeFloat | None = None
    warnings: list[str] = []
    failures: dict[str, str] = {}


def sign(data: object, parts: Mapping[str, str]) -> str:
    """`data` is any JSON that tells the labels used from others."""
    return write_signature({"data": digest_json(data)[:12], **parts})


def warn_of_few(count: int, unit: str) -> list[str]:
    return [f"with only {count_of(count, unit)}, the intervals are a rough guide"] if count < FEW_SCENES else []
