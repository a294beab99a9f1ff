"""What an audit found, and on which part of its data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt

from sgcore.errors import InputError
from sgcore.ids import digest_json, plain_id
from sgcore.records import Record, Text
from sgcore.run import Estimate
from sgcore.wording import count_of
from sgeval.metrics.bootstrap import FEW_SCENES
from sgeval.support.signatures import write_signature

# Which part of a data set an audit uses. It depends on the units' names alone, never on their order.

Half = Literal["fit", "report"]


@dataclass(frozen=True)
class Sample:
    """A unit is what errors cluster in, such as an image or a question, so no unit is in both halves."""

    half: Half | None = None
    limit: int | None = None

    def choose(self, units: Iterable[str]) -> list[str]:
        digests = {unit: digest_json(plain_id(unit)) for unit in units}
        chosen = [unit for unit in sorted(digests, key=digests.__getitem__) if self._holds(digests[unit])]
        if digests and not chosen:
            raise InputError(f"the {self.half} half of these data is empty. Leave out --half.")
        return chosen[: self.limit]

    def _holds(self, digest: str) -> bool:
        return self.half in (None, "report" if int(digest, 16) % 2 else "fit")


# What an audit found.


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
