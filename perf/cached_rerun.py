"""`sgeval extract` on real photos, and again into a new file with only the cache to go by. Start-up is included."""

import os
import tempfile
from pathlib import Path

import click

from perf.harness import command_peak_mb, report_target
from sgcore.images import find_images


@click.command(help=__doc__)
@click.argument("photos", type=click.Path(exists=True, path_type=Path))
@click.option("--limit", default=50)
@click.option("--device", default="auto")
def main(photos: Path, limit: int, device: str) -> None:
    chosen = list(find_images([photos]).values())[:limit]
    with tempfile.TemporaryDirectory() as name:
        os.environ["SGEVAL_CACHE"] = name
        outputs = [Path(name) / f"{run}.jsonl" for run in ("first", "second")]
        first, second = (command_peak_mb("extract", *chosen, "-o", path, "--device", device)[0] for path in outputs)
        assert outputs[0].read_bytes() == outputs[1].read_bytes()
    report_target(
        f"{len(chosen)} photos in {first:.0f} s, then {second:.1f} s: {second / first:.1%}", second < first / 50
    )


if __name__ == "__main__":
    main()
