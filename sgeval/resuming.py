"""The settings with which an existing output is continued, so that a rerun does not change its method."""

import re
from pathlib import Path

from pydantic import JsonValue

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.journal import read_journal
from sgcore.json_files import read_record
from sgcore.run import RunFolder, RunRecord
from sgeval.extractors.presets import UNNAMED_EXTRACTION
from sgeval.signatures import read_signature


def recorded_in_run(output: Path | None) -> dict[str, JsonValue]:
    """The extractor is that of `eval`, or else the graph judge's."""
    if output is None:
        return {}
    try:
        parts = read_signature(str(read_record(RunFolder(output).record, RunRecord).settings.get("signature")))
    except InputError:  # the job says what is wrong with its folder
        return {}
    if judge := re.match(r"graph\(\w+,\w+(?:,(\w+))?\)", parts.get("judge", "")):
        return _settings(judge[1])
    return {} if parts.get("extractor", "none") == "none" else _settings(parts.get("extraction"))


def recorded_in_graphs(output: Path | None) -> dict[str, JsonValue]:
    try:
        first = next(iter(read_journal(output, Graph)), None) if output else None
    except InputError:
        return {}
    return _settings(first.provenance.extraction) if first and first.provenance else {}


def _settings(extraction: str | None) -> dict[str, JsonValue]:
    return {"extraction": extraction} if extraction else UNNAMED_EXTRACTION
