"""How UniG2U's own scorers mark an answer, faults included. Its logs hold these marks, so a run must write them."""

import json
import random
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sgcore.protocols import JudgeQuery
from sgeval.benchmarks.realunify.parsers import native_letter
from sgeval.benchmarks.unig2u.results import LETTERS, OPPOSITES
from sgeval.benchmarks.unig2u.tasks import Task
from sgeval.benchmarks.verdicts import is_yes_or_no
from sgeval.metrics.parsers.choice import read_yes_no

_SPANS = tuple(map(re.compile, (r"``([^`]*)``", r"`([^`]*)`", r"\{([^{}]*)\}")))
_LONE_LETTER = re.compile(r"\b[A-D]\b(?!\s[a-zA-Z])")
_X = "([A-Da-d])"
_CASCADE = tuple(
    re.compile(form.replace("X", _X))
    for form in (
        *(r"Answer:\s*+\(X\)", r"(?<!Final )Answer:\s*+X", r"Answer:\s*+X"),
        *(r"\(X\)", r"X\)", r"\{X\}", r"\$X\$", r" X\.", r"\A(?=[\s\S]{0,5}\Z)[\s\S]* X"),
    )
)
_MOVE_LIST = re.compile(r"<ANSWER_JSON>\s*+(\[[^<]*\])\s*+</ANSWER_JSON>", re.IGNORECASE)
_CHOICE_OBJECT = re.compile(r"<FINAL_ANSWER[_\s]JSON>\s*+(\{[^<]*\})\s*+</FINAL_ANSWER[_\s]JSON>", re.IGNORECASE)
_NO_TIME, _LONGEST_EXTRACT, _LONGEST_SOLUTION = -999.0, 200, 50_000


def lone_letter(answer: str) -> str:
    for span in _SPANS:
        answer = found[1] if (found := span.search(answer)) else answer
    return letter[0] if (letter := _LONE_LETTER.search(answer)) else ""


def cascade_letter(answer: str, options: Mapping[str, str]) -> str | None:
    """None where the benchmark draws a letter at random."""
    padded, lowered = f" {answer}", answer.lower()
    if found := next(filter(None, (form.findall(padded) for form in _CASCADE)), None):
        return str(found[-1]).upper()
    texts = {letter: text.lower() for letter, text in options.items()}
    stated = (x for x, text in texts.items() if f"answer: {text}" in lowered or f"answer:{text}" in lowered)
    places = {letter: lowered.rfind(text) for letter, text in texts.items() if text in lowered}
    return next(stated, None) or max(places, key=places.__getitem__, default=None)


def _as_float(text: str) -> float | None:
    with suppress(ValueError):
        return float(text.rstrip("%")) / 100 if text.endswith("%") else float(text)
    return None


def _relaxed(answer: str, gold: str) -> bool:
    said, wanted = _as_float(answer), _as_float(gold)
    return abs(said - wanted) / abs(wanted) <= 0.05 if said is not None and wanted else answer.lower() == gold.lower()


def _offsets(answer: str) -> tuple[int, int]:
    start = next((answer.find(marker) + 7 for marker in ("Output", "Path") if marker in answer), 0)
    lines = re.sub("['\".]", "", answer[start:]).lower().split("\n")
    north, south, east, west = (
        sum(int(found[1]) for line in lines if (found := re.search(rf"{way}[:\s]*+(\d{{1,9}})", line)))
        for way in ("north", "south", "east", "west")
    )
    return north - south, east - west


def _seconds(answer: str, who: str) -> float:
    return float(found[-1]) if (found := re.findall(rf"{who}:\s*+(\d+\.?\d*)", answer, re.IGNORECASE)) else _NO_TIME


def _moves(answer: str) -> list[str]:
    with suppress(ValueError, IndexError, RecursionError):
        return [str(move).strip().lower() for move in json.loads(_MOVE_LIST.findall(answer)[-1])]
    return []


def _choice(answer: str) -> int | None:
    said = None
    with suppress(ValueError, IndexError, RecursionError):
        said = json.loads(_CHOICE_OBJECT.findall(answer)[0]).get("choice")
    if said is None and (loose := re.search(r'"choice"\s*+:\s*+(\d)', answer)):
        said = loose[1]
    with suppress(ValueError, TypeError, OverflowError):
        return int(said or 0) if said is not None else None
    return None


