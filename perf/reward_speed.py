"""Images a second from `Evaluator.reward` and from `evaluate`, and memory over 1,000 calls with instant models."""

import resource
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import sgeval
from perf.harness import bundled_photo, hardware, report_target, timed
from sgcore.images import load_image
from sgeval.models.load import LOADERS
from tests.support.fakes import PAINTS, painted
from tests.support.guided_fakes import Blocks

PROMPTS = {"coffee": "A red cup on a table", "chelsea": "A brown cat", "astronaut": "A woman next to a flag"}
CALLS = 1000


def speed() -> None:
    images, prompts = [load_image(bundled_photo(name)) for name in PROMPTS], list(PROMPTS.values())
    evaluator = sgeval.Evaluator("cpu")
    first, _ = timed(lambda: evaluator.reward(images, prompts))
    later, rewards = timed(lambda: evaluator.reward(images, prompts))
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "images")).mkdir()
        for at, image in enumerate(images):
            image.save(folder / f"{at}.png")
        suite = sgeval.build(prompts, Path(scratch, "suite"))
        filed, run = timed(lambda: sgeval.evaluate(suite, folder, Path(scratch, "run"), preset="cpu"))
    print(hardware("cpu"))
    for name, seconds in (("eval", filed), ("first reward", first), ("later rewards", later)):
        print(f"{name}: {len(images) / seconds:.3f} images a second, {filed / seconds:.2f} times eval")
    report_target(f"the rewards {rewards} are eval's G", rewards == run.facts.groupby("item")["g"].mean().tolist())


def memory() -> None:
    """Every image and every prompt is new."""
    world = Blocks()
    LOADERS["extract"] = world.ready
    evaluator, colors, peaks = sgeval.Evaluator(), list(PAINTS), []

    def calls() -> None:
        for call in range(CALLS):
            image = painted(colors[call % 4]).resize((200, 140))
            image.putpixel((199, 0), (call % 256, call // 256, 0))
            evaluator.reward(image, f"A {colors[call % 3]} cup on a table, take {call}")
            world.views.clear()
            world.located.clear()
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)

    seconds, _ = timed(calls)
    print(f"with instant models: {1000 * seconds / CALLS:.0f} ms a call")
    print(", ".join(f"{peaks[call - 1]:.0f} MB after {call:,} calls" for call in (10, CALLS // 2, CALLS)))
    report_target("flat memory", peaks[-1] < 1.01 * peaks[CALLS // 2])


@click.command(help=__doc__)
@click.option("--memory-only", is_flag=True)
def main(memory_only: bool) -> None:
    warnings.simplefilter("ignore")
    real = LOADERS["extract"]
    memory()  # first, while the peak is its own
    LOADERS["extract"] = real
    if not memory_only:
        speed()


if __name__ == "__main__":
    main()
