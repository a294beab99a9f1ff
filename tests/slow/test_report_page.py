"""The report in headless Chromium. Every test also fails on a console error or a request beyond its own files."""

import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from perf.browser import NO_BROWSER, find_browser, open_browser
from sgeval.cli import main
from sgeval.models.load import LOADERS
from tests.support import fakes, runs

pytestmark = pytest.mark.skipif(not (find_browser() or os.environ.get("SGEVAL_REQUIRE_BROWSER")), reason=NO_BROWSER)

RECOLOURED = "#view=facts&cause=g:wrong_attribute"
VISITS = count()


def command(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """`before` left out the cup of b. `after` has that cup, but a blue one in a, and its image of b has gone."""
    folder = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SGEVAL_CACHE", "off")
        patch.setitem(LOADERS, "extract", lambda s: fakes.loaded_extractor(fakes.BlockSegmenter(), s))
        runs.evaluate(command, "after", a="blue", b="red", model=runs.MARKUP)
        runs.evaluate(command, "before", a="red", b=None)
        Path("after-outputs/images/b.png").unlink()
        runs.score_unison(command)
        command("report", "after", "-o", "one.html")
        command("report", "before", "after", "run", "-o", "all.html", "--assets", "assets #1", "--no-plots")
    return folder


@pytest.fixture(scope="module")
def tab(site):
    """One for all the tests, as opening it takes longer than any of them."""
    faults = []
    with open_browser() as browser:
        page = browser.new_page(offline=True)
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(("data:", site.as_uri())) or faults.append(sent.url))
        yield page, faults


@pytest.fixture
def visit(tab, site):
    page, faults = tab

    def go(view="", name="one.html"):
        page.goto(f"{(site / name).as_uri()}?{next(VISITS)}{view}")  # a new query makes it load afresh
        return page

    faults.clear()
    page.set_viewport_size({"width": 1280, "height": 720})
    yield go
    assert faults == []


def loaded_widths(page, selector):
    return page.locator(selector).evaluate_all(
        "(all) => Promise.all(all.map((i) => i.decode().then(() => i.naturalWidth)))"
    )


def test_filters_and_search_narrow_the_list_and_live_in_the_url(visit):
    page = visit("#view=facts")
    expect(page.locator("#count")).to_have_text("10 of 10 facts")
    page.select_option("[name=kind]", "attribute")
    page.fill("[name=q]", "CUP")
    expect(page.locator("#count")).to_have_text("2 of 10 facts")
    page.select_option("[name=quadrant]", "UD")
    expect(page.locator("#rows li")).to_have_text(["The cup is red.a · attribute · wrong attributeg 0.0 ✗u 1.0 ✓"])
    page.reload()
    expect(page.locator("#count")).to_have_text("1 of 10 facts")
    expect(page.locator("[name=q]")).to_have_value("CUP")
    page.go_back()
    expect(page.locator("#count")).to_have_text("2 of 10 facts")
    page.click("#clear")
    expect(page.locator("#count")).to_have_text("10 of 10 facts")


def test_a_fact_opens_with_both_images_and_its_own_mask(visit):
    page = visit()
    page.get_by_role("link", name="wrong attribute").click()
    page.click("#rows a")
    expect(page.locator(".side blockquote")).to_have_text(["blue", "red"])
    page = visit("#" + page.url.partition("#")[2])
    assert loaded_widths(page, "#detail img") == [200, 200]
    expect(page.locator("#detail .title")).to_have_text(["cup", "cup"])
    expect(page.locator("#detail")).to_contain_text("the same words as the gold answer")
    image, mask = (page.locator(f"#detail {part}").first.bounding_box() for part in ("img", ".mask"))
    left, top, right, _ = fakes.PLACES["cup"]
    found = (mask["x"] - image["x"], mask["y"] - image["y"], mask["width"])
    assert [size * 200 / image["width"] for size in found] == pytest.approx([left, top, right - left], abs=5)


def test_a_relation_has_arrows_and_a_missing_image_a_placeholder(visit):
    page = visit("#view=facts&kind=relation&item=b")
    page.click("#rows a")
    expect(page.locator("#detail .title.relation")).to_have_text(["on", "on"])
    expect(page.locator("#detail .head")).to_have_count(2)
    expect(page.locator("#detail .placeholder")).to_have_text(["b.png was not found"])


