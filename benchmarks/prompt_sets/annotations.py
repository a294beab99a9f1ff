"""The facts that a prompt set itself gives for each prompt, and GenEval's own score."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from pydantic import Field, NonNegativeInt

from sgcore.english import as_singular, read_predicate
from sgcore.errors import InputError
from sgcore.facts import PASS_SCORE
from sgcore.lexicon.words import words
from sgcore.records import Row, Text
from sgcore.run import TextTable
from sgcore.wording import as_score
from sgeval.benchmarks.protocol import BenchmarkResult
from sgeval.extractors.text.description import Description, Thing

GENEVAL = "geneval"


class _Wanted(Row):
    label: Text = Field(validation_alias="class")
    count: NonNegativeInt = 1
    color: Text | None = None
    position: tuple[Text, NonNegativeInt] | None = None


class _GenEval(Row):
    include: list[_Wanted]
    exclude: list[_Wanted] = []


def of_geneval(fields: Any, place: str) -> Description:
    """`include` wants at least so many. Only an `exclude` of one more makes the number exact."""
    row, found, groups = _GenEval.parse(fields, place), Description(), []
    limits = {entry.label: entry.count for entry in row.exclude}
    for entry in row.include:
        is_exact = limits.get(entry.label) == entry.count + 1
        colors = [entry.color] if entry.color else []
        groups.append(
            [Thing(entry.label, colors, entry.count)]
            if is_exact
            else [Thing(entry.label, colors) for _ in range(min(entry.count, 20))]
        )
        limits = {label: count for label, count in limits.items() if not (is_exact and label == entry.label)}
    found.things = [thing for group in groups for thing in group] + [
        Thing(label, [], 0) for label, n in limits.items() if n == 1
    ]
    found.unused = [f"fewer than {count} {label}" for label, count in limits.items() if count != 1]
    for entry, group in zip(row.include, groups, strict=True):
        if entry.position and entry.position[1] >= len(groups):
            raise InputError(f"{place}: a position names entry {entry.position[1]}, which `include` lacks. Mend it.")
        found.relations += (
            [(group[0], entry.position[0], groups[entry.position[1]][0])] if entry.position and group else []
        )
    return found


def add_geneval_score(result: BenchmarkResult) -> None:
    """An image is right only if every fact holds. The overall score is the mean over categories, as GenEval's is."""
    table = result.table
    images = pd.DataFrame(
        {"task": table["task"], "item": table["item"], "fails": table["g"] < PASS_SCORE, "lacks": table["g"].isna()}
    )
    images = images.groupby(["task", "item"], sort=False).any()
    # One unscored fact leaves an image undecided, unless another has failed it.
    right = (~images["fails"]).astype(float).where(images["fails"] | ~images["lacks"]).dropna()
    if right.empty:
        return
    by_task = right.groupby("task", sort=False)
    result.native = {str(task): float(mean) for task, mean in by_task.mean().items()}
    result.native |= {"overall": float(by_task.mean().mean()), "images_right": float(right.mean())}
    result.analysis["geneval"] = {str(item): bool(value) for (_, item), value in right.items()}
    rows = [[str(task), str(size), as_score(result.native[task])] for task, size in by_task.size().items()]
    title = (
        "GenEval's all-or-nothing score, by our detector: it differs from GenEval's, so published scores do not compare"
    )
    overall = ["overall", str(len(right)), as_score(result.native["overall"])]
    result.tables = [TextTable(title=title, headers=["Category", "Images", "Right"], rows=[*rows, overall])]


class _GenEval2(Row):
    vqa_list: list[tuple[Text, Text]]


def of_geneval2(fields: Any, place: str) -> Description:
    """Its questions follow fixed forms, and each object has one that counts it."""
    questions, found = _GenEval2.parse(fields, place).vqa_list, Description()
    for question, answer in questions:
        if (counted := re.fullmatch(r"How many (.+) are in the image\?", question)) and words(answer)[0].isdecimal():
            found.things.append(Thing(counted[1], [], int(words(answer)[0][:6])))
    named = {text: thing for thing in found.things for text in (thing.label, as_singular(thing.label))}
    name = "|".join(map(re.escape, sorted(named, key=len, reverse=True))) or "(?!)"
    for question, answer in questions:
        if re.fullmatch(rf"(?:How many (?:{name}) are|Are there any (?:{name})) in the image\?", question):
            continue
        said = (
            re.fullmatch(rf"(?:Is|Are) the ({name}) (.+?)(?: the ({name}))?\?", question)
            if answer.lower() == "yes"
            else None
        )
        if not said:
            found.unused.append(question)
        elif said[3]:
            found.relations.append((named[said[1]], said[2], named[said[3]]))
        else:
            named[said[1]].attributes.append(said[2])
    return found


# DSG's tuples, which DPG-Bench uses too.

_TUPLE = re.compile(r"\s*(\w+)[\s-]*([^(]*?)[\s-]*\((.*)\)\s*", re.DOTALL)
_ARGUMENT = re.compile(r'(?:"[^"]*"|[^,])+')
# These say how the image looks, or what no crop can show.
_UNSEEN = frozenset(("style", "artist", "time", "resolution", "detail", "quality", "count"))


def of_dsg(tuples: Iterable[str]) -> Description:
    found, named = Description(), dict[str, Thing]()

    def thing(name: str) -> Thing:
        owner, _, own = name.lower().rpartition("'s ")
        owned = [known for key, known in named.items() if key.endswith(f"'s {name.lower()}")]
        if name.lower() not in named and len(owned) == 1:  # the "barn's sign" of another tuple
            return owned[0]
        if name.lower() not in named:
            named[name.lower()] = Thing(re.sub(r"_\d+$", "", own).replace("_", " ").strip() or name)
            found.things.append(named[name.lower()])
            found.relations += [(thing(owner), "has", named[name.lower()])] if owner else []
        return named[name.lower()]

    for text in tuples:
        parts = _TUPLE.fullmatch(text)
        arguments = [part.strip() for part in _ARGUMENT.findall(parts[3]) if part.strip()] if parts else []
        match (parts[1].lower(), parts[2].lower(), *arguments) if parts else ():
            case ("entity", _, name):
                thing(name)
            case ("other", "count", name, number) if re.fullmatch(r"(?:==)? ?\d{1,6}", number):
                thing(name).number = int(number.lstrip("= "))
            case ("other", "text rendering", name, quote) if name.lower() != "text":
                thing(name).attributes.append(f"marked {quote}")
            case ("attribute", key, name, value) if key not in _UNSEEN:
                thing(name).attributes.append(value)
            case ("relation", "action", name, verb):
                thing(name).attributes.append(read_predicate(verb, False).as_modifier)
            case ("relation", _, subject, target, predicate):
                found.relations.append((thing(subject), predicate, thing(target)))
            case _:
                found.unused.append(text.strip())
    return found


def with_elements(parsed: Description, elements: Mapping[str, str]) -> Description:
    """TIFA says which words it tests, but not what they belong to. That is left to the parser."""
    for element, sort in elements.items():
        parts = (
            *(f"{t.label} {t.number} {' '.join(t.attributes)}" for t in parsed.things),
            *(r[1] for r in parsed.relations),
        )
        if {word[:4] for word in words(element)} <= {word[:4] for word in words(" ".join(parts))}:
            continue
        if sort in ("object", "animal/human", "animal", "human", "food"):
            parsed.things.append(Thing(element.lower()))
        elif element not in parsed.unused:
            parsed.unused.append(element)
    return parsed
