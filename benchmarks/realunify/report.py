"""The figures laid out for people, and the items as CSV."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal

import pandas as pd

from sgcore.exports import as_csv
from sgcore.run import TextTable
from sgeval.benchmarks.protocol import Figures
from sgeval.benchmarks.realunify import PROTOCOLS
from sgeval.benchmarks.realunify.accuracy import Scope
from sgeval.benchmarks.realunify.gap import Gap
from sgeval.benchmarks.realunify.results import Results
from sgeval.benchmarks.realunify.sheets import Sheets

_PER_ITEM = ("native", "corrected", "extracted", "letter", "lmms_eval_extracted", "rejudged")


def as_percent(share: float | None, sign: str = "") -> str:
    """Half up, as the paper rounds. Twelve places shed the binary error that would decide a tie."""
    if share is None:
        return "-"
    return f"{(Decimal(f'{share:.12f}') * 100).quantize(Decimal('0.1'), ROUND_HALF_UP):{sign}z}"


def accuracy_table(scopes: Sequence[Scope], native: Figures, corrected: Figures) -> TextTable:
    def cells(figures: Figures) -> list[list[str]]:
        return [
            [*(as_percent(figures[f"{p}/{s.name}"]) for p in PROTOCOLS), as_percent(figures[f"gap/{s.name}"], "+")]
            for s in scopes
        ]

    headers, rows = ["Direct", "Stepwise", "Gap"], cells(native)
    if (repaired := cells(corrected)) != rows:
        headers += [f"{header}, corrected" for header in headers]
        rows = [row + more for row, more in zip(rows, repaired, strict=True)]
    return TextTable(
        title="RealUnify accuracy (%), by its own arithmetic",
        headers=["Category", *headers],
        rows=[[scope.name, *row] for scope, row in zip(scopes, rows, strict=True) if set(row) != {"-"}],
    )


def gap_table(gaps: Mapping[str, Gap]) -> TextTable:
    def row(name: str, gap: Gap) -> list[str]:
        value, low, high = (as_percent(share, "+") for _, share in gap.difference)
        interval = "-" if gap.difference.low is None else f"{low} to {high}"
        return [name, value, interval, *map(str, (gap.items, gap.helped, gap.harmed)), gap.diagnosis]

    return TextTable(
        title="Stepwise minus direct (points), on corrected scores of the same items",
        headers=["Category", "Gap", "95% interval", "Items", "Helped", "Harmed", "Diagnosis"],
        rows=[row(name, gap) for name, gap in gaps.items()],
    )


def sources_table(sources: Mapping[str, str]) -> TextTable:
    return TextTable(
        title="Where the pairs come from", headers=["Facts", "Extra side"], rows=[list(row) for row in sources.items()]
    )


def items_csv(results: Results, sheets: Sheets) -> bytes:
    columns = [(protocol, name) for protocol in PROTOCOLS for name in _PER_ITEM]
    rows = [
        [axis, *key]
        + [getattr(sheet.final[key], name) if (sheet := sheets.get((p, axis))) else None for p, name in columns]
        for axis, items in results.catalog.items()
        for key in sorted(items, key=lambda key: (key[0], len(key[1]), key[1]))
    ]
    names = ["axis", "task_type", "index", *map("_".join, columns)]
    return as_csv(pd.DataFrame(rows, columns=names, dtype=object)).encode()
