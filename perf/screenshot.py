"""The README's image, from the demo: python -m perf.screenshot REPORT.html scene=coffee docs/images/report.png"""

import io
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from PIL import Image

from perf.browser import open_browser

_WIDTH = 1240
_SCALE = 1.25
# The table of facts is cut after this many rows.
_FACTS = 5


def main(report: str, view: str, output: str) -> None:
    """`view` is the part of the report's URL after the #. With no scene, the worst is opened."""
    state = dict(parse_qsl(view)) | {"view": "scenes"}
    with open_browser() as browser:
        page = browser.new_page(viewport={"width": _WIDTH, "height": 1000}, device_scale_factor=_SCALE)
        page.goto(f"{Path(report).resolve().as_uri()}#{urlencode(state)}")
        if "scene" not in state:
            page.keyboard.press("j")
        page.locator("#scene img").evaluate_all("(all) => Promise.all(all.map((image) => image.decode()))")
        rows = page.locator("#scene tbody tr")
        height = rows.nth(min(_FACTS, rows.count()) - 1).evaluate("(row) => row.getBoundingClientRect().bottom")
        shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": _WIDTH, "height": height})
    Image.open(io.BytesIO(shot)).convert("RGB").save(output, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
