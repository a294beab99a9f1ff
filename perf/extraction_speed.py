"""Whole extraction: the tuned path against the same models in float32, with one call a question."""

from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import click

from perf.harness import bundled_photo, hardware, report_target, timed
from sgcore.graph import Graph
from sgcore.images import find_images, load_image
from sgcore.lexicon import default_lexicon
from sgcore.match import Tally
from sgeval.extractors.settings import Settings
from sgeval.matching.refined import RefinedMatcher
from sgeval.models.load import load_model

TARGET = 4


def measure(settings: Settings, tuned: bool, photos: Sequence[Path]) -> tuple[float, list[Graph]]:
    ready = load_model(settings, "extract", tuned=tuned)
    extractor, images = ready.model, {path.stem: load_image(path) for path in photos}
    # Loads the weights, on an image small enough to have no attributes to ask about.
    extractor.extract({"warm-up": load_image(bundled_photo("chelsea")).resize((20, 14))})
    entries, size = list(images.items()), ready.settings.batch_size
    batches = [dict(entries[start : start + size]) for start in range(0, len(entries), size)]
    with patch.object(extractor.vlm, "score", wraps=extractor.vlm.score) as score:
        seconds, graphs = timed(lambda: [graph for batch in batches for graph in extractor.extract(batch)])
    views = [view for call in score.call_args_list for view in call.args[0]]
    print(
        f"{'tuned' if tuned else 'plain'}, {ready.settings.dtype} on {hardware(ready.settings.device)}: "
        f"{seconds / len(images):.1f} s an image in batches of {size}, "
        f"{len(views)} views, {sum(len(v.choices) for v in views)} questions"
    )
    return seconds, graphs


@click.command(help=__doc__)
@click.argument("images", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--limit", default=2, help="Use the first few images: the plain path takes minutes for each.")
@click.option("--device", default="auto")
def main(images: tuple[Path, ...], limit: int, device: str) -> None:
    photos = list(find_images(images).values())[:limit] or [bundled_photo("coffee"), bundled_photo("camera")]
    fast, tuned_graphs = measure(Settings(device=device), True, photos)
    slow, plain_graphs = measure(Settings(device=device, dtype="float32", batch_size=1), False, photos)
    same = Tally.pooled(
        RefinedMatcher(default_lexicon()).match(plain, tuned).scores["overall"]
        for plain, tuned in zip(plain_graphs, tuned_graphs, strict=True)
    )
    print(f"{slow / fast:.1f} times faster; it finds {same.matched} of the plain path's {same.reference} facts")
    report_target(f"at least {TARGET} times", slow / fast >= TARGET)


if __name__ == "__main__":
    main()
