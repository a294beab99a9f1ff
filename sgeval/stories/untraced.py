"""What can be recovered for a run that has no `traces.parquet`."""

from collections.abc import Mapping, Sequence
from typing import Any

from sgcore.graph import Graph
from sgcore.json_files import read_records
from sgcore.lexicon import default_lexicon
from sgcore.match import Match
from sgcore.run import RunFolder
from sgcore.traces import Keys, Trace
from sgeval.benchmarks.scenegraph.build import build_suite


def recover_traces(
    folder: RunFolder, rows: Sequence[Mapping[str, Any]], references: Mapping[str, Graph]
) -> dict[str, Trace]:
    """A fact's id comes from its nodes, so a suite built anew gives them wherever the id recurs."""
    graphs = [references[item] for item in dict.fromkeys(row["item"] for row in rows) if item in references]
    nodes = {fact.fact: (*fact.nodes,) for fact in build_suite(graphs, default_lexicon()).facts} if graphs else {}
    matches = {match.id: match.nodes for match in read_records(folder.matches, Match)} if graphs else {}
    traces = {}
    for row in rows:
        own, partners = nodes.get(row["fact"], ()), matches.get(row["item"], {})
        graph = row["item"] if row["item"] in references else f"{row['task']}/{row['item']}"
        traces[row["fact"]] = Trace(queries=_queries(row), graph=graph, nodes=own, partners=(*map(partners.get, own),))
    return traces


def _queries(row: Mapping[str, Any]) -> tuple[Keys, ...]:
    """Only those that can be told from the fact's own columns."""
    item, task, question = row["item"], row["task"], row["question"]
    part = row["statement"].removesuffix(f": {row['gold']}")
    return (
        {"item": item, "task": task, "question": question, "part": None},
        {"item": item, "task": task, "part": part},
        *({"item": item, "task": of, "task_type": task, "question": question} for of in ("UEG_direct", "UEG_rewrite")),
        {"item": item, "task": None, "task_type": task},
    )
