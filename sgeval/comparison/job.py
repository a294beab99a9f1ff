"""Matching two graph files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from PIL.Image import Image

from matching.refined import RefinedMatcher
from matching.xtc import XtcMatcher
from sgcore.errors import ImageError, InputError
from sgcore.graph import Graph
from sgcore.graph_files import image_path, iter_graphs
from sgcore.hashing import digest_json
from sgcore.images import load_image, save_png
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgeval import __version__
from sgeval.comparison.pairing import pair_by_id
from sgeval.comparison.totals import Comparison, Totals
from sgeval.embeddings import CachedEmbedder

# Pairs whose texts are embedded together.
_BATCH = 128
_UNFIT_FOR_A_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.')


@dataclass(frozen=True)
class Source:
    path: Path
    form: str | None = None

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent


@dataclass(frozen=True)
class MatchJob:
    reference: Source
    generated: Source
    method: str
    lexicon: Lexicon
    embedder: CachedEmbedder | None
    overlays: Path | None = None
    totals: Totals = field(default_factory=Totals)

    def matches(self) -> Iterator[Match]:
        """One for each reference graph. A graph on one side only meets an empty one, so it counts against the score."""
        matcher = self._matcher()
        sides = (iter_graphs(side.path, side.form, self.totals.notes.add) for side in (self.reference, self.generated))
        pairs = pair_by_id(*sides)
        while batch := list(islice(pairs, _BATCH)):
            filled = [(wanted or _empty_like(drawn), drawn or _empty_like(wanted)) for wanted, drawn in batch]
            for (wanted, drawn), graphs, match in zip(batch, filled, matcher.match_all(filled), strict=True):
                self.totals.add(match, wanted is not None, drawn is not None)
                if self.overlays:
                    self._draw(graphs, match, self.overlays)
                if wanted is not None:
                    yield match
        if not self.totals.pairs:
            raise InputError(f"{self.reference.path}: holds no graph. Check the file.")

    def comparison(self) -> Comparison:
        """The totals, once `matches` has run to its end."""
        embedder = self.embedder.signature if self.embedder else "none"
        parts = [f"sgeval:{__version__}", f"matcher:{self._matcher().name}", f"lexicon:{self.lexicon.digest[:12]}"]
        return self.totals.comparison("|".join([*parts, f"embedder:{embedder}"]))

    def _matcher(self) -> RefinedMatcher | XtcMatcher:
        if self.method != XtcMatcher.name:
            return RefinedMatcher(self.lexicon, self.embedder)
        if self.embedder is None:
            raise InputError("--method xtc compares embeddings, so it cannot go with --embedder none.")
        return XtcMatcher(self.lexicon, self.embedder)

    def _draw(self, graphs: tuple[Graph, Graph], match: Match, folder: Path) -> None:
        from sgeval.drawing.overlays import draw_pair

        name = _UNFIT_FOR_A_NAME.sub("_", match.id)[:100]
        if name != match.id:
            name += f"-{digest_json(match.id)[:8]}"
        images = [
            self._image(graph, side) for graph, side in zip(graphs, (self.reference, self.generated), strict=True)
        ]
        # The ending keeps an overlay from replacing a source image of the same id.
        save_png(draw_pair(images, graphs, match), folder / f"{name}.match.png")

    def _image(self, graph: Graph, source: Source) -> Image | None:
        path = image_path(graph, source.folder)
        try:
            return load_image(path) if path else None
        except ImageError:
            self.totals.notes.add("an image could not be read, so the overlay has a blank sheet in its place", graph.id)
            return None


def _empty_like(graph: Graph | None) -> Graph:
    assert graph is not None
    return Graph(id=graph.id, nodes=[])
