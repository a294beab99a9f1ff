"""The labelling sheet in headless Chromium, offline."""

import json
import os
from pathlib import Path
from urllib.request import urlopen

import pytest
from PIL import Image
from playwright.sync_api import expect

from perf.browser import NO_BROWSER, find_browser, open_browser
from tests.support import fakes, runs

pytestmark = pytest.mark.skipif(not (find_browser() or os.environ.get("SGEVAL_REQUIRE_BROWSER")), reason=NO_BROWSER)


def test_a_sheet_is_marked_reloaded_saved_and_read_back(sgeval, segmenter):
    runs.evaluate(sgeval)
    sgeval("review", "run", "-o", "sheet.html")
    faults, answers = [], []
    with open_browser() as browser:
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(Path("sheet.html").resolve().as_uri())
        assert page.locator("#drawing img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") == 200
        for key in ("1", "2", "ArrowUp", "0", "3"):
            page.keyboard.press(key)
        page.keyboard.down("4")
        page.keyboard.down("4")  # held down, so it marks once
        page.keyboard.up("4")
        page.reload()
        assert page.inner_text("#place") == "Fact 2 of 10; 1 labelled"
        page.click("#answer [data-mark=close]")
        with page.expect_download() as download:
            page.keyboard.press("s")
        download.value.save_as(download.value.suggested_filename)
        page.once("dialog", lambda dialog: dialog.accept())
        page.click("#clear")
        assert page.inner_text("#place") == "Fact 1 of 10; 0 labelled"
        for _ in range(10):
            answers.append(page.text_content("#answer-shown"))
            page.keyboard.press("ArrowRight")
    assert runs.MARKUP in answers
    assert faults == []
    marks = [line.split(",")[2:] for line in Path("sheet.csv").read_text().splitlines()[1:4]]
    assert marks == [["right", "wrong"], ["unsure", "close"], ["", ""]]
    counts = json.loads(sgeval("review", "run", "--labels", "sheet.csv", "--json").stdout)["counts"]
    assert (counts["g_marked"], counts["u_marked"], counts["passed_over"]) == (1, 2, 1)


@pytest.fixture
def sheet(sgeval, segmenter):
    runs.evaluate(sgeval)
    sgeval("review", "run", "-o", "sheet.html")
    with open_browser() as browser:
        page = browser.new_context(offline=True).new_page()
        page.goto(Path("sheet.html").resolve().as_uri())
        yield page


def test_one_press_of_a_button_marks_one_fact(sheet):
    def marks():
        return sheet.evaluate("Object.values(JSON.parse(Object.values(localStorage)[0]))")

    sheet.dblclick("#answer [data-mark=wrong]")
    assert marks() == ["wrong"]
    sheet.click("#answer [data-mark=right]")
    for key in ("Space", "Enter"):
        sheet.keyboard.press(key)
    assert marks() == ["wrong", "right"]


def test_a_narrow_window_keeps_the_fact_in_sight_of_what_is_marked(sheet):
    sheet.set_viewport_size({"width": 700, "height": 450})
    for box in ("#answer", "#drawing") * 2:
        sheet.keyboard.press("1")
        for part in ("#statement", "#gold", box):
            expect(sheet.locator(part)).to_be_in_viewport(ratio=0.99)
        fact = sheet.locator("#fact").bounding_box()
        assert sheet.locator(box).bounding_box()["y"] >= fact["y"] + fact["height"] - 1


def test_the_source_keeps_the_colour_that_is_asked_about(sheet):
    for _ in range(10):
        if sheet.text_content("#statement") != "The cup is red.":
            sheet.keyboard.press("ArrowRight")
    with urlopen(sheet.get_attribute("#reference img", "src")) as file:
        source = Image.open(file).convert("RGB")
    left, top, right, _ = (round(edge * source.width / 200) for edge in fakes.PLACES["cup"])
    assert source.getpixel((left + 20, top + 20)) == pytest.approx(fakes.PAINTS["red"], abs=8)
    outline = [source.getpixel(((left + right) // 2, top + by)) for by in (-1, 0)]
    assert max(green for _, green, _ in outline) > 180
    assert min(blue for _, _, blue in outline) < 150
