"""One run's summary, laid out so that every aggregate links to its facts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

import pandas as pd

from sgcore.run import Estimate, Slice, Summary, TextTable
from sgeval.analysis.summary import HEADERS, MATCHED, QUADRANT_TITLES, metric_rows, notes, rough_groups, shows_paired
from sgeval.metrics.registry import HEADLINE, MAIN, MEANS, METRICS, TITLES
from sgeval.metrics.scores import UNCOMPARED, with_classes
from sgeval.render.native import native_tables
from sgeval.render.tables import Link, Table

_AMONG = {"g": "g", "u": "u", "coverage": "g", "paired": "pooled"}
# Where a benchmark runs a model in several ways, each side comes from one of them.
_MEANINGS = {
    "unig2u": {
        "g": "Generation: the images of the GtA run, in all regimes",
        "u": "Understanding: the answers of the Direct run, in all regimes",
    }
}


class SliceRow(NamedTuple):
    group: Link
    paired: Link
    cells: list[tuple[str, Estimate]]


def facts_link(run: int, **filters: object) -> str:
    return "#" + urlencode({"view": "facts", "run": run} | {k: v for k, v in filters.items() if v is not None})


def metric_link(run: int, metric: str, **filters: object) -> str:
    """To the facts that the metric is computed from, the worst first."""
    order = metric if metric in MEANS else MAIN
    return facts_link(run, **filters, among=_AMONG.get(metric, "paired"), sort=order)


@dataclass(frozen=True)
class Overview:
    number: int
    name: str
    summary: Summary
    table: pd.DataFrame

    @property
    def remarks(self) -> list[str]:
        return notes(self.summary, with_shares=False)[1:]

    def headlines(self) -> list[tuple[Link, str, Estimate]]:
        meanings = {name: METRICS[name].meaning for name in HEADLINE} | _MEANINGS.get(self.summary.benchmark, {})
        return [(self._metric(name), meanings[name], self.summary.metrics[name]) for name in HEADLINE]

    def native(self) -> Table | None:
        """The table of the benchmark's paper, with the notes that explain its terms."""
        return next(iter(native_tables({self.name: self.summary})), None)

    def metrics(self) -> list[list[Link]]:
        names = {title: name for name, title in TITLES.items()}
        return [
            [self._cell(names[row[0]], *of) for of in zip(HEADERS, row, strict=True)]
            for row in metric_rows(self.summary)
        ]

    def coverage(self) -> list[Link]:
        counts = self.summary.facts
        links = [
            self._link("facts", counts.total),
            self._link("paired", counts.paired, among="paired"),
            self._link("with a g", counts.g_measured, among="g"),
            self._link("with a u", counts.u_measured, among="u"),
            self._link("matched", counts.matched, drawn="matched"),
            self._link("unscored", counts.unscored, status="unscored"),
        ]
        return links + [self._link("proxy pairs", counts.proxies, among="proxy")] * bool(counts.proxies)

    def shares(self, column: str) -> list[tuple[Link, str, Estimate]]:
        """Of the quadrants or the outcomes, among the paired facts."""
        counts = with_classes(self.table)[column].value_counts()
        shares = {
            key.partition("/")[2]: share for key, share in self.summary.metrics.items() if key.startswith(f"{column}/")
        }
        # Without them the rows would not add up to the paired facts.
        shares |= {UNCOMPARED: Estimate()} if UNCOMPARED in counts else {}
        return [
            (
                self._link(
                    QUADRANT_TITLES.get(name, name.replace("_", " ")), int(counts.get(name, 0)), **{column: name}
                ),
                name,
                share,
            )
            for name, share in shares.items()
        ]

    def slices(self) -> Iterable[tuple[str, list[SliceRow], bool, list[str]]]:
        """Each grouping's name and rows, whether it needs a column of paired facts, and its notes."""
        for column, groups in self.summary.by.items():
            if len(groups) > 1:
                rows = [self._slice(column, group, found) for group, found in groups.items()]
                yield column, rows, shows_paired(groups.values()), rough_groups(groups)

    def causes(self) -> list[tuple[Link, str, Estimate, Estimate]]:
        return [
            (
                self._link(c.cause.replace("_", " "), c.facts, cause=f"{c.side}:{c.cause}", among=c.side),
                c.side,
                c.costs[c.side],
                c.costs[MAIN],
            )
            for c in self.summary.attribution
        ]

    def own_tables(self) -> list[Table]:
        """The benchmark's, with each row of a task leading to its facts."""
        return list(map(self._own_table, self.summary.tables))

    def _own_table(self, stored: TextTable) -> Table:
        def href(row: int, _: int) -> str | None:
            name = stored.rows[row][0]
            tasks = [task for task in (name, name.partition("/")[2]) if task in self.summary.by.get("task", ())]
            is_linked = tasks or name.casefold() in ("total", "overall")
            return facts_link(self.number, task=tasks[0] if tasks else None) if is_linked else None

        return Table.of(stored).linked(href)

    def _slice(self, column: str, group: str, found: Slice) -> SliceRow:
        cells = [(metric_link(self.number, name, **{column: group}), found.metrics[name]) for name in HEADLINE]
        paired = self._link(str(found.facts.paired), found.facts.paired, **{column: group}, among="paired")
        return SliceRow(self._link(group, found.facts.total, **{column: group}), paired, cells)

    def _cell(self, metric: str, header: str, text: str) -> Link:
        if header == MATCHED:
            return Link(text, metric_link(self.number, metric, drawn="matched"), None)
        return self._metric(metric)._replace(title=text)

    def _metric(self, name: str) -> Link:
        return Link(TITLES[name], metric_link(self.number, name), self.summary.facts.behind(name))

    def _link(self, title: str, facts: int, /, **filters: object) -> Link:
        return Link(title, facts_link(self.number, **filters), facts)
