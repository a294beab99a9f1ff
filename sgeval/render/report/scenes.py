"""A run's scenes, worst first, each with its prompt, its pictures and its graphs."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES
from sgcore.io.json_files import read_record
from sgcore.run import RunFolder, RunRecord
from sgcore.suite import read_suite
from sgcore.wording import as_score
from sgeval.analysis.explanation import Annotation, Explanation, Shown
from sgeval.benchmarks.registry import bundle_format
from sgeval.metrics.scores import fact_scores, has_failed
from sgeval.render.report.graphs import GraphPair
from sgeval.render.report.marking import Wording
from sgeval.render.report.pictures import Pictures
from sgeval.render.report.pool import Pool


class Drawing:
    """The facts of one item, by their rows. A scene has several if its prompt was drawn more than once."""

    def __init__(self, facts: Mapping[int, Explanation]) -> None:
        self.facts, self.graphs = facts, GraphPair(facts)
        self.first = next(iter(facts.values())).row

    @cached_property
    def views(self) -> tuple[list[Shown], list[Shown]]:
        """The reference's images and the model's, each once and with all that is on it."""
        wanted, drawn = self.graphs.annotations()
        return (
            _merged((shown for fact in self.facts.values() for shown in fact.reference), wanted),
            _merged((shown for fact in self.facts.values() for shown in fact.generated), drawn),
        )

    def prompt(self, prompts: Mapping[str, str], failed: Sequence[bool]) -> Hashable:
        """In pieces, each with the rows of the failed facts that it states."""
        graph = self.graphs.reference
        text = (graph and graph.prompt) or prompts.get(self.first["item"]) or prompts.get(self.first["scene"])
        if not text:
            return ()
        if not graph or not (rows := [row for row in self.facts if failed[row]]):
            return ((text, ()),)
        wording = Wording(text, graph)
        return tuple(wording.pieces((span, row) for row in rows for span in wording.spans_of(self.facts[row])))


def _merged(views: Iterable[Shown], nodes: Sequence[Annotation]) -> list[Shown]:
    """With no file, a view is kept only if its graph has something to place."""
    is_placed = any(annotation.node.box or annotation.node.mask for annotation in nodes)
    by_path = defaultdict[Path | None, list[Shown]](list)
    for shown in views:
        if shown.image.path or (shown.image.graph and is_placed):
            by_path[shown.image.path].append(shown)
    merged = []
    for alike in by_path.values():
        regions = {(a.node.id, a.node.box): a for shown in alike for a in shown.annotations if a.is_region}
        image = alike[0].image
        merged.append(Shown(image, (*(nodes if image.graph else ()), *regions.values())))
    return merged


class Scenes:
    def __init__(self, path: Path | None, table: pd.DataFrame, explanations: Sequence[Explanation]) -> None:
        self._path, self._table = path, table
        grouped = defaultdict[tuple[str, str, str], dict[int, Explanation]](dict)
        for row, fact in enumerate(explanations):
            grouped[fact.row["scene"], fact.row["task"], fact.row["item"]][row] = fact
        self._drawings = [Drawing(facts) for facts in grouped.values()]

    def views(self) -> Iterable[Shown]:
        return (shown for drawing in self._drawings for side in drawing.views for shown in side)

    def pooled(self, pool: Pool, pictures: Pictures) -> list[Hashable]:
        """For each scene: its name, its mean g and u, and its drawings. `pictures` must have prepared the views."""
        prompts, failed = self._prompts(), has_failed(self._table).tolist()
        drawings = defaultdict[str, list[Hashable]](list)
        for drawing in self._drawings:
            reference, generated = map(pictures.side, drawing.views)
            parts = pool.add_all((drawing.prompt(prompts, failed), drawing.graphs.pooled(pool)))
            drawings[drawing.first["scene"]].append((tuple(drawing.facts), reference, generated, *parts))
        return [
            (
                pool.add(name),
                tuple(None if math.isnan(mean) else as_score(mean) for mean in means),
                (*drawings[name],),
            )
            for name, *means in self._worst_first().itertuples()
        ]

    def _worst_first(self) -> pd.DataFrame:
        """By the mean of all its scores, and then by its failed facts. A scene with no score comes last."""
        scores = fact_scores(self._table)[list(SIDES)].assign(failed=has_failed(self._table).to_numpy())
        groups = scores.groupby(self._table["scene"].to_numpy(), sort=False)
        sums, counts = groups.sum(), groups.count()
        order = sums.assign(mean=((sums["g"] + sums["u"]) / (counts["g"] + counts["u"])).round(12))
        return groups.mean().loc[order.sort_values(["mean", "failed"], ascending=[True, False]).index, list(SIDES)]

    def _prompts(self) -> dict[str, str]:
        graphs = [drawing.graphs.reference for drawing in self._drawings]
        if self._path is None or all(graph is None or graph.prompt for graph in graphs):
            return {}
        photos = (shown.image.path for drawing in self._drawings for shown in drawing.views[0])
        return suite_prompts(self._path, filter(None, photos))


def suite_prompts(path: Path, photos: Iterable[Path]) -> dict[str, str]:
    """By item. The suite lies in the run, or around the reference `photos`; one that has changed since is no use."""
    folder = RunFolder(path)
    record = read_record(folder.record, RunRecord)
    bundle = bundle_format(record.benchmark)
    homes = {photo.parent.parent for photo in photos}
    # The items of several folders can share their ids.
    for home in (folder.suite, *(homes if len(homes) == 1 else ())):
        with suppress(InputError, OSError):
            suite = bundle.read(home) if bundle and bundle.recognises(home) else read_suite(home)
            if suite.benchmark == record.benchmark and record.inputs.get("suite", suite.digest) == suite.digest:
                return {prompt.item: prompt.prompt for prompt in suite.prompts}
    return {}
