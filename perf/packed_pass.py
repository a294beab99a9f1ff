"""Sixteen questions about one image: one packed pass against one pass each, in the same dtype."""

from statistics import median

import click
import numpy as np

from extractors.settings import Settings
from perf.harness import bundled_photo, hardware, report_target, timed
from sgcore.images import load_image
from sgcore.protocols import Choice, View
from sgeval.backends.checkpoints import find_checkpoint
from sgeval.backends.devices import choose_placement
from sgeval.backends.vlm import LocalVlm

TARGET = 8
PAIRS = [("cup", "saucer"), ("spoon", "table"), ("saucer", "spoon"), ("table", "cup")]
QUESTIONS = [
    Choice(f"Is the {subject} {predicate} the {target}?")
    for subject, target in PAIRS
    for predicate in ("on", "beside", "in front of", "hanging from")
]


@click.command(help=__doc__)
@click.option("--device", default="auto")
@click.option("--dtype", default="auto")
@click.option("--repeats", default=3)
def main(device: str, dtype: str, repeats: int) -> None:
    placement, checkpoint = choose_placement(device, dtype), find_checkpoint(Settings().vlm)
    image = load_image(bundled_photo("coffee"))
    print(f"{hardware(str(placement.device))}, {placement.dtype_name}")
    seconds, probabilities = {}, {}
    for packed in (True, False):
        vlm = LocalVlm(checkpoint, placement, packed=packed)
        vlm.score([View(image, QUESTIONS[:1])])
        runs = [timed(lambda vlm=vlm: vlm.score([View(image, QUESTIONS)])) for _ in range(repeats)]
        seconds[packed], probabilities[packed] = median(run[0] for run in runs), np.exp(runs[0][1])
    ratio = seconds[False] / seconds[True]
    print(f"packed {seconds[True]:.2f} s, one pass each {seconds[False]:.2f} s: {ratio:.1f} times faster")
    print(f"largest difference in probability: {np.abs(probabilities[True] - probabilities[False]).max():.5f}")
    report_target(f"at least {TARGET} times", ratio >= TARGET)


if __name__ == "__main__":
    main()
