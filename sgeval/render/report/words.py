"""The page's own wording of what the rest of sgeval says."""

import re

from sgeval.analysis.explanation import Row
from sgeval.analysis.filters import subject_matter

# Not within a name, a path or quotation marks.
_ITEM = re.compile(r"(?<![^\s(])(?:([Aa])n )?([Ii])tem(?=s?(?:'s)?[.,:;)]*(?:\s|$))")


def in_scenes(text: str) -> str:
    """Benchmarks call their unit an item, and the page calls it a scene throughout."""
    return _ITEM.sub(
        lambda found: (f"{found[1]} " if found[1] else "") + ("Scene" if found[2] == "I" else "scene"), text
    )


def title_of(row: Row) -> str:
    """A statement such as "answer: D" or "move 2: up" says nothing without its question."""
    statement, question = row["statement"], row["question"]
    if question and not row["gold"]:
        return str(question)
    if question and statement.endswith(f": {row['gold']}"):
        part = statement.removesuffix(f": {row['gold']}")
        return str(question if part == "answer" else f"({part}) {question}")
    return subject_matter(row)
