"""G of three Stable Diffusion versions on DrawBench prompts, through `sgeval build` and `sgeval eval`.

DATA holds `<category>/<number>/<model>_seed_0.jpg`. The reference graphs are model-labelled from the prompts' text.
"""

import shutil
from collections import defaultdict
from pathlib import Path

import click

from sgcore.graph_files import read_graphs
from sgeval.cli import main as sgeval

GRAPHS = Path(__file__).with_name("drawbench_graphs.jsonl")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default="perf-output/drawbench")
def main(data: Path, output: Path) -> None:
    drawings: dict[str, dict[str, Path]] = defaultdict(dict)
    for graph in read_graphs(GRAPHS):
        for image in sorted(data.joinpath(*graph.id.split("-")).glob("*_seed_0.jpg")):
            drawings[image.name.removesuffix("_seed_0.jpg")][graph.id] = image
    suite = str(output / "suite")
    sgeval(["build", str(GRAPHS), "-o", suite], standalone_mode=False)
    for model, images in drawings.items():
        outputs = output / "outputs" / model
        (outputs / "images").mkdir(parents=True, exist_ok=True)
        for item, image in images.items():
            shutil.copyfile(image, outputs / "images" / f"{item}.jpg")
        places = ["-o", str(output / "runs" / model), "--overlay", str(output / "overlays" / model)]
        sgeval(["eval", suite, str(outputs), *places], standalone_mode=False)


if __name__ == "__main__":
    main()
