"""From reference graphs to a suite."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from string import ascii_uppercase
from typing import Any

from sgcore.graph import Graph
from sgcore.ids import fact_id
from sgcore.lexicon import Lexicon
from sgcore.lexicon.vocabulary import plain_name
from sgcore.packed import Packed
from sgcore.suite import Prompt, QuestionForm, Suite, SuiteFact, Unasked
from sgeval.benchmarks.scenegraph.prompts import PromptBuilder, count_sentence
from sgeval.benchmarks.scenegraph.questions import Question, QuestionBuilder, count_question
from sgeval.benchmarks.scenegraph.references import graph_of, most_salient, with_stated_counts
from sgeval.benchmarks.scenegraph.sentences import Sentences
from sgeval.benchmarks.scenegraph.statements import Statement, gold_of, id_of, list_statements
from sgeval.benchmarks.scenegraph.things import things_of
from sgeval.matching.scene import Scene, read_scene

LETTER_INSTRUCTION = "Answer with the letter of the right option."
_MOST_OPTIONS = 4


@dataclass(frozen=True)
class BuildOptions:
    """The `seed` chooses and orders wrong answers. No prompt depends on it, or on the form of the questions."""

    questions: QuestionForm = "open"
    max_facts: int | None = None
    seed: int = 0


def facts_of(graph: Graph, lexicon: Lexicon) -> list[SuiteFact]:
    """All of a graph's facts, with no questions."""
    scene = read_scene(graph, lexicon)
    statements = list_statements(scene, lexicon)
    sentences = Sentences(scene, statements, things_of(lexicon))
    facts = [SuiteFact(**_fields(statement, scene, graph, sentences)) for statement in statements]
    return facts + [SuiteFact(**_count_fields(graph, *count)) for count in (graph.counts or {}).items()]


def _count_fields(graph: Graph, label: str, number: int) -> dict[str, Any]:
    statement, name = count_sentence(plain_name(label), number), fact_id(graph.id, "count", label, str(number))
    return {
        "item": graph.id,
        "fact": name,
        "kind": "count",
        "statement": statement,
        "nodes": [],
        "key": label,
        "gold": [str(number)],
    }


def _fields(statement: Statement, scene: Scene, graph: Graph, sentences: Sentences) -> dict[str, Any]:
    return {
        "item": graph.id,
        "fact": id_of(statement, scene, graph),
        "kind": statement.kind,
        "statement": sentences.of(statement),
        "nodes": sentences.nodes(statement),
        "key": statement.key,
        "gold": gold_of(statement, scene),
    }


def build_suite(
    graphs: Sequence[Graph],
    lexicon: Lexicon,
    options: BuildOptions | None = None,
    unsure: Mapping[str, Graph] | None = None,
) -> Suite:
    """Every graph must have a fact. `unsure` has the objects that an item's image may hold besides."""
    options, things = options or BuildOptions(), things_of(lexicon)
    asker, kept, prompts, facts, left_out = _Asker(options, lexicon), [], [], Packed[SuiteFact](), 0
    for graph in map(with_stated_counts, graphs):
        scene = read_scene(graph, lexicon)
        every, counts = list_statements(scene, lexicon), graph.counts or {}
        statements = most_salient(
            scene, every, max(options.max_facts - len(counts), 1) if options.max_facts else len(every), things
        )
        left_out += len(every) - len(statements)
        kept.append(graph if len(statements) == len(every) else graph_of(graph, scene, statements))
        prompts.append(
            Prompt(item=graph.id, prompt=graph.prompt or PromptBuilder(scene, statements, things, counts).prompt())
        )
        others = read_scene(unsure[graph.id], lexicon).objects if unsure and graph.id in unsure else ()
        builder, sentences = QuestionBuilder(scene, statements, others, things), Sentences(scene, statements, things)
        asked = set[object]()
        for statement in statements:
            fields = _fields(statement, scene, graph, sentences)
            random = Random(repr((options.seed, graph.id, fields["nodes"], statement.concepts)))
            fields |= asker.ask(builder, statement, random, sentences, asked)
            facts.extend([SuiteFact(format=SuiteFact.newest_format, **fields)])
        for label, number in counts.items():
            random = Random(repr((options.seed, graph.id, label)))
            fields = _count_fields(graph, label, number) | asker.ask_count(
                count_question(plain_name(label), number, random), random
            )
            facts.extend([SuiteFact(format=SuiteFact.newest_format, **fields)])
    return Suite(kept, prompts, facts, left_out=left_out)


