"""One fact's explanation, for the terminal and as JSON."""

from pathlib import Path
from typing import Any

import pandas as pd

from sgcore.errors import InputError
from sgcore.fact_table import SIDES, as_rows
from sgcore.graph import Node
from sgcore.lexicon.vocabulary import plain_name
from sgcore.wording import as_score, some_of
from sgeval.analysis.explanation import Explanation, Row, Shown
from sgeval.analysis.summary import OUTCOME_TITLES, QUADRANT_TITLES, answer_of, cause_in_words
from sgeval.metrics.scores import with_classes
from sgeval.support.console import say

FORMAT = "sgeval-explanation/1"
_LABEL_WIDTH = 14


def find_fact(table: pd.DataFrame, prefix: str, run: Path) -> Row:
    """A whole id wins over the longer ids that start with it."""
    found = table[table["fact"] == prefix]
    found = found if len(found) else table[table["fact"].str.startswith(prefix)]
    if found.empty:
        raise InputError(f"{run}: no fact's id starts with {prefix!r}. sgeval facts --all lists the ids.")
    if len(found) > 1:
        ids = some_of(found["fact"].tolist())
        raise InputError(f"{run}: {len(found)} ids start with {prefix!r}: {ids}. Give more of the id.")
    return as_rows(with_classes(found))[0]


def as_json(explanation: Explanation, signature: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        **explanation.row,
        "matched": dict(explanation.pairs),
        "reference": list(map(_image, explanation.reference)),
        "generated": list(map(_image, explanation.generated)),
        "check": explanation.check and explanation.check.model_dump(mode="json"),
        "judge_replies": [reply._asdict() for reply in explanation.replies],
        "signature": signature,
    }


def _image(shown: Shown) -> dict[str, Any]:
    path, ids = shown.image.path, [annotation.node.id for annotation in shown.annotations]
    return {
        "image": path and str(path),
        "found": bool(path and path.is_file()),
        "nodes": [m.node.model_dump(mode="json", exclude_defaults=True) for m in shown.annotations if not m.is_region],
        "edges": [{"source": ids[a.source], "target": ids[a.target], "relation": a.relation} for a in shown.arrows],
        "regions": {
            annotation.node.label: annotation.node.box for annotation in shown.annotations if annotation.is_region
        },
    }


def describe(node: Node) -> str:
    attributes = "; ".join(f"{key.replace('_', ' ')}: {', '.join(vs)}" for key, vs in node.attributes.items() if vs)
    return f"{plain_name(node.label)} {node.id}" + (f" ({attributes})" if attributes else "")


def matched_nodes(explanation: Explanation) -> list[tuple[str, str | None]]:
    """Each reference node and its partner, in words. A node whose graph is not at hand is given by its id."""
    wanted, drawn = (
        {annotation.node.id: describe(annotation.node) for annotation in side[-1].annotations}
        for side in (explanation.reference, explanation.generated)
    )
    return [(wanted.get(node, node), partner and drawn.get(partner, partner)) for node, partner in explanation.pairs]


def verdict(row: Row, side: str) -> str:
    score = row[f"{side}_status"].replace("_", " ") if row[side] is None else as_score(row[side])
    why = row[f"{side}_reason"] or cause_in_words(row[f"{side}_cause"] or "")
    return f"{side} = {score}" + (f": {why}" if why else "")


def check_lines(explanation: Explanation) -> list[tuple[str, str]]:
    """What lies behind the verdict of guided extraction, under titles."""
    if (check := explanation.check) is None:
        return []
    found = {True: "found", False: "not found", None: "undecided"}[check.holds]
    seen = f"the crop {[round(edge) for edge in check.box]}" if check.box else "the whole image"
    lines = {
        "Looked for": f"{check.sought}: {found}, by {check.by}",
        "Confidence": check.confidence is not None and f"{check.confidence:.2f}",
        "Shown": check.question and seen,
        "Asked": check.question,
        "Options": ", ".join(check.options or ()),
        "Reply": check.answer,
    }
    return [(title, text) for title, text in lines.items() if text]


def show_explanation(explanation: Explanation, signature: str) -> None:
    row = explanation.row
    say(row["statement"] or row["question"] or row["fact"], "bold")
    _line("Fact", f"{row['fact']} ({row['kind']}), item {row['item']} of {row['task']}")
    _line("Model", row["model"])
    _line("Gold", row["gold"])
    _line("Question", row["question"])
    _line("Outcome", _outcome(row))
    _line("Flag", row["flag"])
    for side, title in zip(SIDES, ("Drawn", "Answered"), strict=True):
        say()
        _line(title, verdict(row, side), "bold")
        _line("  Answer", answer_of(row, side))
        _line("  Raw reply", row["u_reply"] if side == "u" else None)
        _line("  Scored by", row[f"{side}_judge"])
        for name, text in check_lines(explanation) if side == "g" else ():
            _line(f"  {name}", text)
    say()
    for title, images in (("Reference", explanation.reference), ("Generated", explanation.generated)):
        for shown in images:
            path, names = shown.image.path, [plain_name(annotation.node.label) for annotation in shown.annotations]
            _line(
                title, "no image is recorded" if path is None else f"{path}{'' if path.is_file() else ' (not found)'}"
            )
            for arrow in shown.arrows:
                _line("  Relation", f"{names[arrow.source]} -{arrow.relation}-> {names[arrow.target]}")
            for node in (annotation.node for annotation in shown.annotations if annotation.is_region):
                _line("  Region", f"{node.label} {[round(edge) for edge in node.box or ()]}")
    for wanted, drawn in matched_nodes(explanation):
        _line("Node", wanted)
        _line("  Matched to", drawn or "nothing")
    for reply in explanation.replies:
        say()
        _line("Judge", f"{reply.judge}, on {reply.about}", "bold")
        _line("  Prompt", reply.prompt)
        _line("  Raw reply", reply.reply or f"none ({reply.error or 'it is empty'})")
    say(f"\nSignature: {signature}", "dim")


def _outcome(row: Row) -> str:
    """With the names that the filters of `sgeval facts` take."""
    if quadrant := row["quadrant"]:
        words = dict.fromkeys((QUADRANT_TITLES[quadrant], OUTCOME_TITLES[row["outcome"]]))
        return f"{'; '.join(words)} ({quadrant}, {row['outcome']})"
    if row["pairing"] == "proxy":
        return "a proxy pair, outside CCTA: its g and u are not about one statement"
    return "not paired: CCTA needs both scores"


def _line(label: str, text: str | None, style: str = "") -> None:
    """Further lines are indented, so that an answer cannot pass for one of ours."""
    if text:
        say(label.ljust(_LABEL_WIDTH) + ("\n" + " " * _LABEL_WIDTH).join(text.splitlines()), style)
