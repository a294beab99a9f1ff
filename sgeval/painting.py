"""Having the model under test draw a suite's prompts."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from sgcore.atomic import atomic_write
from sgcore.errors import InputError
from sgcore.hashing import digest_file, fact_id
from sgcore.ids import item_finder
from sgcore.images import as_png, find_images
from sgcore.journal import Journal, read_journal
from sgcore.json_files import write_records
from sgcore.protocols import Drawn, Painter
from sgcore.responses import DrawingRecord
from sgcore.suite import Suite
from sgcore.wording import some_of
from sgeval.benchmarks.scenegraph.outputs import DRAWINGS, images_folder
from sgeval.console import progress
from sgeval.examinees import Artist
from sgeval.scaling.workers import InProcess, Lost


@dataclass
class PaintingReport:
    drawn: int = 0
    skipped: int = 0
    withheld: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


class PaintingJob:
    """A drawing's record is written before its image, so an image that has no record is the user's."""

    def __init__(self, suite: Suite, artist: Artist, outputs: Path, seed: int, force: bool) -> None:
        self._artist, self._outputs, samples = artist, outputs, suite.samples
        orders = {
            prompt.item: DrawingRecord(
                item=prompt.item,
                prompt=prompt.prompt,
                model=artist.name,
                # From the item, not from its turn, so that shards and reruns draw the same.
                seed=int(fact_id(str(seed), prompt.item), 16) % 2**31 if artist.takes_seeds else None,
                run_seed=seed if artist.takes_seeds else None,
                samples=samples,
                settings=artist.settings,
                drawn_for=artist.drawn_for,
            )
            for prompt in suite.prompts
        }
        images = find_images([images_folder(outputs)]) if images_folder(outputs).is_dir() else {}
        stored = {record.item: record for record in read_journal(outputs / DRAWINGS, DrawingRecord)}
        ours = {item: record for item, record in stored.items() if item in orders and record.fulfils(orders[item])}
        self._kept = [
            record.model_copy(update=orders[item].model_dump(include={"samples", "run_seed", "drawn_for"}))
            for item, record in ours.items()
            if not force and (record.withheld or (item in images and digest_file(images[item]) == record.image_sha256))
        ]
        finished = {record.item for record in self._kept}
        find_item = item_finder({graph.id for graph in suite.whole.graphs})
        self._in_the_way = [
            path
            for name, path in images.items()
            if name not in finished and (find_item(name) in orders or name in stored)
        ]
        if not force and (others := [*(stored.keys() - ours.keys()), *(path.stem for path in self._in_the_way)]):
            raise InputError(
                f"{outputs}: holds drawings of another model, prompt or settings ({some_of(sorted(set(others)))}). "
                "Choose another folder, or pass --force to replace them."
            )
        self.waiting = [order for item, order in orders.items() if item not in finished]

    def run(self) -> PaintingReport:
        for path in self._in_the_way:
            path.unlink()
        write_records(self._outputs / DRAWINGS, self._kept)
        folder = images_folder(self._outputs)
        folder.mkdir(exist_ok=True)
        journal, report = Journal(self._outputs / DRAWINGS), PaintingReport(skipped=len(self._kept))
        report.withheld = {record.item: record.withheld for record in self._kept if record.withheld}
        with progress("Drawing", len(self.waiting)) as advance:
            for order, outcome in InProcess(self._artist.painter, self._artist.concurrency).map(_draw, self.waiting):
                drawn = Drawn(error=outcome.reason) if isinstance(outcome, Lost) else outcome
                content = as_png(drawn.image) if drawn.image else None
                told = {name: getattr(drawn, name) for name in ("withheld", "error", "revised_prompt")}
                journal.append(
                    order.model_copy(update=told | {"image_sha256": content and hashlib.sha256(content).hexdigest()})
                )
                if content:
                    with atomic_write(folder / f"{order.item}.png") as file:
                        file.write(content)
                    report.drawn += 1
                elif drawn.withheld:
                    report.withheld[order.item] = drawn.withheld
                else:
                    report.failures[order.item] = drawn.error or ""
                advance()
        return report


def _draw(painter: Painter, order: DrawingRecord) -> Drawn:
    return painter.draw(order.prompt, order.seed)