class _Asker:
    """Gives each fact its best question in the wanted form, and keeps answers balanced over the whole suite."""

    def __init__(self, options: BuildOptions, lexicon: Lexicon) -> None:
        self._options, self._lexicon = options, lexicon
        self._answers, self._places = Counter[str](), Counter[tuple[bool, int, int]]()

    def ask(
        self, builder: QuestionBuilder, statement: Statement, random: Random, sentences: Sentences, asked: set[object]
    ) -> dict[str, Any]:
        form = self._options.questions
        prefers_letters = self._prefers_letters(random)
        reason: Unasked = "ambiguous"
        for question in builder.ask(statement, random):
            if not isinstance(question, Question):
                reason = question
            elif form == "choice" and not question.wrong:
                reason = "no_wrong_option"
            # Two facts never share a question: one answer would be counted twice.
            elif (identity := (question.stem, None if question.open else question.right)) not in asked:
                asked.update(
                    [
                        identity,
                        *([(question.opposite[0].stem, question.opposite[0].right)] if question.opposite else []),
                    ]
                )
                question, turned = self._balanced(question, statement, sentences)
                return turned | self._worded(question, prefers_letters and bool(question.wrong), random)
        return {"unasked": reason}

    def ask_count(self, question: Question, random: Random) -> dict[str, Any]:
        return self._worded(question, self._prefers_letters(random), random)

    def _prefers_letters(self, random: Random) -> bool:
        return self._options.questions == "choice" or (self._options.questions == "mixed" and random.random() < 0.5)

    def _balanced(
        self, question: Question, statement: Statement, sentences: Sentences
    ) -> tuple[Question, dict[str, Any]]:
        """Data sets tell "left of" more often than "right of", so some facts are told from their other end."""
        fields = {}
        if question.opposite and self._answers[question.right] > self._answers[question.opposite[0].right]:
            question, predicate = question.opposite
            concept = self._lexicon.predicates.concept(predicate)
            turned = replace(
                statement,
                subject=statement.about[1],
                target=statement.subject,
                values=(predicate,),
                concepts=(concept,),
            )
            fields = {"statement": sentences.of(turned), "nodes": sentences.nodes(turned), "gold": [predicate]}
        self._answers[question.right] += 1
        return question, fields

    def _worded(self, question: Question, in_letters: bool, random: Random) -> dict[str, Any]:
        fields = {"needs_reference": question.needs_reference or any(name.needs_reference for name in question.names)}
        if question.open and not in_letters:
            return fields | {"question": question.open, "accepted": list(question.accepted)}
        texts = list(question.wrong[: _MOST_OPTIONS - 1 if in_letters else question.named])
        size = len(texts) + 1
        place = min(random.sample(range(size), size), key=lambda place: self._places[in_letters, size, place])
        self._places[in_letters, size, place] += 1
        texts.insert(place, question.right)
        options = dict(zip(ascii_uppercase, texts, strict=False))
        if in_letters:
            text = "\n".join(
                [question.stem, *(f"{letter}. {each}" for letter, each in options.items()), LETTER_INSTRUCTION]
            )
        else:
            assert question.either
            text = question.either(texts)
        accepted = list(dict.fromkeys([question.right, *question.accepted]))
        return fields | {"question": text, "options": options, "in_words": not in_letters, "accepted": accepted}
