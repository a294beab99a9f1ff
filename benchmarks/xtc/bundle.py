"""A ground-truth bundle as a suite, with its own prompts and questions."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import AliasChoices, Field

from sgcore.errors import ImageError, InputError
from sgcore.graph import Graph
from sgcore.ids import digest_file
from sgcore.images import find_images, load_image
from sgcore.io.atomic import atomic_write
from sgcore.io.journal import read_journal
from sgcore.io.json_files import read_entries, write_json_lines
from sgcore.io.json_stream import read_members
from sgcore.io.paths import locate
from sgcore.records import Row, Words
from sgcore.responses import ModelAnswer
from sgcore.suite import Prompt, Suite, SuiteFact
from sgcore.wording import as_file_name, some_of
from sgeval.benchmarks.protocol import BenchmarkResult, BundleFormat
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, IMAGES
from sgeval.benchmarks.xtc import BENCHMARK
from sgeval.benchmarks.xtc.directory import QUESTIONS, UNDERSTANDING, by_image, image_key, is_bundle
from sgeval.benchmarks.xtc.graphs import read_described_graphs, reference_sources
from sgeval.benchmarks.xtc.native import native_of_table, native_table
from sgeval.benchmarks.xtc.questions import Questions, XtcQuestion, data_signature, read_questions

_PROMPTS = "6_prompt_generation/prompts.json"
# XTC-Bench rewrites these in reference answers only, so that a faithful drawing would be scored wrong.
_REWRITTEN = {"lying on": "on", "on back of": "behind"}


class _Prompt(Row):
    image: str = Field(validation_alias=AliasChoices("image_id", "file_name", "key"))
    text: Words = Field(validation_alias=AliasChoices("prompt", "caption", "text"))


def read_bundle(folder: Path) -> Suite:
    questions = read_questions(locate(folder, QUESTIONS))
    suite = as_suite(folder, questions)
    found = find_images([folder / "images"]) if (folder / "images").is_dir() else {}
    items = {graph.id for graph in suite.graphs}
    images = by_image(path for name, path in found.items() if image_key(name) in items)
    graphs = [
        graph.model_copy(update={"image": images[graph.id].relative_to(folder).as_posix()})
        if graph.id in images
        else graph
        for graph in suite.graphs
    ]
    return replace(
        suite,
        graphs=graphs,
        prompts=[prompt for prompt in _read_prompts(locate(folder, _PROMPTS)) if prompt.item in items],
        image_digests={item: digest_file(path) for item, path in images.items()},
        warnings=questions.warnings() + suite.warnings,
    )


def as_suite(folder: Path, questions: Questions) -> Suite:
    """Enough for scoring: no prompts and no images."""
    sources = reference_sources(folder)
    graphs = read_described_graphs(sources)
    nodes = {(item, node.id) for item, graph in graphs.items() for node in graph.nodes}
    for question in questions.facts:
        if absent := [node for node in question.nodes if (question.item, node) not in nodes]:
            raise InputError(
                f"{questions.path}, question {question.number}: is about segment {absent[0]} of image "
                f"{question.item}, which {sources[0]} lacks. Use the graphs that the questions were made from."
            )
    facts = [
        SuiteFact(
            item=question.item,
            fact=question.fact,
            kind=question.kind,
            statement=question.statement,
            nodes=list(question.nodes),
            key=question.key,
            gold=_accepted(question, graphs[question.item]),
            question=question.text,
            options=question.lettered_options,
        )
        for question in questions.facts
    ]
    described = {item for item, graph in graphs.items() if any(node.attributes for node in graph.nodes)}
    bare = sorted({question.item for question in questions.facts if question.key} - described)
    warning = (
        f"reference graphs lack the attributes that their questions ask for, so twins may be confused: {some_of(bare)}"
    )
    return Suite(list(graphs.values()), [], facts, benchmark=BENCHMARK, warnings=[warning] if bare else [])


def _accepted(question: XtcQuestion, graph: Graph) -> list[str]:
    """The reference answer, taken apart into the values that it lists."""
    if question.kind == "relation":
        stated = list(
            dict.fromkeys([question.gold_text] if question.options else []) | dict.fromkeys(question.predicates)
        )
        related = [edge.relation for edge in graph.edges if (edge.source, edge.target) == question.nodes]
        return (stated or [question.gold]) + [raw for raw in related if _REWRITTEN.get(raw) in stated]
    node = next(node for node in graph.nodes if node.id == question.nodes[0])
    values = node.attributes.get(question.key or "", [])
    return values if values and all(value.lower() in question.gold.lower() for value in values) else [question.gold]


def _read_prompts(path: Path) -> list[Prompt]:
    """A list, or an object keyed by image id."""
    prompts = []
    for place, entry in read_entries(path):
        is_keyed = isinstance(entry, dict) and entry.keys().isdisjoint(("image_id", "file_name"))
        for key, fields in entry.items() if is_keyed else [(None, entry)]:
            fields = {"prompt": fields} if isinstance(fields, str) else fields
            if isinstance(fields, dict):
                fields = {name: value for name, value in {"key": key, **fields}.items() if value not in (None, "")}
            prompt = _Prompt.parse(fields, f"{place}, image {key}" if key else place)
            prompts.append(Prompt(item=image_key(prompt.image), prompt=prompt.text))
    return prompts


def _signature(suite: Suite) -> dict[str, str]:
    """Its data are named as `sgeval score xtc` names them."""
    return {"data": data_signature([[fact.fact for fact in suite.facts]]), "suite": suite.digest[:12]}


def _add_native(result: BenchmarkResult) -> None:
    result.native = native_of_table(result.table)
    result.tables = [native_table(result.native)]


def _export(bundle: Path, outputs: Path, model: str) -> None:
    """As the authors' pipeline has them after drawing and answering. Its ids count the counting questions too."""
    folder, name = outputs / BENCHMARK, as_file_name(model)
    images = find_images([outputs / IMAGES]) if (outputs / IMAGES).is_dir() else {}
    targets = {folder / "7_images" / name / f"{item}.jpg": path for item, path in images.items()}
    merged = folder / UNDERSTANDING / name / f"merged_{name}.jsonl"
    # What an earlier run into this folder exported would be scored with the rest.
    for stale in {*folder.glob("7_images/*/*.jpg"), *folder.glob(f"{UNDERSTANDING}/*/merged_*.jsonl")} - targets.keys():
        stale.unlink()
    for target, path in targets.items():
        if not target.exists() or target.stat().st_mtime < path.stat().st_mtime:
            with suppress(ImageError), atomic_write(target) as file:
                load_image(path).save(file, "JPEG", quality=95, subsampling=0)
    answers = {a.fact: a.answer for a in read_journal(outputs / ANSWERS, ModelAnswer) if not a.error}
    if not answers or not is_bundle(bundle):
        return
    asked = {question.number: question for question in read_questions(locate(bundle, QUESTIONS)).facts}
    entries = (entry for _, entry in read_members(locate(bundle, QUESTIONS), "questions"))
    rows = (
        {name: entry[name] for name in _INDEXED if name in entry}
        | {"qid": number, "attribute": question.key or ""}
        | {"question_id": number, "gt_answer": question.gold, "model_answer": answers[question.fact] or ""}
        for position, entry in enumerate(entries)
        if (question := asked.get(number := entry.get("question_id", position))) and question.fact in answers
    )
    write_json_lines(merged, rows)


_INDEXED = ("image_file", "question", "question_type", "template_index")
_INSTRUCTIONS = "Name the relations that apply.", "Use three words at most."
BUNDLE = BundleFormat(is_bundle, read_bundle, _INSTRUCTIONS, _signature, _add_native, _export)
