"""The labelling sheet in headless Chromium, offline."""

import json
import os
from pathlib import Path

import pytest

from perf.browser import NO_BROWSER, find_browser, open_browser
from tests.support import runs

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
