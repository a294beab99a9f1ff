"""The suite: what a model is asked to draw and to answer, and its folder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import image_reference, read_graphs
from sgcore.ids import digest_json
from sgcore.io.atomic import written_together
from sgcore.io.json_files import read_record, read_records, write_record, write_records
from sgcore.io.paths import locate
from sgcore.protocols import Kind, ModelQuery
from sgcore.records import Record, Text, Words

Unasked = Literal["ambiguous", "gives_answer_away"]
OWN_BENCHMARK = "scenegraph"


class Prompt(Record):
    format: str = "sgeval-prompt/1"
    item: Text
    prompt: Words


class SuiteFact(Record):
    """`gold` lists the accepted answers. A fact with no `question` is still drawn and scored for generation."""

    format: str = "sgeval-question/1"
    item: Text
    fact: Text
    kind: Kind
    statement: Words
    nodes: Annotated[list[Text], Field(min_length=1, max_length=2)]
    key: Text | None = None
    gold: Annotated[list[Text], Field(min_length=1)]
    question: Text | None = None
    options: dict[Text, Text] = {}
    unasked: Unasked | None = None


class SuiteRecord(Record):
    format: str = "sgeval-suite/1"
    benchmark: Text = OWN_BENCHMARK
    items: NonNegativeInt
    facts: NonNegativeInt
    questions: NonNegativeInt
    unasked: dict[str, NonNegativeInt]
    images: dict[str, str] = {}


def scene_of(name: str, items: Collection[str]) -> str:
    """The second drawing of item 7 is `7~2`."""
    return name if name in items else name.rpartition("~")[0]


@dataclass(frozen=True)
class Suite:
    """One that was cut down or multiplied names its `source`; `scenes` maps each further sample to its item."""

    graphs: list[Graph]
    prompts: list[Prompt]
    facts: list[SuiteFact]
    image_digests: dict[str, str] = field(default_factory=dict)
    benchmark: str = OWN_BENCHMARK
    warnings: list[str] = field(default_factory=list)
    source: "Suite | None" = None
    samples: int = 1
    scenes: dict[str, str] = field(default_factory=dict)

    @property
    def whole(self) -> "Suite":
        return self.source or self

    def only(self, items: Collection[str]) -> "Suite":
        return replace(
            self,
            graphs=[graph for graph in self.graphs if graph.id in items],
            prompts=[prompt for prompt in self.prompts if prompt.item in items],
            facts=[fact for fact in self.facts if fact.item in items],
            source=self.whole,
        )

    def with_samples(self, samples: int) -> "Suite":
        """Each further drawing of a prompt is an item of its own, with facts of its own."""
        marks = ["", *(f"~{number}" for number in range(2, samples + 1))]
        scenes = {graph.id + mark: graph.id for graph in self.graphs for mark in marks[1:]}
        if taken := scenes.keys() & {graph.id for graph in self.whole.graphs}:
            raise InputError(f"item {min(taken)!r} has the name of another item's sample. Give it an id without ~.")
        return replace(
            self,
            graphs=[graph.model_copy(update={"id": graph.id + mark}) for graph in self.graphs for mark in marks],
            prompts=[p.model_copy(update={"item": p.item + mark}) for p in self.prompts for mark in marks],
            facts=[f.model_copy(update={"item": f.item + m, "fact": f.fact + m}) for f in self.facts for m in marks],
            source=self.whole,
            samples=samples,
            scenes=scenes,
        )

    @property
    def record(self) -> SuiteRecord:
        reasons = [fact.unasked for fact in self.facts if fact.unasked]
        return SuiteRecord(
            benchmark=self.benchmark,
            items=len(self.graphs),
            facts=len(self.facts),
            questions=sum(fact.question is not None for fact in self.facts),
            unasked={reason: reasons.count(reason) for reason in sorted(set(reasons))},
            images=self.image_digests,
        )

    @property
    def digest(self) -> str:
        """Of the content, so that a suite keeps its digest when it is moved and loses it when a word is edited."""
        records = [*self.graphs, *self.prompts, *self.facts]
        return digest_json([self.image_digests, *(r.model_dump(mode="json", exclude_defaults=True) for r in records)])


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
        read_graphs(locate(folder, "graphs.jsonl")),
        read_records(locate(folder, "prompts.jsonl"), Prompt),
        read_records(locate(folder, "questions.jsonl"), SuiteFact),
        record.images,
        record.benchmark,
    )
    facts = {fact.fact for fact in suite.facts}
    if (len(suite.graphs), len(suite.facts), len(facts)) != (record.items, record.facts, record.facts):
        raise InputError(
            f"{folder}: suite.json counts {record.items} graphs and {record.facts} facts, but the files hold "
            f"{len(suite.graphs)} and {len(suite.facts)} ({len(facts)} distinct). Build the suite again."
        )
    nodes = {(graph.id, node.id) for graph in suite.graphs for node in graph.nodes}
    for fact in suite.facts:
        if any((fact.item, node) not in nodes for node in fact.nodes):
            raise InputError(
                f"{folder / 'questions.jsonl'}: fact {fact.fact} names a node that graph {fact.item!r} lacks. "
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
