"""The report in headless Chromium. Every test also fails on a console error or a request beyond its own files."""

import json
import os
import re
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

from perf.browser import NO_BROWSER, find_browser, open_browser
from sgeval import load_run
from sgeval.cli import main
from sgeval.models.load import LOADERS
from tests.benchmarks import test_unig2u
from tests.support import fakes, runs

pytestmark = pytest.mark.skipif(not (find_browser() or os.environ.get("SGEVAL_REQUIRE_BROWSER")), reason=NO_BROWSER)

RECOLOURED = "#view=facts&cause=g:wrong_attribute"
VISITS = count()
STORED = Path(__file__).parents[1] / "stored"
LAPTOP = {"width": 1366, "height": 650}


def command(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output


def score_benchmarks():
    """XTC-Bench gets a photo and a mask of its first dog. UniG2U gets read-backs, and so pairs."""
    runs.score_realunify(lambda *arguments, status: command(*arguments[:-1], "realunify", status=status))
    home, segments = runs.copy_xtc(), np.zeros((48, 64, 3), np.uint8)
    segments[12:24, 16:32] = (255, 255, 63)  # the dog's id, 4194303
    images = {"images/000000000101.jpg": 90, "7_images/showo/101.jpg": 200}
    for name, pixels in (images | {"1_segmentation_gt/seg_000000000101.png": segments}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full_like(segments, pixels)).save(home / name)
    command("score", "xtc", home, "--model", "showo", "-o", "xtc")
    direct, gta = (test_unig2u.copy_of(logs, Path.cwd()) for logs in (test_unig2u.DIRECT, test_unig2u.GTA))
    reply = {"kind": "read_back", "task": "chartqa100", "item": 0, "part": "answer", "reply": "41"}
    Path("replies.json").write_text(json.dumps([reply]))
    command("score", "unig2u", "--direct", direct, "--gta", gta, "--replies", "replies.json", "-o", "unig2u")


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
        score_benchmarks()
        command("report", "realunify", "unig2u", "xtc", "-o", "more.html", "--assets", "assets #1", "--no-plots")
        shutil.copytree(STORED / "run", "alone/run")
        command("report", "alone/run", "-o", "alone.html", "--no-plots")
        patch.setattr("sgeval.plots.catalogue.applicable", lambda _: ["consistency"])
        command("report", "before", "after", "run", "-o", "plots.html", "--no-images")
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
    page.fill("#filters [name=q]", "CUP")
    expect(page.locator("#count")).to_have_text("2 of 10 facts")
    page.select_option("[name=quadrant]", "UD")
    expect(page.locator("#rows li")).to_have_text(["The cup is red.a · attribute · wrong attributeg 0.0 ✗u 1.0 ✓"])
    page.reload()
    expect(page.locator("#count")).to_have_text("1 of 10 facts")
    expect(page.locator("#filters [name=q]")).to_have_value("CUP")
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
          dispatchEvent(new Event("popstate"));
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
    page.go_back()
    page.locator(".card", has_text="Paired tests").locator("tr", has=page.get_by_text("U", exact=True)).locator(
        "a"
    ).click()
    expect(page.locator("#count")).to_have_text("0 of 10 facts")  # the two runs gave the same answers
    page = visit("#view=overview&run=0", "all.html")
    page.locator("section:visible .card", has_text="Every metric").locator("a[href*='drawn=matched']").first.click()
    expect(page.locator("#count")).to_have_text("7 of 10 facts")


def test_answers_and_names_stay_text(visit):
    page = visit("#view=facts&q=onerror")
    page.click("#rows a")
    assert page.locator(".side blockquote").last.text_content() == runs.MARKUP
    assert "<b>$x_1$</b>" in page.title()
    page = visit("#view=scenes&scene=a", "all.html")
    expect(page.locator("#scene figcaption").last).to_contain_text('<img src="x.png"')
    expect(page.locator("#scene td").filter(has_text="</script>")).to_have_count(2)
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
        ("#view=scenes", "all"),
        ("#view=scenes&scene=a", "all"),
        ("#view=scenes&scene=101&run=2", "more"),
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
    expect(visit("#view=scenes&scene=gone").locator("#scene")).to_have_text("This run has no scene gone.")


def test_a_page_without_its_assets_has_placeholders(visit, site, tab):
    (site / "apart").mkdir()
    shutil.copy(site / "all.html", site / "apart")
    page = visit("#view=facts", "apart/all.html")
    page.keyboard.press("j")
    expect(page.locator("#detail .placeholder")).to_have_text(["a.png is not in the assets folder"] * 2)
    _, faults = tab
    faults[:] = [fault for fault in faults if "ERR_FILE_NOT_FOUND" not in fault]


def share_of_image(page, figure, shape=0):
    """An outline's left, top, right and bottom, in fractions of its image."""
    image, mask = (page.locator(figure).first.locator(part) for part in ("img", ".mask"))
    image.evaluate("(image) => image.decode()")
    whole, own = image.bounding_box(), mask.nth(shape).bounding_box()
    left, top = (own["x"] - whole["x"]) / whole["width"], (own["y"] - whole["y"]) / whole["height"]
    return left, top, left + own["width"] / whole["width"], top + own["height"] / whole["height"]


def test_the_gallery_puts_the_worst_scene_first_and_steps_through_them(visit):
    page = visit("#view=overview&run=0", "all.html")
    page.locator("section:visible").get_by_role("link", name="2 scenes, worst first").click()
    expect(page.locator("#tiles b")).to_have_text(["b", "a"])
    expect(page.locator("#tiles li").first).to_contain_text("3 of 5 facts failed")
    assert loaded_widths(page, "#tiles img") == [200] * 4
    page.select_option("#run-picker select", "1")
    expect(page.locator("#tiles b")).to_have_text(["a", "b"])
    for key, name in (("j", "a"), ("j", "b"), ("k", "a")):
        page.keyboard.press(key)
        expect(page.locator("#scene h1")).to_have_text(f"Scene {name}")
    page.keyboard.press("/")
    page.keyboard.type('"cup on a brown" "wrong attribute"')
    expect(page.locator("#tiles b")).to_have_text(["a"])


def test_a_scene_shows_its_prompt_images_graphs_and_facts(visit):
    page = visit("#view=scenes&scene=a")
    expect(page.locator("#scene .prompt")).to_contain_text("A red cup on a brown dining table.")
    expect(page.locator("#scene .prompt mark.g")).to_have_text(["red"])
    expect(page.locator("#scene .prompt mark.u")).to_have_text(["brown"])
    assert loaded_widths(page, "#scene img") == [200, 200]
    expect(page.locator("#scene .title")).to_have_text(["cup", "dining table"] * 2)
    expect(page.locator(".node")).to_have_text(["cupred", "cupblue", "dining tablebrown", "dining tablebrown"])
    expect(page.locator(".match")).to_have_count(2)
    expect(page.locator(".graphs .failed")).to_have_text(["red"])
    cup, table, edge = (page.locator(part).first.bounding_box() for part in (".node", ".node.color-1", ".edge"))
    for end, node in ((edge["y"], cup), (edge["y"] + edge["height"], table)):
        assert node["y"] < end < node["y"] + node["height"]
    expect(page.locator("#scene tbody tr")).to_have_count(5)
    page.locator("#scene tbody").get_by_role("link", name="The cup is red.").click()
    expect(page.locator(".side blockquote")).to_have_text(["blue", "red"])
    page.get_by_role("link", name="scene a").click()
    expect(page.locator("#scene h1")).to_have_text("Scene a")


def test_a_scene_shows_every_runs_drawing_side_by_side(visit):
    page = visit("#view=scenes&scene=b", "all.html")
    expect(page.locator("#scene figure")).to_have_count(3)
    assert len({figure.bounding_box()["y"] for figure in page.locator("#scene figure").all()}) == 1
    expect(page.locator("#scene .prompt mark.g")).to_have_text(["red", "cup", "on"])
    expect(page.locator(".node.absent")).to_have_text(["missing object"])
    expect(page.locator("#scene tbody tr").first.locator(".badge")).to_have_text(
        ["g 0.0 ✗", "g 1.0 ✓", "u 1.0 ✓", "u 1.0 ✓"]
    )
    page.locator("#scene figcaption a").last.click()
    expect(page.locator("#scene .prompt mark")).to_have_count(0)
    expect(page.locator(".match")).to_have_count(2)


def test_a_stored_run_without_its_prompts_opens(visit):
    page = visit("#view=scenes", "alone.html")
    page.click("#tiles a")
    expect(page.locator("#scene tbody tr")).to_have_count(5)
    expect(page.locator(".match")).to_have_count(2)
    expect(page.locator("#scene .prompt")).to_have_count(0)


def test_the_page_says_scene_and_never_item(visit):
    for name in ("all.html", "more.html"):
        page = visit("#view=facts", name)
        page.keyboard.press("j")
        texts = page.locator("main :is(h1, h2, th, p, li, label > span, .tags a)").all_text_contents()
        assert [text for text in texts if re.search(r"\b[Ii]tems?\b(?!\.csv)", text)] == []


def test_a_benchmarks_own_table_comes_first_with_its_terms(visit):
    visit().set_viewport_size(LAPTOP)
    for view, name, terms in (
        ("", "all", ["IC is internal consistency", "UGG understanding-guided", "Corrected repairs"]),
        ("#view=overview&run=2", "all", ["GGU generation-guided", "ME mutual enhancement"]),
        ("#view=overview&run=0", "more", ["2.0", "100.0", "divides by 100 scenes a category"]),
        ("#view=overview&run=1", "more", ["GtA (generate, then answer)"]),
    ):
        first = visit(view, f"{name}.html").locator("section:visible .card").first
        expect(first.locator("> .note")).to_be_in_viewport(ratio=1)
        assert [term for term in terms if term not in first.inner_text()] == []


def test_unig2u_names_its_runs_and_titles_facts_by_their_questions(visit, site):
    page = visit("#view=overview&run=1", "more.html")
    cards = page.locator("section:visible .headlines a")
    expect(cards).to_contain_text(["of the GtA run", "of the Direct run"])
    cards.filter(has=page.get_by_text("CCTA", exact=True)).click()
    page.select_option("[name=task]", "chartqa100")
    facts = load_run(site / "unig2u").facts
    [question] = facts.query("task == 'chartqa100' and g_answer == '41'")["question"]
    page.locator("#rows a", has_text=question.splitlines()[0]).click()
    expect(page.locator("#detail h2")).to_contain_text(question.splitlines()[0])
    expect(page.locator(".side blockquote").first).to_have_text("41")
    assert loaded_widths(page, "#detail img")


def test_xtc_and_unison_pictures_have_their_marks_from_the_assets_folder(visit):
    page = visit("#view=facts&run=2&scene=101&label=dog&gold=lying", "more.html")
    page.click("#rows a")
    assert page.get_attribute("#detail img", "src").startswith("assets%20%231/")
    assert share_of_image(page, "#detail figure") == pytest.approx((0.25, 0.25, 0.5, 0.5), abs=0.03)
    page.get_by_role("link", name="scene 101").click()
    expect(page.locator("#scene .prompt")).to_contain_text("Draw black lying dog")
    assert loaded_widths(page, "#scene img") == [64, 64]
    page = visit("#view=scenes&run=2&scene=UGG/0", "all.html")
    expect(page.locator("#scene .title")).to_have_text(["target", "answered box", "target"])
    assert share_of_image(page, "#scene figure") == pytest.approx((0.1, 0.1, 0.5, 0.6), abs=0.03)
    box, title = (page.locator(f"#scene {part}").first.bounding_box() for part in (".mask", ".title"))
    assert (title["x"], title["y"]) == pytest.approx((box["x"], box["y"]), abs=6)


def test_the_run_picker_names_benchmarks_and_chooses_the_plots(visit):
    page = visit("#view=plots", "plots.html")
    expect(page.locator("#run-picker option")).to_contain_text(["scenegraph", "scenegraph", "unison"])
    expect(page.locator("section:visible h1")).to_contain_text("on scenegraph")
    before = page.get_attribute("section:visible img", "src")
    page.select_option("#run-picker select", "2")
    expect(page.locator("section:visible h1")).to_contain_text("on unison")
    assert page.get_attribute("section:visible img", "src") != before


def test_filters_follow_only_to_a_run_of_the_same_data(visit):
    page = visit("#view=facts&label=cup&q=red", "all.html")
    page.select_option("#run-picker select", "1")
    expect(page.locator("#count")).to_have_text("2 of 10 facts")
    page.select_option("#run-picker select", "2")
    expect(page.locator("#count")).to_have_text(re.compile(r"^(\d+) of \1 facts"))


def test_a_laptop_shows_a_facts_verdicts_without_scrolling(visit):
    visit().set_viewport_size(LAPTOP)
    for view, name in ((RECOLOURED, "all.html"), ("#view=facts", "more.html")):
        page = visit(f"{view}&run=1", name)
        page.keyboard.press("j")
        for side in (0, 1):
            expect(page.locator(".side").nth(side)).to_be_in_viewport(ratio=1)


def test_search_finds_causes_and_phrases_but_no_hidden_id(visit):
    page = visit("#view=facts", "all.html")
    fact = re.search(r"fact=(\w+)", page.get_attribute("#rows a", "href"))[1]
    digit = re.search(r"\d", fact)[0]
    for query, found in (("missing object", 3), ("red cup", 2), ('"red cup"', 0), ('"cup is red"', 2), (fact[:8], 1)):
        page.fill("#filters [name=q]", query)
        expect(page.locator("#count")).to_have_text(f"{found} of 10 facts")
    page.fill("#filters [name=q]", f"{digit} cup")
    expect(page.locator("#count")).to_have_text("0 of 10 facts")
    page.keyboard.press("Escape")
    expect(page.locator("#filters [name=q]")).to_have_value("")
    expect(page.locator("#count")).to_have_text("10 of 10 facts")


def test_back_returns_to_where_the_page_was_scrolled(visit):
    for view, link in (("overview", "tbody th a"), ("scenes", "#tiles a")):
        page = visit(f"#view={view}&run=2", "all.html")
        last = page.locator(f"section:visible {link}").last
        last.scroll_into_view_if_needed()
        scrolled = page.evaluate("scrollY")
        assert scrolled > 500
        last.click()
        page.wait_for_function("() => scrollY === 0")
        page.go_back()
        page.wait_for_function("(y) => Math.abs(scrollY - y) < 2", arg=scrolled, timeout=3000)


def test_what_was_not_measured_is_no_link(visit):
    page = visit("#view=overview&run=0", "more.html")
    unmeasured = page.locator("section:visible :is(.headlines a, tr)", has_text="not measured")
    assert unmeasured.count() > 3
    expect(unmeasured.and_(page.locator("[href], :has([href])"))).to_have_count(0)
