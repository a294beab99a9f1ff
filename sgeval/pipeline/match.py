"""Two graph files, compared pair by pair in flat memory."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from PIL.Image import Image

from sgcore.errors import ImageError, InputError
from sgcore.graph import Graph
from sgcore.graph_files import folder_of, image_path, iter_graphs
from sgcore.ids import plain_id
from sgcore.images import load_image
from sgcore.io.atomic import atomic_write
from sgcore.io.json_files import as_line
from sgcore.lexicon import Lexicon
from sgcore.match import Match, Tally
from sgcore.protocols import KINDS
from sgcore.records import Record
from sgcore.wording import Notes
from sgeval.matching.refined import RefinedMatcher
from sgeval.matching.xtc import XtcMatcher, as_published
from sgeval.models.embeddings import CachedEmbedder
from sgeval.support.signatures import write_signature

# Two streams of graphs, paired by id.

Pair = tuple[Graph | None, Graph | None]


def pair_by_id(references: Iterator[Graph], generated: Iterator[Graph]) -> Iterator[Pair]:
    """In the references' order. Two single graphs are a pair whatever their ids; one without a partner gets None."""
    first_references, first_generated = list(islice(references, 2)), list(islice(generated, 2))
    if len(first_references) == len(first_generated) == 1:
        yield first_references[0], first_generated[0]
        return
    generated = chain(first_generated, generated)
    # Graphs that come before their turn wait on disk, so memory stays flat in any order.
    with closing(sqlite3.connect("")) as waiting:
        waiting.execute("CREATE TABLE graphs (id TEXT PRIMARY KEY, plain_id TEXT, graph TEXT)")
        waiting.execute("CREATE INDEX spellings ON graphs (plain_id)")
        respelt: dict[str, tuple[str, str]] = {}
        for reference in chain(first_references, references):
            partner = _find(reference.id, generated, waiting)
            if partner is None and (taken := respelt.get(plain_id(reference.id))):
                raise _ambiguous(taken[1], [taken[0], reference.id], "reference")
            if partner and partner.id != reference.id:
                respelt[plain_id(reference.id)] = reference.id, partner.id
            yield reference, partner
        for (stored,) in waiting.execute("SELECT graph FROM graphs ORDER BY rowid"):
            yield None, Graph.model_validate_json(stored)
    for graph in generated:
        yield None, graph


def _find(graph_id: str, generated: Iterator[Graph], waiting: sqlite3.Connection) -> Graph | None:
    """Another spelling of the id, such as 007 for 7, counts only once it is clear that none is exact."""
    if graph := _take(graph_id, waiting):
        return graph
    for graph in generated:
        if graph.id == graph_id:
            return graph
        stored = graph.id, plain_id(graph.id), graph.model_dump_json(exclude_none=True)
        waiting.execute("INSERT INTO graphs VALUES (?, ?, ?)", stored)
    alike = [name for (name,) in waiting.execute("SELECT id FROM graphs WHERE plain_id = ?", (plain_id(graph_id),))]
    if len(alike) > 1:
        raise _ambiguous(graph_id, alike, "generated")
    return _take(alike[0], waiting) if alike else None


def _take(graph_id: str, waiting: sqlite3.Connection) -> Graph | None:
    if not (row := waiting.execute("SELECT graph FROM graphs WHERE id = ?", (graph_id,)).fetchone()):
        return None
    waiting.execute("DELETE FROM graphs WHERE id = ?", (graph_id,))
    return Graph.model_validate_json(row[0])


def _ambiguous(graph_id: str, alike: list[str], side: str) -> InputError:
    return InputError(
        f"the {side} graphs {alike[0]!r} and {alike[1]!r} could both be the partner of {graph_id!r}. "
        "Give them ids that differ by more than padding."
    )


# Scores over all pairs, gathered as the pairs go by.

_RATES = ("precision", "recall", "f1")


class MatchSummary(Record):
    """`scores` pools the facts of all pairs. `native` has the published method's own figures, under its names."""

    format: str = "sgeval-comparison/1"
    signature: str
    pairs: int
    scores: dict[str, Tally]
    causes: dict[str, int]
    native: dict[str, float] = {}
    warnings: list[str]