def is_judged(task: Task) -> bool:
    return task.form in ("short", "worked")


def mark(task: Task, doc: int, answer: str, gold: Sequence[str], options: Mapping[str, str]) -> dict[str, Any]:
    """The fields of a row that hold its score. A sliding puzzle's `gold` is as in the data."""
    answer, form = answer.strip(), task.form
    if form == "route":
        said, wanted = _offsets(answer), tuple(round(float(part)) for part in gold)
        names = dict(zip(("pred_ns", "pred_ew", "gt_ns", "gt_ew"), (*said, *wanted), strict=True))
        return {task.metric: {"score": float(said == wanted), **names}}
    if form == "times":
        times = {who: (_seconds(answer, who), float(part)) for who, part in zip(("car", "person"), gold, strict=True)}
        fields = {f"{side}_{who}": pair[n] for who, pair in times.items() for n, side in enumerate(("pred", "gt"))}
        return {task.metric: {"score": sum(abs(a - b) <= 1 for a, b in times.values()) / 2, **fields}}
    if form == "moves":
        due = [OPPOSITES.get(move, move) if task.alias == "sliding" else move for move in map(str.lower, gold)]
        return {task.metric: sum(a == b for a, b in zip(_moves(answer), due, strict=False)) / max(len(due), 1)}
    [key] = gold
    if form == "patch":
        return {task.metric: float(str(_choice(answer)) == key)}
    if form == "value":
        return {task.metric: float(_relaxed(answer, key))}
    if task.is_illusion:
        spellings = (key.lower().replace(joint, " ") for joint in " _-")
        return {task.metric: float(any(spelling in answer.lower() for spelling in spellings))}
    if task.name.startswith("VisualPuzzles"):
        letter = cascade_letter(answer, options) or random.Random(f"{task.name}/{doc}").choice(LETTERS)
        return {task.metric: float(letter == key.upper())}
    letter = lone_letter(answer) if task.name.startswith("mmsi") else native_letter(answer)
    return {task.metric: {"score": float(letter == key.strip().upper()), "gt": key, "pred": letter}}


def _last_boxed(answer: str) -> str | None:
    if (start := answer.rfind("\\boxed{")) < 0:
        return None
    depth = 0
    for brace in re.finditer("[{}]", answer[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return answer[start + len("\\boxed{") : start + brace.start()].strip()
    return None


def short_answer(task: Task, answer: str, is_choice: bool) -> str:
    capitals = "A-Z" if task.name.startswith("phyx") else "A-D" if is_choice else None
    letter = re.search(rf"\b[{capitals}]\b", answer) if capitals else None
    ticked = [span.strip() for span in re.findall("`([^`]+)`", answer) if span.strip()]
    return _last_boxed(answer) or (ticked[-1] if ticked else letter[0] if letter else answer[:_LONGEST_EXTRACT])


def marking_query(task: Task, row: Mapping[str, Any]) -> JudgeQuery:
    """The row is one that waits for its mark."""
    about, answer = row["to_mark"], row["filtered_resps"][0].strip()
    lines = [f"Question: {about['question']}", f"Right answer: {row['target']}"]
    if task.form == "short":
        lines += [
            f"Given answer: {short_answer(task, answer, about['is_choice'])}",
            "Do the two answers mean the same?",
        ]
    else:
        lines += [f"Solution to mark:\n{answer[-_LONGEST_SOLUTION:]}\n"]
        same = (
            "Is its final result mathematically the same as the right answer, allowing for rounding, units and notation"
        )
        if about["construction"]:
            lines += [f"A right construction: {about['construction']}", f"{same}, and is its reasoning rigorous?"]
        else:
            lines += [f"{same}?"]
    keys = {"kind": "mark", "task": task.name, "item": str(row["doc_id"])}
    return JudgeQuery("\n".join([*lines, "Reply with one word: yes or no."]), (), keys, is_yes_or_no, optional=True)


def judged_mark(task: Task, row: Mapping[str, Any], reply: str) -> dict[str, Any] | None:
    if (is_right := read_yes_no(reply)) is None:
        return None
    if task.name.startswith("phyx"):
        return {task.metric: {"true_false": is_right, "answer": row["target"]}}
    return {task.metric: {"score": float(is_right), "gt": row["target"]} if task.form == "short" else float(is_right)}
