"""The default method: the alignment that preserves the most reference facts."""

from collections.abc import Sequence

from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.match import Match
from sgcore.protocols import Embedder
from sgeval.matching.boxes import ABOVE, LEFT_OF, is_about, with_sides
from sgeval.matching.canonical import canonical_order
from sgeval.matching.grading import Grader, could_help, near_labels, open_pairs
from sgeval.matching.outcomes import report_match, with_counts
from sgeval.matching.problem import Gains, box_gains
from sgeval.matching.scene import read_scene, without_repeats
from sgeval.matching.search.solver import REVISION, solve


class RefinedMatcher:
    """Without an embedder, labels match through the lexicon alone."""

    name = f"refined-{REVISION}"

    def __init__(self, lexicon: Lexicon, embedder: Embedder | None = None) -> None:
        self._grader = Grader(lexicon)
        self._gains = Gains(self._grader)
        self._embedder = embedder

    def match(self, reference: Graph, generated: Graph) -> Match:
        return self.match_all([(reference, generated)])[0]

    def match_all(self, pairs: Sequence[tuple[Graph, Graph]]) -> list[Match]:
        """The lexicon goes first. Labels are embedded, all together, only for the pairs that this could improve."""
        lexicon = self._grader.lexicon
        matches = [self._align(*pair) for pair in pairs]
        if self._embedder is None:
            return matches
        doubts = {
            n: open_pairs(*pair, lexicon) for n, pair in enumerate(pairs) if could_help(matches[n], *pair, lexicon)
        }
        near = near_labels({pair for found in doubts.values() for pair in found}, self._embedder)
        for index, found in doubts.items():
            self._grader.near_labels = found & near
            if self._grader.near_labels:
                matches[index] = self._align(*pairs[index])
        self._grader.near_labels = ()
        return matches

    def _align(self, reference: Graph, generated: Graph) -> Match:
        lexicon = self._grader.lexicon
        stated = without_repeats(generated, reference, lexicon)
        placed = with_sides(stated, reference, lexicon)
        wanted, drawn = read_scene(reference, lexicon), read_scene(placed, lexicon)
        rows, columns = canonical_order(wanted), canonical_order(drawn)
        ordered = wanted.reordered(rows), drawn.reordered(columns)
        assignment, proven = solve(self._gains.pose(*ordered), box_gains(*ordered))
        partner = {row: columns[column] for row, column in zip(rows, assignment.tolist(), strict=True) if column >= 0}
        if placed is not stated:
            # What the boxes show of other pairs is nothing that the graph invented.
            ids = {wanted.objects[row].node.id: drawn.objects[column].node.id for row, column in partner.items()}
            asked = {
                (side, frozenset((ids.get(edge.source), ids.get(edge.target))))
                for edge in reference.edges
                for side in (LEFT_OF, ABOVE)
                if is_about(side, edge.relation, lexicon)
            }
            read = [
                e for e in placed.edges[len(stated.edges) :] if (e.relation, frozenset((e.source, e.target))) in asked
            ]
            drawn = read_scene(stated.model_copy(update={"edges": [*stated.edges, *read]}), lexicon)
        match = report_match(reference.id, wanted, drawn, partner, self._grader, optimal=proven)
        return with_counts(match, reference, stated, lexicon)
