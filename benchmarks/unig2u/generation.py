"""g: what a judge reads back from the drawing alone, and whether it reads the same from the source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sgcore.facts import COPY_PASSES, Side
from sgcore.queries import ImageJudge, JudgeAnswer, JudgeQuery
from sgcore.wording import count_of
from sgeval.benchmarks.unig2u.drawings import Drawing
from sgeval.benchmarks.unig2u.items import Item
from sgeval.benchmarks.unig2u.read_backs import NOT_SHOWN, ReadBack
from sgeval.benchmarks.unig2u.tasks import Key
from sgeval.benchmarks.verdicts import judged_side

_UNUSABLE = {
    "unsaved": "no drawings were found (the run needs save_intermediate=true; see --drawings and --root)",
    "stale": "the drawing's metadata is of another run",
}


@dataclass(frozen=True)
class Drawn:
    """`said` is what the drawing shows, in the form of `Reading.said`."""

    side: Side
    said: str | None = None
    flag: str | None = None


@dataclass(frozen=True)
class Request:
    item: Item
    part: str
    read_back: ReadBack

    def query(self, kind: str, images: tuple[Path, ...]) -> JudgeQuery:
        keys = {"kind": kind, "task": self.item.task.name, "item": str(self.item.doc), "part": self.part}
        return self.read_back.query(images, keys)


_ONE_PICTURE = Side.not_measured("one picture of the whole path shows no single move")


def read_drawings(
    requests: Sequence[Request],
    drawings: Mapping[Key, Drawing],
    sources: Mapping[Key, tuple[Path, ...]],
    judge: ImageJudge,
) -> tuple[list[Drawn], list[str]]:
    views = [_view(r.read_back.step, drawings.get(r.item.key), sources.get(r.item.key, ())) for r in requests]
    shown = {at: view for at, view in enumerate(views) if isinstance(view, tuple)}
    answers = judge.ask([requests[at].query("read_back", view) for at, view in shown.items()])
    found = {at: _drawn(requests[at], answer, shown[at]) for at, answer in zip(shown, answers, strict=True)}
    # Where no drawing is read, counting the failed ones would make g a mean of zeros.
    drew = {requests[at].item.task for at, view in enumerate(views) if at in shown or view is _ONE_PICTURE}
    unasked = drew - {requests[at].item.task for at, answer in zip(shown, answers, strict=True) if answer.asked}
    is_judged = any(answer.asked for answer in answers)
    no_judge = next((answer.error for answer in answers if not answer.asked), "the task has no drawing to read")
    for at, view in enumerate(views):
        if isinstance(view, Side):
            is_moot = view.status == "no_output" and (not is_judged or requests[at].item.task in unasked)
            found[at] = Drawn(Side.not_measured(no_judge) if is_moot else view)
    warnings = _control_copies(requests, found, sources, judge)
    return [found[at] for at in range(len(requests))], warnings


def _view(step: int | None, drawing: Drawing | None, sources: tuple[Path, ...]) -> tuple[Path, ...] | Side:
    """The pictures to show the judge, or the side of a fact that has none."""
    if drawing is None:
        return Side.not_measured("it takes the item's gta run (--gta)")
    if drawing.state in _UNUSABLE:
        return Side.not_measured(_UNUSABLE[drawing.state])
    if step == 0 and not sources:
        return Side.not_measured("the first move is read against the source image (--data)")
    if not drawing.frames:
        return Side.no_output("no_image")
    if step is not None and not drawing.stepwise:
        return _ONE_PICTURE
    frames = drawing.frames[-1:] if step is None else (sources[-1] if sources else None, *drawing.frames)[step:][:2]
    if step is not None and len(frames) < 2:
        return Side.no_output("no_image")
    return tuple(filter(None, frames)) if all(frames) else Side.no_output("missing_image")


def _drawn(request: Request, answer: JudgeAnswer, view: tuple[Path, ...]) -> Drawn:
    reading = request.read_back.read(answer.text) if answer.text else None
    own = view[1:] if request.read_back.step == 0 else view
    side = judged_side(
        answer,
        lambda _: reading.score if reading else None,
        "not_shown" if reading is NOT_SHOWN else "wrong_drawing",
        answer.unreadable_image if answer.unreadable_image in own else None,
    )
    return Drawn(side, reading.said) if reading else Drawn(side)


def _control_copies(
    requests: Sequence[Request], found: dict[int, Drawn], sources: Mapping[Key, tuple[Path, ...]], judge: ImageJudge
) -> list[str]:
    """Flags the facts that the source image passes too. A copied frame shows no move, so moves need no control."""
    put = (at for at, drawn in found.items() if drawn.side.status in ("scored", "unscored"))
    due = [at for at in put if requests[at].read_back.step is None]
    sourced = [at for at in due if sources[requests[at].item.key]]
    # Where there are several inputs, a legend or an example comes before the item's own picture.
    answers = judge.ask([requests[at].query("copy_control", sources[requests[at].item.key][-1:]) for at in sourced])
    readings = {at: requests[at].read_back.read(a.text) for at, a in zip(sourced, answers, strict=True) if a.text}
    passing = [at for at, reading in readings.items() if reading and reading.score]
    found |= {at: Drawn(found[at].side, found[at].said, COPY_PASSES) for at in passing}
    warnings = []
    if passing:
        warnings.append(
            f"for {count_of(len(passing), 'fact')}, a copy of the source image would pass the read-back, so g may "
            f"show only that the model kept it (flag {COPY_PASSES})"
        )
    if lacking := len(due) - len(sourced):
        warnings.append(f"{count_of(lacking, 'read-back')} with no copy control, for lack of the source image (--data)")
    if failed := len(sourced) - sum(reading is not None for reading in readings.values()):
        warnings.append(f"{count_of(failed, 'copy control')} with no verdict from the judge")
    return warnings
