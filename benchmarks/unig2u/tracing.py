"""The pictures and the judge's queries behind each fact."""

from collections.abc import Mapping, Sequence

from sgcore.facts import Fact
from sgcore.traces import Trace, View
from sgeval.benchmarks.unig2u.drawings import Drawing
from sgeval.benchmarks.unig2u.facts import Draft
from sgeval.benchmarks.unig2u.ratings import RATINGS
from sgeval.benchmarks.unig2u.read_backs import ReadBack
from sgeval.benchmarks.unig2u.sources import embedded_images
from sgeval.benchmarks.unig2u.tasks import Key

_FOLDER = "pictures"


def trace_facts(
    facts: Sequence[Fact], drafts: Sequence[Draft], drawings: Mapping[Key, Drawing]
) -> tuple[dict[str, Trace], dict[str, bytes]]:
    """Also the source images that only the logs embed, as files for the run folder."""
    files: dict[str, bytes] = {}
    wholes: dict[tuple[str, str], Trace] = {}
    traces = {}
    for draft in drafts:
        item = draft.item
        name, keys = (item.task.name, str(item.doc)), {"task": item.task.name, "item": str(item.doc)}
        frames = drawings[item.key].frames if item.key in drawings else ()
        if name not in wholes:
            embedded = {} if item.extra.images else {f"{_FOLDER}/{n}": content for n, content in embedded_images(item)}
            files |= embedded
            ratings = tuple(keys | {"kind": rating} for rating in RATINGS)
            wholes[name] = Trace(View.of(*item.extra.images, *embedded), View.of(*frames), ratings)
        step = draft.plan.step if isinstance(draft.plan, ReadBack) else None
        if step is not None and frames and drawings[item.key].stepwise:
            frames = frames[max(step - 1, 0) : step + 1]  # a move is read from the frames before and after it
        traces[draft.fact] = Trace(wholes[name].reference, View.of(*frames), (keys | {"part": draft.part},))
    return {fact.fact: traces.get(fact.fact) or wholes.get((fact.task, fact.item), Trace()) for fact in facts}, files
