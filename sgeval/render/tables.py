"""A table, and its text for the terminal, Markdown and LaTeX; `parts.html` gives its HTML. Any cell stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from sgcore.run import Estimate, TextTable
from sgcore.wording import as_score
from sgeval.analysis.summary import with_interval
from sgeval.support.console import say, show_table

_BLANK = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
NUMBER = re.compile(r"-|[<+-]?[\d.]+( to -?[\d.]+)?")
# The last two keep GitHub from making links and emoji.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$@]|(?<=www)\.|:(?=\S)")
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "†": r"\dag{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, these would be read as arguments of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_LATEX_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆøØœŒłŁıİ‘’“”–—…°×]")  # noqa: RUF001
_LATEX_LINE = 36
GROUP = "Group"
# More would shrink the table past reading, so they go under their values.
_MOST_INTERVALS_IN_LINE = 2


class Figure(NamedTuple):
    estimate: Estimate
    is_best: bool = False
    mark: str = ""


class Link(NamedTuple):
    """`facts` is how many facts `href` lists, where the page says so."""

    title: str
    href: str
    facts: int | None = None


class Table(NamedTuple):
    """Only HTML shows `links`, which are by row and column. One with no title is the cell's own; others follow it."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Figure | str]]
    notes: Sequence[str] = ()
    unbroken: Sequence[str] = ()
    verdict: str = ""
    links: Mapping[tuple[int, int], Sequence[Link]] = {}

    @classmethod
    def of(cls, stored: TextTable) -> "Table":
        return cls(stored.title, stored.headers, stored.rows)

    def linked(self, href: Callable[[int, int], str | None]) -> "Table":
        places = product(range(len(self.rows)), range(len(self.headers)))
        return self._replace(links={place: [Link("", found)] for place in places if (found := href(*place))})

    def by_group(self) -> list["Table"]:
        """One for each value of its group column. The notes go under the last."""
        if GROUP not in self.headers:
            return [self]
        at, groups = self.headers.index(GROUP), dict[str, list[Sequence[Figure | str]]]()
        for row in self.rows:
            groups.setdefault(str(row[at]), []).append([*row[:at], *row[at + 1 :]])
        headers = [header for header in self.headers if header != GROUP]
        *parts, last = (Table(f"{self.title}: {name}", headers, rows) for name, rows in groups.items())
        return [*parts, last._replace(notes=self.notes, verdict=self.verdict)]

    @property
    def text_columns(self) -> set[int]:
        """The first, and those that hold words. The others are aligned as numbers."""
        listing = {column for (_, column), links in self.links.items() if links[0].title}
        cells = ((column, cell) for row in self.rows for column, cell in enumerate(row))
        return (
            {0} | listing | {at for at, cell in cells if isinstance(cell, str) and cell and not NUMBER.fullmatch(cell)}
        )


def show_in_terminal(table: Table) -> None:
    say(table.title, "bold")
    rows = ([c if isinstance(c, str) else with_interval(c.estimate) + c.mark for c in row] for row in table.rows)
    show_table(table.headers, rows, table.unbroken)
    if table.verdict:
        say(table.verdict, "bold")
    for line in table.notes:
        say(line, "dim")
    if table.verdict or table.notes:
        say()


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _BLANK.sub(" ", text))


def as_markdown(table: Table) -> str:
    def cell(content: Figure | str) -> str:
        if isinstance(content, str):
            return markdown_text(content)
        value, gap, interval = with_interval(content.estimate).partition(" ")
        return (f"**{value}**" if content.is_best else value) + gap + interval + content.mark

    head, *body = ("| " + " | ".join(map(cell, row)) + " |" for row in [table.headers, *table.rows])
    rule = "|" + "".join("---:|" if is_numeric else "---|" for is_numeric in _numeric_columns(table))
    blocks = f"**{markdown_text(table.title).strip()}**", "\n".join([head, rule, *body])
    remarks = filter(None, (table.verdict, " ".join(table.notes)))
    return "\n\n".join([*blocks, *map(markdown_text, remarks)]).rstrip() + "\n"


def latex_text(text: str) -> str:
    """A character that pdfLaTeX has no glyph for would stop it, so it is given by its code: U+732B."""

    def set_in_type(sign: str) -> str:
        is_latin = sign < "\u0180" and _LATEX_ACCENTED.fullmatch(unicodedata.normalize("NFD", sign))
        is_known = sign.isascii() or sign in _LATEX or is_latin or _LATEX_ACCENTED.fullmatch(sign)
        return _LATEX.get(sign, sign) if is_known else f"(U+{ord(sign):04X})"

    signs = unicodedata.normalize("NFC", _BLANK.sub(" ", text))
    return re.sub("-(?=-)|'(?=')", r"\g<0>{}", "".join(map(set_in_type, signs)))


def as_latex(table: Table) -> str:
    """A float that needs booktabs and graphicx, and shrinks to the line's width if it must."""
    stacks = any(sum(isinstance(cell, Figure) for cell in row) > _MOST_INTERVALS_IN_LINE for row in table.rows)
    cells = ([_latex_cell(cell, stacks) for cell in row] for row in [table.headers, *table.rows])
    head, *body = ("    " + " & ".join(row) + r" \\" for row in cells)
    columns = "".join("r" if is_numeric else "l" for is_numeric in _numeric_columns(table))
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{latex_text(' '.join([f'{table.title}.', table.verdict, *table.notes]))}}}",
        r"  \smallskip",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{{columns}}}",
        *(r"    \toprule", head, r"    \midrule", *body, r"    \bottomrule"),
        r"  \end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _stacked(lines: Sequence[str], alignment: str) -> str:
    return rf"\begin{{tabular}}[t]{{@{{}}{alignment}@{{}}}}" + r" \\ ".join(lines) + r"\end{tabular}"


def _latex_cell(content: Figure | str, stacks: bool) -> str:
    if isinstance(content, str):
        lines = [latex_text(line) for line in textwrap.wrap(content, _LATEX_LINE, break_long_words=False)]
        if len(lines) > 1:
            return _stacked(lines, "l")
        return re.sub(r"^-(?=\d+\.\d+$)", "$-$", "".join(lines))
    value, low, high = (as_score(number) for _, number in content.estimate)
    text = rf"\textbf{{{value}}}" if content.is_best else value
    if content.estimate.low is not None:
        interval = rf"{{\scriptsize[{low}, {high}]}}"
        text = _stacked([text, interval], "r") if stacks else f"{text} {interval}"
    return re.sub(r"-(?=\d)", "$-$", text) + content.mark


def _numeric_columns(table: Table) -> list[bool]:
    columns = ([row[n] for row in table.rows] for n in range(len(table.headers)))
    return [all(isinstance(cell, Figure) or NUMBER.fullmatch(cell) for cell in column) for column in columns]
