"""The parser of prompts, against graphs that people wrote for the same texts."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import words
from sgeval.audit.findings import Findings, Sample, sign, warn_of_few
from sgeval.benchmarks.prompt_sets.reading import holds_prompts, read_prompt_set
from sgeval.matching.scene import read_scene
from sgeval.metrics.estimates import estimate_mean
from sgeval.pipeline.parse import Parser

TITLES = {
    "f1": "Tuple F1",
    "f1_without_objects": "  of attributes and relations alone",
    "precision": "Precision",
    "recall": "Recall",
    "exact": "Texts with every tuple right",
    "f1_every_word": "Control: tuple F1 if every word were an object",
}
Tuples = set[tuple[Hashable, ...]]


def tuples_of(graph: Graph, lexicon: Lexicon) -> Tuples:
    """As SPICE has them: each object, attribute and relation, by name. Synonyms and inverses are one tuple."""
    scene = read_scene(graph, lexicon)
    found: Tuples = {(item.concept,) for item in scene.objects}
    found |= {(item.concept, attribute.concept) for item in scene.objects for attribute in item.attributes}
    found |= {
        (lexicon.labels.concept(label), (str(number),)) for label, number in (graph.counts or {}).items() if number != 1
    }
    for relation in scene.relations:
        ends, (concept, is_backwards) = [scene.objects[end].concept for end in relation[:2]], relation.link
        found.add(
            (concept, *(sorted(ends) if lexicon.predicates.is_symmetric(concept) else ends[:: 1 - 2 * is_backwards]))
        )
    return found


def _f1(found: Tuples, wanted: Tuples) -> float:
    return 2 * len(found & wanted) / (len(found) + len(wanted)) if found or wanted else 1


def text_of(graph: Graph) -> str:
    return graph.prompt or str((graph.model_extra or {}).get("caption") or "")


def read_labelled(data: Path, lexicon: Lexicon) -> list[Graph]:
    data = data / "test.csv" if (data / "test.csv").is_file() else data
    if not holds_prompts(data):
        return read_graphs(data)
    entries = read_prompt_set(data).entries
    return [e.description.as_graph(e.id, e.prompt, lexicon) for e in entries if e.description]


def audit_parser(graphs: Sequence[Graph], parser: Parser, sample: Sample, lexicon: Lexicon) -> Findings:
    """Each figure is a mean over texts. One that the parser fails on scores 0."""
    labelled = {graph.id: graph for graph in graphs if text_of(graph)}
    if not labelled:
        raise InputError(
            "no graph has its text. Pass FACTUAL's test.csv, a prompt set with annotations, or graphs with a prompt."
        )
    texts = {item: text_of(labelled[item]) for item in sample.choose(labelled)}
    parsed, failures = parser.graphs(texts)
    by_id, rows, sizes = {graph.id: tuples_of(graph, lexicon) for graph in parsed}, [], Counter[str]()
    for item, text in texts.items():
        found, wanted = by_id.get(item, set()), tuples_of(labelled[item], lexicon)
        every_word: Tuples = {(lexicon.labels.concept(word),) for word in re.findall(r"\w+", " ".join(words(text)))}
        longer = ({each for each in side if each[1:]} for side in (found, wanted))
        right = len(found & wanted)
        shares = right / (len(found) or 1), right / (len(wanted) or 1)
        rows.append((_f1(found, wanted), _f1(*longer), *shares, found == wanted, _f1(every_word, wanted)))
        sizes["tuples"] += len(wanted)
    return Findings(
        audit="parser",
        signature=sign(texts, {"parser": parser.signature, "lexicon": lexicon.digest[:12]}),
        counts={"texts": len(texts), **sizes},
        metrics={name: estimate_mean(column) for name, column in zip(TITLES, np.array(rows, float).T, strict=True)},
        warnings=warn_of_few(len(texts), "text"),
        failures=failures,
    )
