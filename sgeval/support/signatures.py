"""A signature: one line that names everything which affects a number."""

import re
from collections.abc import Mapping

from sgcore import __version__
from sgcore.run import read_signature
from sgeval.metrics.bootstrap import METHOD


def write_signature(parts: Mapping[str, str]) -> str:
    return "|".join(f"{name}:{value}" for name, value in {"sgeval": __version__, **parts}.items())


def without_revisions(signature: str) -> str:
    """What the user chose, without the revisions of our own grading and intervals."""
    parts = read_signature(re.sub(r"\b(rules|refined)-\d+", r"\1", signature))
    markers = parts.pop("replies", "").partition("+")[2]
    return write_signature(parts | {"bootstrap": "", "replies": markers})


def with_our_intervals(signature: str) -> str:
    """For figures worked out now from a stored run's facts. How intervals are made changes no score."""
    return re.sub(r"(?<=\|bootstrap:)[^|]*", METHOD, signature)
