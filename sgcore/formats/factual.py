"""FACTUAL's tables, with a graph a row as tuples: `( shirt , is , pink ) , ( woman , wear , shirt )`."""

import re
from collections import Counter

from sgcore.english import is_plural, read_predicate
from sgcore.errors import InputError
from sgcore.formats.reading import Drafts, Fields, FormatSource
from sgcore.io.csv_files import read_id, read_rows

SUFFIXES = (".csv", ".tsv")

_COLUMN = "scene_graph"
_TUPLE = re.compile(r"\(([^()]*)\)")
_INSTANCE = re.compile(r"(?<=\D):\d+$")  # man:1 is a second man, and 10:30 is a time
_VERB_MARK = re.compile(r"(v|pv|p):\s*(?=\w)")
_UNITS = {"pr": "pair of", "gr": "group of", "pc": "piece of", "sl": "slice of", "pa": "part of"}
_QUANTIFIER = re.compile(rf"\d{{1,3}}(?:{'|'.join(_UNITS)})?|many|several|few")
_LONGEST = 4  # a subject, a verb, its preposition and an object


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

    def node(name: str, *values: str) -> Fields:
        found = nodes.setdefault(name, {"id": name, "label": _INSTANCE.sub("", name), "attributes": []})
        found["attributes"] += [value for value in values if value not in found["attributes"]]
        return found

    for inside in _TUPLE.findall(text):
        parts = [" ".join(part.split()) for part in inside.split(",")]
        # FACTUAL-MR puts a quantifier before its noun, at either end.
        own = (
            [_quantity(parts.pop(0))]
            if parts[1:] and _QUANTIFIER.fullmatch(parts[0]) and parts[1].lower() != "is"
            else []
        )
        theirs = [_quantity(parts.pop(-2))] if parts[3:] and _QUANTIFIER.fullmatch(parts[-2]) else []
        match parts if all(parts) and len(parts) <= _LONGEST else None:
            case [name]:
                node(name, *own)
            case [name, value] | [name, "is" | "Is" | "IS", value]:
                node(name, *own, _unmarked(value))
            case [subject, *verb, target]:
                # The edition without numbers gives two goats one name. Ducks can be next to each other.
                other = f"{target}:1" if target == subject and not is_plural(target) and ":" not in target else target
                ends = node(subject, *own)["id"], node(other, *theirs)["id"]
                edges.append({"source": ends[0], "target": ends[1], "relation": _unmarked(" ".join(verb))})
            case _:
                raise InputError(f"{place}: ({inside}) is no object, attribute or relation. Mend it.")
    return {"nodes": list(nodes.values()), "edges": edges}


def _quantity(text: str) -> str:
    """FACTUAL-MR's 1pr is a pair. Of more, only the number is kept, as in FACTUAL's graphs."""
    if text[-2:] not in _UNITS:
        return text
    return _UNITS[text[-2:]] if text[:-2] == "1" else text[:-2]


def _unmarked(text: str) -> str:
    """A verb keeps its bare form, which both editions share, wherever its voice would be guessed rightly."""
    if not (marked := _VERB_MARK.match(text)):
        return text
    bare = text[marked.end() :]
    spoken = read_predicate(bare, marked[1] != "v")
    return bare if spoken == read_predicate(bare) else spoken.text