def test_every_aggregate_lists_as_many_facts_as_it_counts(visit):
    counts = visit(name="all.html").evaluate(
        """() => [...document.querySelectorAll("a[data-facts]")].map((link) => {
          history.replaceState(null, "", link.hash);
          dispatchEvent(new Event("hashchange"));
          return [link.hash, Number(link.dataset.facts), parseInt(document.getElementById("count").textContent)];
        })"""
    )
    assert [(link, stated, listed) for link, stated, listed in counts if stated != listed] == []
    for name in ("quadrant", "outcome", "kind", "task", "cause", "among", "drawn", "status", "flip"):
        assert any(f"&{name}=" in link and stated for link, stated, _ in counts), name


def test_the_outcomes_add_up_to_the_paired_facts(visit):
    shown = visit("#view=overview&run=2", "all.html").locator("section:visible")
    outcomes = shown.locator("th a[href*='outcome=']").evaluate_all("(all) => all.map((a) => Number(a.dataset.facts))")
    assert (len(outcomes), sum(outcomes)) == (6, int(shown.locator(".coverage strong").nth(1).text_content()))


def test_the_leaderboard_leads_to_the_facts_that_flipped(visit):
    page = visit(name="all.html")
    page.click("a[href$='flip=g_lost']")
    expect(page.locator("#rows li")).to_contain_text(["The cup is red."])
    page.click("#rows a")
    expect(page.locator("#detail figure")).to_have_count(3)
    assert loaded_widths(page, "#detail img") == [200] * 3
    page.select_option("[name=flip]", "g_gained")
    expect(page.locator("#count")).to_have_text("3 of 10 facts")


def test_a_difference_and_a_matched_figure_lead_to_their_facts(visit):
    page = visit(name="all.html")
    page.locator(".card", has_text="Paired tests").locator("a").first.click()
    expect(page.locator("#count")).to_have_text("4 of 10 facts")
    page = visit("#view=overview&run=0", "all.html")
    page.locator("section:visible .card", has_text="Every metric").locator("a[href*='drawn=matched']").first.click()
    expect(page.locator("#count")).to_have_text("7 of 10 facts")


def test_answers_and_names_stay_text(visit):
    page = visit("#view=facts&q=onerror")
    page.click("#rows a")
    assert page.locator(".side blockquote").last.text_content() == runs.MARKUP
    assert "<b>$x_1$</b>" in page.title()
    assert page.locator("img[onerror]").count() == 0


def test_the_keyboard_alone_reaches_a_fact(visit):
    page = visit()
    page.locator(".headlines a").first.press("Enter")
    expect(page.locator("#count")).to_have_text("10 of 10 facts")
    page.keyboard.press("/")
    page.keyboard.type("cup is red")
    for key in ("Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".side .badge").first).to_contain_text("g 0.0")
    page.keyboard.press("j")
    expect(page.locator(".side .badge").first).to_contain_text("g 1.0")
    page.keyboard.press("m")
    expect(page.locator("#detail .title").first).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.locator("#detail figure")).to_have_count(0)
    expect(page.locator("#rows a").nth(1)).to_be_focused()


def test_a_narrow_window_never_scrolls_sideways(visit):
    visit().set_viewport_size({"width": 340, "height": 640})
    for view, name in (
        ("#view=plots", "one"),
        ("", "one"),
        ("", "all"),
        ("#view=overview&run=2", "all"),
        (RECOLOURED, "one"),
    ):
        page = visit(view, f"{name}.html")
        assert page.evaluate("document.documentElement.scrollWidth") == 340, view
    page.click("#rows a")
    expect(page.locator("#detail h2")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.click("#close")
    expect(page.locator("#rows a")).to_be_visible()


def test_the_plots_show(visit):
    page = visit("#view=plots")
    expect(page.get_by_alt_text("The consistency plot")).to_be_visible()
    assert min(loaded_widths(page, ".figures img")) > 500


def test_a_stale_url_says_what_is_wrong(visit):
    page = visit("#view=facts&run=9&fact=gone&kind=none&sort=constructor&page=-3&from=0&flip=any")
    expect(page.locator("#detail")).to_have_text("This run has no fact gone.")
    expect(page.locator("[name=kind]")).to_have_value("none")


def test_a_page_without_its_assets_has_placeholders(visit, site, tab):
    (site / "apart").mkdir()
    shutil.copy(site / "all.html", site / "apart")
    page = visit("#view=facts", "apart/all.html")
    page.keyboard.press("j")
    expect(page.locator("#detail .placeholder")).to_have_text(["a.png is not in the assets folder"] * 2)
    _, faults = tab
    faults[:] = [fault for fault in faults if "ERR_FILE_NOT_FOUND" not in fault]
