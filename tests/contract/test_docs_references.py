"""What the manual points to is there: pages, headings, files, flags, and the messages that it quotes."""

import ast
import re
import runpy
import tomllib
from functools import cache

import pytest

from sgeval.cli import main
from sgeval.support.packages import MODELS
from tests.support.manual import FENCE, GENERATED, INDEX, PAGES, ROOT, blocks, text_of

PACKAGES = ("sgcore", "extractors", "matching", "metrics", "benchmarks", "sgeval")


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", text_of(page))
    assert [link for link in links if not leads_somewhere(PAGES[page], link)] == []


@pytest.mark.parametrize("page", PAGES)
def test_named_source_files_exist(page):
    text = text_of(page)
    paths = re.findall(rf"`((?:{'|'.join(PACKAGES)}|tests|perf)/[a-z_0-9/.]+)`", text)
    paths += [f"perf/{module}.py" for module in re.findall(r"\bperf\.(\w+)", text)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def flags_of(command):
    flags = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
    return flags.union(*map(flags_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", PAGES)
def test_named_flags_exist(page):
    spans = re.findall(r"`((?:--|sgeval )[^`]+)`", FENCE.sub("", text_of(page)))
    assert set(re.findall(r"--[a-z][\w-]*", " ".join(spans))) - flags_of(main) - {"--help"} == set()


def test_the_install_without_torch_lists_every_other_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = {re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"]} - set(MODELS)
    assert needed - set(blocks("installing.md", "sh")[1].split()) == set()


def test_the_index_leads_to_every_page():
    assert {page for page in PAGES if f"({page})" not in text_of(INDEX)} == {"README.md", INDEX}
    assert f"({INDEX})" in text_of("README.md")
    assert list(ROOT.glob("docs/*/**/*.md")) == []


def test_the_references_are_current():
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    assert tuple(pages) == GENERATED
    assert [page for page in pages if pages[page] != text_of(page)] == [], "run make docs"


def test_the_manual_is_short():
    assert sum(len(text_of(page).split()) for page in PAGES if page not in GENERATED) < 25_000


@cache
def strings_in_the_source():
    """Python joins the parts of a string that spans lines. Docstrings are left out, as users do not see them."""
    strings = []
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        strings += [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return "\0".join(strings)


@pytest.mark.slow
def test_the_messages_of_troubleshooting_are_in_the_source():
    ours = text_of("troubleshooting.md").partition("## Other symptoms")[0]
    tables = re.findall(r"^\| Message \|.*\n\|[-|]+\n((?:\|.*\n)+)", ours, re.MULTILINE)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    assert len(cells) > 20
    assert [cell for cell in cells if "`" not in cell] == []
    parts = [part.strip() for quoted in re.findall(r"`([^`]+)`", "".join(cells)) for part in quoted.split("…")]
    assert [part for part in parts if part not in strings_in_the_source()] == []
