"""The generation prompt: every fact of a scene, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sgeval.benchmarks.scenegraph import english
from sgeval.benchmarks.scenegraph.statements import Statement
from sgeval.matching.scene import Scene


class Narrator:
    def __init__(self, scene: Scene) -> None:
        self._nouns = [english.noun(item) for item in scene.objects]
        self._counts = Counter(self._nouns)
        seen: Counter[str] = Counter()
        self._names = []
        for noun in self._nouns:
            seen[noun] += 1
            self._names.append(f"{english.ordinal(seen[noun])} {noun}" if self._counts[noun] > 1 else noun)

    def sentence(self, statement: Statement) -> str:
        """One fact alone."""
        noun, name = self._nouns[statement.subject], self._names[statement.subject]
        if statement.kind == "object":
            return f"There {english.agreeing('is', noun)} {english.indefinite(noun) if name == noun else f'a {name}'}."
        return f"The {name} {self._clause(statement)}."

    def prompt(self, statements: Sequence[Statement]) -> str:
        clauses: dict[int, list[str]] = defaultdict(list)
        for statement in statements:
            if statement.kind != "object":
                clauses[statement.subject].append(self._clause(statement))
        objects = english.listed([english.counted(noun, count) for noun, count in self._counts.items()])
        details = [f"The {self._names[subject]} {english.listed(clauses[subject])}." for subject in sorted(clauses)]
        return " ".join([f"An image of {objects}.", *details])

    def _clause(self, statement: Statement) -> str:
        if statement.target is None:
            clause = english.attribute_clause(statement)
        else:
            target = "itself" if statement.target == statement.subject else f"the {self._names[statement.target]}"
            clause = f"{english.relation_verb(statement)} {target}"
        return english.agreeing(clause, self._nouns[statement.subject])