class Totals:
    def __init__(self) -> None:
        self.pairs = 0
        self.shared = 0
        self.notes = Notes()
        self._counts = {kind: Counter[str]() for kind in (*KINDS, "count", "overall", "edges")}
        self._causes = Counter[str]()
        self._rate_sums = dict.fromkeys(_RATES, 0.0)

    def add(self, match: Match, has_reference: bool, has_generated: bool) -> None:
        self.pairs += has_reference
        self.shared += has_reference and has_generated
        if not has_generated:
            self.notes.add("no generated graph, so its facts count as missed", match.id)
        if not has_reference:
            self.notes.add("no reference graph, so its facts count as invented", match.id)
        if match.optimal is False:
            self.notes.add("the search stopped at its budget, so a better alignment may exist", match.id)
        self._causes.update(fact.cause for fact in match.missing if fact.cause)
        tallies = dict(match.scores)
        # The published aggregate passes over an image that lacks either graph.
        if match.xtc and has_reference and has_generated:
            tallies["edges"] = match.xtc.edges
            for rate in _RATES:
                self._rate_sums[rate] += getattr(match.xtc.edges, rate)
        for kind, tally in tallies.items():
            counts = self._counts[kind]
            for name in ("reference", "generated", "matched", "supported"):
                counts[name] += getattr(tally, name)

    def comparison(self, signature: str) -> MatchSummary:
        native = {}
        if self._counts["edges"]:
            edges = as_published(self._tally("edges"))
            native = {"num_images": float(self.shared)}
            for rate in _RATES:
                native |= {f"mean_{rate}": self._rate_sums[rate] / self.shared, f"overall_{rate}": getattr(edges, rate)}
        return MatchSummary(
            signature=signature,
            pairs=self.pairs,
            scores={kind: self._tally(kind) for kind in (*KINDS, *["count"] * bool(self._counts["count"]), "overall")},
            causes=dict(self._causes.most_common()),
            native=native,
            warnings=self.notes.messages(),
        )

    def _tally(self, kind: str) -> Tally:
        counts = self._counts[kind]
        return Tally.of(counts["reference"], counts["generated"], counts["matched"], counts["supported"])


# Matching two graph files.

# Pairs whose texts are embedded together.
_BATCH = 128
_GUIDED = "guided graphs hold only what was looked for, and their checks are not read here. Score them with sgeval eval"


OnPair = Callable[[Sequence[Image | None], Sequence[Graph], Match], None]


@dataclass(frozen=True)
class GraphSource:
    """With `graphs`, the path is only a name for messages."""

    path: Path
    form: str | None = None
    graphs: Sequence[Graph] | None = None

    def read(self, warn: Callable[[str], None]) -> Iterator[Graph]:
        return iter_graphs(self.path, self.form, warn) if self.graphs is None else iter(self.graphs)


@dataclass(frozen=True)
class MatchJob:
    reference: GraphSource
    generated: GraphSource
    method: str
    lexicon: Lexicon
    embedder: CachedEmbedder | None
    on_pair: OnPair | None = None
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
                if self.on_pair:
                    self.on_pair(list(map(self._image, graphs, (self.reference, self.generated))), graphs, match)
                if wanted is not None:
                    yield match
        if not self.totals.pairs:
            raise InputError(f"{self.reference.path}: holds no graph. Check the file.")

    def write(self, output: Path | None, force: bool) -> Iterator[Match]:
        """As `matches`. The file takes its place once the last has been given."""
        inputs = {self.reference.path.resolve(), self.generated.path.resolve()}
        if output and inputs & {output.resolve(), output.resolve().parent}:
            raise InputError(f"{output}: is an input, or lies among the input graphs. Write the matches elsewhere.")
        with atomic_write(output, force) if output else nullcontext() as file:
            for match in self.matches():
                if file:
                    file.write(as_line(match))
                yield match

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

    def _image(self, graph: Graph, source: GraphSource) -> Image | None:
        path = image_path(graph, folder_of(source.path))
        try:
            return load_image(path) if path else None
        except ImageError:
            self.totals.notes.add("an image could not be read, so the overlay has a blank sheet in its place", graph.id)
            return None


def _empty_like(graph: Graph | None) -> Graph:
    assert graph is not None
    return Graph(id=graph.id, nodes=[])
