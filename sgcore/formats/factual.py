"""FACTUAL's tables, with a graph a row as tuples: `( shirt , is , pink ) , ( woman , wear , shirt )`."""

import re
from collections import Counter

from sgcore.errors import InputError
from sgcore.formats.reading import Drafts, Fields, FormatSource
from sgcore.io.csv_files import read_id, read_rows

SUFFIXES = (".csv", ".tsv")

_COLUMN = "scene_graph"
_TUPLE = re.compile(r"\(([^()]*)\)")
_INSTANCE = re.compile(r"(?<=\D):\d+$")  # man:1 is a second man, and 10:30 is a time


def read(source: FormatSource) -> Drafts:
    uses: Counter[str] = Counter()
    for number, (place, row) in enumerate(read_rows(source.path, [_COLUMN]), 1):
        region, image = (read_id(row, column, place) for column in ("region_id", "image_id"))
        name = region or read_id(row, "id", place) or image
        if not name:
            name = str(number)
            source.notes.add(f"{source.path}: rows with no region_id are named by their number", name)
        uses[name] += 1
        if uses[name] > 1:
            source.notes.add(f"{source.path}: repeated ids got -2, -3 and so on, in the order of the rows", name)
            name = f"{name}-{uses[name]}"
        head = {"id": name, "image": source.image(image and f"{image}.jpg")}
        caption = {"caption": row["caption"]} if row.get("caption") else {}
        yield place, head | caption | _graph(row[_COLUMN], f"{place}, graph {name!r}")


def _graph(text: str, place: str) -> Fields:
    if stray := re.sub(r"^[\s,]+|[\s,]+$", "", _TUPLE.sub("", text)):
        raise InputError(f"{place}: {stray!r:.60} is outside any tuple. Write ( subject , predicate , object ).")
    nodes: dict[str, Fields] = {}
    edges = []

    def node(name: str) -> Fields:
        return nodes.setdefault(name, {"id": name, "label": _INSTANCE.sub("", name), "attributes": []})

    for inside in _TUPLE.findall(text):
        match [" ".join(part.split()) for part in inside.split(",")]:
            case [name] if name:
                node(name)
            case [name, value] | [name, "is" | "Is" | "IS", value] if name and value:
                node(name)["attributes"].append(value)
            case [subject, predicate, target] if subject and predicate and target:
                edges.append({"source": node(subject)["id"], "target": node(target)["id"], "relation": predicate})
            case _:
                raise InputError(f"{place}: ({inside}) is not a tuple of one to three words or phrases. Mend it.")
    return {"nodes": list(nodes.values()), "edges": edges}
