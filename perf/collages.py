"""How many made-up collages are found, and how many single pictures are taken for one.

FOLDERS hold photos or drawings. The bars were chosen on the `fit` half, and reported on the other.
"""

import io
from pathlib import Path
from random import Random

import click
from PIL import Image, ImageOps

from sgcore.ids import digest_json
from sgcore.images import images_under, load_image
from sgeval.extractors.collages import is_collage
from sgeval.extractors.settings import Settings
from sgeval.models.load import load_model

SIDE, COLLAGES = 512, 60


def collage(paths: list[Path], random: Random) -> Image.Image:
    """In a grid of 2 to 9, with or without gutters, and softened by resizing and JPEG."""
    rows, columns = random.choice([(1, 2), (2, 1), (2, 2), (1, 3), (2, 3), (3, 3)])
    gutter, page = random.choice([0, 0, 4, 12]), Image.new("RGB", (SIDE, SIDE), random.choice(["white", "black"]))
    width, height = (SIDE + gutter) // columns, (SIDE + gutter) // rows
    for at, path in enumerate(random.sample(paths, rows * columns)):
        tile = ImageOps.fit(load_image(path), (width - gutter, height - gutter))
        page.paste(tile, (at % columns * width, at // columns * height))
    page.resize((450, 450)).save(file := io.BytesIO(), "JPEG")
    return Image.open(file)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--half", type=click.Choice(["fit", "report"]), default="report")
def main(folders: tuple[Path, ...], half: str) -> None:
    every = sorted(path for folder in folders for path in images_under(folder))
    paths, random = [p for p in every if int(digest_json(p.name), 16) % 2 == (half == "report")], Random(0)
    vlm = load_model(Settings().vlm, "vlm", scores=True).model
    taken = [path for path in paths if is_collage(load_image(path), vlm)]
    print(f"{len(taken)} of {len(paths)} single pictures are taken for collages", *taken, sep="\n")
    print(f"{sum(is_collage(collage(paths, random), vlm) for _ in range(COLLAGES))} of {COLLAGES} collages are found")


if __name__ == "__main__":
    main()
