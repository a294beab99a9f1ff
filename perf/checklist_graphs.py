"""Scene graphs from the true phrases of VL-CheckList and BLA, for `sgeval audit facts`.

A false phrase differs from its true one in the predicate or the value, which shows where that stands. Phrases that
do not split cleanly are left out. The phrases have no boxes, so a photo gets one object of each name.
"""

import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

import click

from sgcore.graph import Edge, Graph, Node
from sgcore.io.json_files import write_records
from sgcore.lexicon import default_lexicon
from sgeval.audit.verifier import Pair, read_pairs

_ARTICLES = {"a", "an", "the"}
_PREPOSITIONS = {"on", "in", "of", "at", "with", "to", "by", "near", "behind", "under", "over", "has"}


def split(pair: Pair) -> tuple[list[str], list[str], list[str]]:
    """The words of the true phrase before the difference, within it, and after it."""
    true, false = ([word for word in text.lower().split() if word not in _ARTICLES] for text in pair[2:])
    start, end = (
        len(list(takewhile(lambda words: words[0] == words[1], zip(true[::step], false[::step], strict=False))))
        for step in (1, -1)
    )
    end = len(true) - end
    while end < len(true) and true[end] in _PREPOSITIONS:
        end += 1
    return true[:start], true[start:end], true[end:]


def graph_of(photo: str, pairs: list[Pair]) -> Graph:
    values, known = default_lexicon().values, dict[str, list[str]]()
    edges = {}

    def node(name: list[str], value: list[str]) -> str:
        if not value and name[1:] and values.is_listed(values.concept(name[0])):
            name, value = name[1:], name[:1]
        own = known.setdefault(" ".join(name), [])
        # A second colour is likely another object's.
        if value and not any(values.are_rivals(values.concept(" ".join(value)), values.concept(v)) for v in own):
            own += {" ".join(value)} - set(own)
        return " ".join(name)

    def is_name(name: list[str]) -> bool:
        return 0 < len(name) <= 2 and _PREPOSITIONS.isdisjoint(name)

    for pair in pairs:
        before, within, after = split(pair)
        if pair.group == "attribute" and len(within) == 1 and is_name(after):
            node(after, within)
        elif pair.group == "relation" and within and is_name(before) and is_name(after) and before != after:
            edges[node(before, []), node(after, []), " ".join(within)] = None
        elif pair.group == "bla" and (said := re.fullmatch(r"the (\w+) (\w+(?: at)?) the (?!\1$)(\w+)", pair.true)):
            edges[node([said[1]], []), node([said[3]], []), said[2]] = None
    return Graph(
        id=photo,
        image=f"{photo}.jpg",
        nodes=[Node(id=name, label=name, attributes=own) for name, own in known.items()],
        edges=[Edge(source=source, target=target, relation=predicate) for source, target, predicate in edges],
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default="perf-output/checklist.jsonl")
def main(data: Path, output: Path) -> None:
    photos = defaultdict(list)
    for pair in read_pairs(data):
        photos[pair.photo].append(pair)
    graphs = [graph_of(photo, pairs) for photo, pairs in photos.items()]
    write_records(output, [graph for graph in graphs if graph.nodes])


if __name__ == "__main__":
    main()
