"""The suite: what a model is asked to draw and to answer, and its folder."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import image_reference, iter_graphs
from sgcore.ids import digest_each
from sgcore.io.atomic import written_together
from sgcore.io.json_files import iter_records, read_record, read_records, write_record, write_records
from sgcore.io.paths import locate
from sgcore.packed import Packed
from sgcore.protocols import FactKind, ModelQuery
from sgcore.records import Record, Text, Words

Unasked = Literal["ambiguous", "gives_answer_away", "obvious", "too_small", "no_wrong_option", "needs_reference_image"]
QuestionForm = Literal["open", "choice", "mixed"]
OWN_BENCHMARK = "scenegraph"


class Prompt(Record):
    format: str = "sgeval-prompt/1"
    item: Text
    prompt: Words


class SuiteFact(Record):
    """`gold` lists the fact's values. A fact with no `question` is still drawn and scored for generation.

    `accepted` are right answers too. `options` are lettered in the question, unless it names them `in_words`.
    A question `needs_reference` if it goes by the layout of the reference image.
    """

    newest_format: ClassVar = "sgeval-question/2"

    format: str = "sgeval-question/1"
    item: Text
    fact: Text
    kind: FactKind
    statement: Words
    nodes: Annotated[list[Text], Field(max_length=2)]
    key: Text | None = None
    gold: Annotated[list[Text], Field(min_length=1)]
    question: Text | None = None
    options: dict[Text, Text] = {}
    unasked: Unasked | None = None
    accepted: list[Text] = []
    in_words: bool = False
    needs_reference: bool = False

    @model_validator(mode="after")
    def _check_subject(self) -> Self:
        if not (self.key if self.kind == "count" else self.nodes):
            raise ValueError("a count needs its label as `key`, and any other fact its `nodes`. Build the suite again")
        return self

    def subject(self, labels: Mapping[str, str]) -> str:
        """The label of what the fact is about. A count is of a label, its `key`, and of no node."""
        return labels[self.nodes[0]] if self.nodes else self.key or ""

    @property
    def is_lettered(self) -> bool:
        return bool(self.options) and not self.in_words

    @property
    def chance(self) -> float | None:
        """The score of guessing among the options."""
        right = [text for text in self.options.values() if text in (*self.gold, *self.accepted)]
        return len(right) / len(self.options) if self.options else None


class SuiteRecord(Record):
    newest_format: ClassVar = "sgeval-suite/2"

    format: str = "sgeval-suite/1"
    benchmark: Text = OWN_BENCHMARK
    items: NonNegativeInt
    facts: NonNegativeInt
    questions: NonNegativeInt
    unasked: dict[str, NonNegativeInt]
    images: dict[str, str] = {}
    left_out: NonNegativeInt = 0
    rewritten_by: str | None = None
    parsed_by: str | None = None


def scene_of(name: str, items: Collection[str]) -> str:
    """The second drawing of item 7 is `7~2`."""
    return name if name in items else name.rpartition("~")[0]


@dataclass(frozen=True)
class Suite:
    """One that was cut down or multiplied names its `source`; `scenes` maps each further sample to its item."""

    graphs: Sequence[Graph]
    prompts: Sequence[Prompt]
    facts: Sequence[SuiteFact]
    image_digests: dict[str, str] = field(default_factory=dict)
    benchmark: str = OWN_BENCHMARK
    warnings: list[str] = field(default_factory=list)
    source: "Suite | None" = None
    samples: int = 1
    scenes: dict[str, str] = field(default_factory=dict)
    left_out: int = 0
    rewritten_by: str | None = None
    parsed_by: str | None = None

    @property
    def whole(self) -> "Suite":
        return self.source or self

    @cached_property
    def items(self) -> list[str]:
        return [graph.id for graph in self.graphs]

    @cached_property
    def _positions(self) -> dict[str, Sequence[int]]:
        positions = defaultdict[str, "array[int]"](lambda: array("L"))
        for position, fact in enumerate(self.facts):
            positions[fact.item].append(position)
        return dict(positions)

    def by_scene(self) -> Iterator[tuple[Graph, list[SuiteFact]]]:
        for graph in self.graphs:
            yield graph, [self.facts[position] for position in self._positions.get(graph.id, ())]

    def only(self, items: Collection[str]) -> "Suite":
        return replace(
            self,
            graphs=Packed(graph for graph in self.graphs if graph.id in items),
            prompts=Packed(prompt for prompt in self.prompts if prompt.item in items),
            facts=Packed(fact for fact in self.facts if fact.item in items),
            source=self.whole,
        )

    def with_samples(self, samples: int) -> "Suite":
        """Each further image of a prompt is an item of its own, with facts of its own."""
        if samples == 1:
            return self
        ends = ["", *(f"~{number}" for number in range(2, samples + 1))]
        scenes = {item + end: item for item in self.items for end in ends[1:]}
        if taken := scenes.keys() & self.whole.items:
            raise InputError(f"item {min(taken)!r} has the name of another item's sample. Give it an id without ~.")
        return replace(
            self,
            graphs=Packed(graph.model_copy(update={"id": graph.id + end}) for graph in self.graphs for end in ends),
            prompts=Packed(p.model_copy(update={"item": p.item + end}) for p in self.prompts for end in ends),
            facts=Packed(
                fact.model_copy(update={"item": fact.item + end, "fact": fact.fact + end})
                for fact in self.facts
                for end in ends
            ),
            source=self.whole,
            samples=samples,
            scenes=scenes,
        )

    def about_generated(self) -> "Suite":
        """Without the questions that only the reference image can answer."""
        unasked: dict[str, object] = {"question": None, "options": {}, "unasked": "needs_reference_image"}
        facts = Packed(fact.model_copy(update=unasked) if fact.needs_reference else fact for fact in self.facts)
        return replace(self, facts=facts, source=self.whole)

    @cached_property
    def record(self) -> SuiteRecord:
        reasons = Counter(fact.unasked for fact in self.facts if fact.unasked)
        is_new = any(fact.format == SuiteFact.newest_format for fact in self.facts[:1])
        return SuiteRecord(
            format=SuiteRecord.newest_format if is_new else "sgeval-suite/1",
            benchmark=self.benchmark,
            items=len(self.graphs),
            facts=len(self.facts),
            questions=sum(fact.question is not None for fact in self.facts),
            unasked=dict(sorted(reasons.items())),
            images=self.image_digests,
            left_out=self.left_out,
            rewritten_by=self.rewritten_by,
            parsed_by=self.parsed_by,
        )

    @cached_property
    def digest(self) -> str:
        """Of the content, so that a suite keeps its digest when it is moved and loses it when a word is edited."""
        records: Iterator[Record] = chain(self.graphs, self.prompts, self.facts)
        contents = (record.model_dump(mode="json", exclude_defaults=True) for record in records)
        return digest_each(chain([self.image_digests], contents))


def write_suite(folder: Path, suite: Suite) -> None:
    write_records(folder / "graphs.jsonl", suite.graphs)
    write_records(folder / "prompts.jsonl", suite.prompts)
    write_records(folder / "questions.jsonl", suite.facts)
    write_record(folder / "suite.json", suite.record)


def read_suite(folder: Path) -> Suite:
    if not locate(folder, "suite.json").is_file():
        raise InputError(
            f"{folder}: no suite.json here. Pass the folder that sgeval build wrote, or an XTC-Bench bundle."
        )
    record = read_record(locate(folder, "suite.json"), SuiteRecord)
    suite = Suite(
        Packed(iter_graphs(locate(folder, "graphs.jsonl"))),
        Packed(iter_records(locate(folder, "prompts.jsonl"), Prompt)),
        Packed(iter_records(locate(folder, "questions.jsonl"), SuiteFact)),
        record.images,
        record.benchmark,
        left_out=record.left_out,
        rewritten_by=record.rewritten_by,
        parsed_by=record.parsed_by,
    )
    nodes = {graph.id: {node.id for node in graph.nodes} for graph in suite.graphs}
    distinct, stray = set[str](), None
    for fact in suite.facts:
        distinct.add(fact.fact)
        if stray is None and not nodes.get(fact.item, set()).issuperset(fact.nodes):
            stray = fact
    if (len(suite.graphs), len(suite.facts), len(distinct)) != (record.items, record.facts, record.facts):
        raise InputError(
            f"{folder}: suite.json counts {record.items} graphs and {record.facts} facts, but the files hold "
            f"{len(suite.graphs)} and {len(suite.facts)} ({len(distinct)} distinct). Build the suite again."
        )
    if stray:
        raise InputError(
            f"{folder / 'questions.jsonl'}: fact {stray.fact} names a node that graph {stray.item!r} lacks. "
            "Build the suite again."
        )
    return suite


# The suite of extra queries that `sgeval score` writes for the model under test.

QUERIES = "queries.jsonl"


class StoredQuery(Record):
    """`question` is the whole prompt. `images` are paths from the suite's folder."""

    format: str = "sgeval-query/1"
    fact: Text
    item: Text
    question: Text
    images: list[str] = []
    wants: Literal["text", "image"] = "text"


class QuerySuiteRecord(Record):
    format: str = "sgeval-query-suite/1"
    benchmark: Text
    model: Text
    queries: NonNegativeInt


def is_query_suite(folder: Path) -> bool:
    return (folder / QUERIES).is_file()


@written_together()
def write_query_suite(folder: Path, benchmark: str, model: str, queries: Sequence[ModelQuery]) -> None:
    stored = (
        StoredQuery(
            fact=query.fact,
            item=query.item,
            question=query.prompt,
            images=[image_reference(image, folder) for image in query.images],
            wants=query.wants,
        )
        for query in queries
    )
    write_records(folder / QUERIES, stored)
    write_record(folder / "suite.json", QuerySuiteRecord(benchmark=benchmark, model=model, queries=len(queries)))


def read_query_suite(folder: Path) -> list[StoredQuery]:
    if (folder / "suite.json").is_file():
        read_record(folder / "suite.json", QuerySuiteRecord)  # refuses a newer format
    return read_records(folder / QUERIES, StoredQuery)
