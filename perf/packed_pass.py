"""Sixteen questions about one image: the packed pass (or the prefix cache) against one pass each, in the same dtype."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import numpy as np

from perf.harness import bundled_photo, hardware, report_target, timed
from sgcore.images import load_image
from sgcore.protocols import Choice, View
from sgeval.extractors.settings import Settings
from sgeval.models.local.checkpoints import Checkpoint, find_checkpoint
from sgeval.models.local.devices import Placement, choose_placement
from sgeval.models.local.vlm import LocalVlm
from tests.support.tiny_vlms import FAMILIES, save_tiny_vlm

TARGET = 8
PAIRS = [("cup", "saucer"), ("spoon", "table"), ("saucer", "spoon"), ("table", "cup")]
QUESTIONS = [
    Choice(f"Is the {subject} {predicate} the {target}?")
    for subject, target in PAIRS
    for predicate in ("on", "beside", "in front of", "hanging from")
]


@click.command(help=__doc__)
@click.option("--model", help="By name or folder. The default is the cpu preset's.")
@click.option("--random", "family", type=click.Choice(FAMILIES), help="Use a small model with random weights instead.")
@click.option("--width", default=256, help="Of the random model: a multiple of 32.")
@click.option("--layers", default=4, help="Of the random model.")
@click.option("--device", default="auto")
@click.option("--dtype", default="auto")
@click.option("--repeats", default=3)
def main(model: str | None, family: str | None, width: int, layers: int, device: str, dtype: str, repeats: int) -> None:
    placement = choose_placement(device, dtype)
    if not family:
        checkpoint = find_checkpoint(model or Settings().vlm)
        print(checkpoint)
        report_target(f"at least {TARGET} times", speed_up(checkpoint, placement, repeats) >= TARGET)
        return
    if model:
        raise click.UsageError("Pass --model or --random, not both.")
    print(f"RANDOM WEIGHTS: {family}, {layers} layers of width {width}. This is not the speed of a real model.")
    with TemporaryDirectory() as folder:
        speed_up(find_checkpoint(str(save_tiny_vlm(family, Path(folder), width, layers))), placement, repeats)


def speed_up(checkpoint: Checkpoint, placement: Placement, repeats: int) -> float:
    image = load_image(bundled_photo("coffee"))
    print(f"{hardware(str(placement.device))}, {placement.dtype_name}")
    seconds, probabilities = {}, {}
    for packed in (True, False):
        vlm = LocalVlm(checkpoint, placement, packed=packed)
        vlm.score([View(image, QUESTIONS[:1])])
        runs = [timed(lambda vlm=vlm: vlm.score([View(image, QUESTIONS)])) for _ in range(repeats)]
        seconds[packed], probabilities[packed] = median(run[0] for run in runs), np.exp(runs[0][1])
    ratio = seconds[False] / seconds[True]
    print(f"shared image {seconds[True]:.3f} s, one pass each {seconds[False]:.3f} s: {ratio:.1f} times faster")
    print(f"largest difference in probability: {np.abs(probabilities[True] - probabilities[False]).max():.5f}")
    return ratio


if __name__ == "__main__":
    main()
