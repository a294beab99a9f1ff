"""Our own format."""

from sgcore.formats.reading import Drafts, Fields, FormatSource
from sgcore.graph import Graph


def recognises(entry: Fields) -> bool:
    if str(entry.get("format")).startswith("sgeval-"):
        return True
    return "nodes" in entry and entry.keys().isdisjoint(("links", "directed", "multigraph"))


def read(source: FormatSource) -> Drafts:
    for place, entry in source.entries:
        unnamed = isinstance(entry, dict) and entry.get("id") is None and "image_id" not in entry
        yield place, {**entry, "id": source.path.stem} if unnamed else entry


def write(graph: Graph) -> Fields:
    return graph.model_dump(mode="json", exclude_none=True)
