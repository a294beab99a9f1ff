"""Matching two graph files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from PIL.Image import Image

from sgcore.errors import ImageError, InputError
from sgcore.graph import Graph
from sgcore.graph_files import folder_of, image_path, iter_graphs
from sgcore.images import load_image, save_png
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.wording import as_file_name
from sgeval.embeddings import CachedEmbedder
from sgeval.matches.pairing import pair_by_id
from sgeval.matches.totals import MatchSummary, Totals
from sgeval.matching.refined import RefinedMatcher
from sgeval.matching.xtc import XtcMatcher
from sgeval.signatures import write_signature

# Pairs whose texts are embedded together.
_BATCH = 128
_GUIDED = "guided graphs hold only what was looked for, and their checks are not read here. Score them with sgeval eval"


@dataclass(frozen=True)
class Source:
    """With `graphs`, the path is only a name for messages."""

    path: Path
    form: str | None = None
    graphs: Sequence[Graph] | None = None

    def read(self, warn: Callable[[str], None]) -> Iterator[Graph]:
        return iter_graphs(self.path, self.form, warn) if self.graphs is None else iter(self.graphs)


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
        sides = (side.read(self.totals.notes.add) for side in (self.reference, self.generated))
        pairs = pair_by_id(*sides)
        while batch := list(islice(pairs, _BATCH)):
            filled = [(wanted or _empty_like(drawn), drawn or _empty_like(wanted)) for wanted, drawn in batch]
            for (wanted, drawn), graphs, match in zip(batch, filled, matcher.match_all(filled), strict=True):
                self.totals.add(match, wanted is not None, drawn is not None)
                if drawn and drawn.checks is not None:
                    self.totals.notes.add(_GUIDED, drawn.id)
                if self.overlays:
                    self._draw(graphs, match, self.overlays)
                if wanted is not None:
                    yield match
        if not self.totals.pairs:
            raise InputError(f"{self.reference.path}: holds no graph. Check the file.")

    def comparison(self) -> MatchSummary:
        """The totals, once `matches` has run to its end."""
        embedder = self.embedder.signature if self.embedder else "none"
        parts = {"matcher": self._matcher().name, "lexicon": self.lexicon.digest[:12], "embedder": embedder}
        return self.totals.comparison(write_signature(parts))

    def _matcher(self) -> RefinedMatcher | XtcMatcher:
        if self.method == "refined":
            return RefinedMatcher(self.lexicon, self.embedder)
        if self.method != XtcMatcher.name:
            raise InputError(f"there is no method {self.method!r}. Choose refined or xtc.")
        if self.embedder is None:
            raise InputError("--method xtc compares embeddings, so it cannot go with --embedder none.")
        return XtcMatcher(self.lexicon, self.embedder)

    def _draw(self, graphs: tuple[Graph, Graph], match: Match, folder: Path) -> None:
        from sgeval.drawing.overlays import draw_pair

        images = [
            self._image(graph, side) for graph, side in zip(graphs, (self.reference, self.generated), strict=True)
        ]
        # The ending keeps an overlay from replacing a source image of the same id.
        save_png(draw_pair(images, graphs, match), folder / f"{as_file_name(match.id)}.match.png")

    def _image(self, graph: Graph, source: Source) -> Image | None:
        path = image_path(graph, folder_of(source.path))
        try:
            return load_image(path) if path else None
        except ImageError:
            self.totals.notes.add("an image could not be read, so the overlay has a blank sheet in its place", graph.id)
            return None


def _empty_like(graph: Graph | None) -> Graph:
    assert graph is not None
    return Graph(id=graph.id, nodes=[])
