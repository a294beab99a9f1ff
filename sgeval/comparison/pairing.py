"""Two streams of graphs, paired by id."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice

from sgcore.graph import Graph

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
        waiting.execute("CREATE TABLE graphs (id TEXT PRIMARY KEY, graph TEXT)")
        for reference in chain(first_references, references):
            yield reference, _find(reference.id, generated, waiting)
        for (stored,) in waiting.execute("SELECT graph FROM graphs ORDER BY rowid"):
            yield None, Graph.model_validate_json(stored)
    for graph in generated:
        yield None, graph


def _find(graph_id: str, generated: Iterator[Graph], waiting: sqlite3.Connection) -> Graph | None:
    if row := waiting.execute("SELECT graph FROM graphs WHERE id = ?", (graph_id,)).fetchone():
        waiting.execute("DELETE FROM graphs WHERE id = ?", (graph_id,))
        return Graph.model_validate_json(row[0])
    for graph in generated:
        if graph.id == graph_id:
            return graph
        waiting.execute("INSERT INTO graphs VALUES (?, ?)", (graph.id, graph.model_dump_json(exclude_none=True)))
    return None
