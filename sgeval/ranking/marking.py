"""What must be the same in two runs for their difference to be only the models'."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pydantic import JsonValue

from sgcore.makers import OBJECT_SETTINGS
from sgcore.run import RunRecord
from sgeval.signatures import read_signature

if TYPE_CHECKING:
    from sgeval.results import Run

LENGTH = "max_tokens"

# Whatever changes a score between versions has its own part of the signature, and the bootstrap changes no score.
# The scale of its boxes is the model's own convention, and reading each model by its own is what is fair.
_HARMLESS = ("sgeval", "bootstrap", "box")
# As a model's own settings may call the length limit.
_LENGTHS = (LENGTH, "max_new_tokens", "max_completion_tokens", "max_output_tokens", "max_length")
_OTHER_LIMITS = ("thinking_tokens", "reasoning_effort", "instructions")


def answer_limits(record: RunRecord) -> dict[str, str]:
    """Those that the run records. Where its answers were given under several, each value is listed."""
    found: dict[str, set[str]] = {}
    answering = record.settings.get("answering")
    for settings in answering if isinstance(answering, list) else ():
        for name, value in _limits_in(settings if isinstance(settings, dict) else {}).items():
            found.setdefault(name, set()).add(str(value))
    return {name: " and ".join(sorted(values)) for name, values in found.items()}


def _limits_in(settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    own = settings.get(OBJECT_SETTINGS)
    stated = {name: v for name, v in {**settings, **(own if isinstance(own, dict) else {})}.items() if v is not None}
    limits: dict[str, JsonValue] = {name: stated[name] for name in _OTHER_LIMITS if name in stated}
    length = next((name for name in _LENGTHS if name in stated), None)
    # Room to think is recorded only where some was given.
    return {LENGTH: stated[length], "thinking_tokens": 0, **limits} if length else limits


def markings(runs: Sequence["Run"]) -> list[dict[str, str]]:
    """A limit that a run does not record is not known to differ, so it is taken to be the commonest."""
    recorded = Counter(limit for run in runs for limit in run._limits.items())
    usual = dict(limit for limit, _ in reversed(recorded.most_common()))
    return [
        {name: value for name, value in read_signature(run.signature).items() if name not in _HARMLESS}
        | usual
        | run._limits
        for run in runs
    ]
