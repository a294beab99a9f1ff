"""The README's image of a report: python -m perf.screenshot REPORT.html VIEW OUTPUT.png"""

import io
import sys
from pathlib import Path

from PIL import Image

from perf.browser import open_browser


def main(report: str, view: str, output: str) -> None:
    """`view` is the part of the report's URL after the #. Its first fact is opened."""
    with open_browser() as browser:
        page = browser.new_page(viewport={"width": 1180, "height": 830})
        page.goto(f"{Path(report).resolve().as_uri()}#{view}")
        page.keyboard.press("j")
        page.wait_for_function("() => [...document.images].every((image) => image.complete)")
        shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    # A palette makes the file a third of the size.
    shot.quantize(method=Image.Quantize.FASTOCTREE).save(output, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
