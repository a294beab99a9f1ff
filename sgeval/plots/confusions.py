"""Gold values against those that were drawn and answered, and g against u."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, PowerNorm

from sgcore.errors import InputError
from sgcore.facts import PASS_SCORE, TOP_GRADE
from sgcore.lexicon.words import words
from sgeval.metrics.parsers.choice import read_choice, read_label, read_yes_no
from sgeval.metrics.scores import has_responded, is_paired, is_proxy
from sgeval.plots.chart import Chart
from sgeval.plots.entries import Measured, choose, proxy_note, require, require_pairs
from sgeval.plots.heat import HeatMap, heat_maps
from sgeval.plots.style import RED, plain

# Gold values against those that were drawn and answered.

_SIDES = {"g": "Drawn", "u": "Answered"}
_OTHER, _NONE = "(other)", "(none)"
# In letters. Longer gold answers are sentences, which never recur.
_LONGEST_GOLD = 14
# Values of two forms cannot be mistaken for one another, so they never share a matrix.
_YES_NO, _LETTER, _WORDS = "yes_no", "letter", "words"
_FORMS = {_YES_NO: "yes or no", _LETTER: "a letter", _WORDS: "a word or a number"}
_VALUES, _EXTRA_VALUES, _LONGEST_VALUE = 8, 2, 2


def confusion(runs: Sequence[Measured], of: str | None = None, top: int | None = None) -> Chart:
    tables = {entry.name: _valued(entry.facts) for entry in runs}
    sides = {name: [side for side in _SIDES if _has_answers(facts, side)] for name, facts in tables.items()}
    require(runs, lambda e: sides[e.name], "no fact has a gold value and an answer", "Try joint, which needs neither")
    group = _commonest_group(list(tables.values())) if of is None else of
    everything = pd.concat(tables.values())
    choose("of", group, sorted({*everything["kind"], *everything["key"].dropna(), *everything["group"]}))
    chosen = {name: facts[facts[["kind", "key", "group"]].isin([group]).any(axis=1)] for name, facts in tables.items()}
    form = pd.concat(chosen.values())["form"].mode()[0]
    tables = {name: facts[facts["form"] == form] for name, facts in chosen.items()}
    sides = {name: [side for side in _SIDES if _has_answers(facts, side)] for name, facts in tables.items()}
    require(runs, lambda e: sides[e.name], f"no {group} fact has an answer", "Choose another kind or key")
    spelling: dict[str, str] = {}
    counts = Counter(_spelled(gold, spelling) for facts in tables.values() for gold in facts["gold"])
    golds = sorted((gold for gold, _ in counts.most_common(top or _VALUES)), key=_natural)
    read = {
        (name, side): _read(facts, side, golds, list(counts), spelling)
        for name, facts in tables.items()
        for side in _SIDES
        if any(side in found for found in sides.values())
    }
    strays: Counter[str] = Counter()
    for found in read.values():
        strays.update(
            value for (_, value), n in found.items() if value not in (*golds, _OTHER, _NONE) for _ in range(n)
        )
    values = [*golds, *(value for value, n in strays.most_common(_EXTRA_VALUES) if n > 1)]
    given = {value for found in read.values() for _, value in found}
    values += [_OTHER] * bool(given - {*values, _NONE}) + [_NONE] * (_NONE in given)
    maps = [
        _heat_map(f"{name}\n{_SIDES[side]}", found if side in sides[name] else Counter(), golds, values)
        for (name, side), found in read.items()
    ]
    count, total = sum(map(len, tables.values())), sum(entry.summary.facts.total for entry in runs)
    what = plain(group).replace("_", " ")
    which = f"those whose gold is {_FORMS[form]}" if group == form else f"those of {what!r}"
    which += f" whose gold is {_FORMS[form]}" * (count < sum(map(len, chosen.values())))
    notes = [f"{count:,} of {total:,} facts: {which}."] * (count < total) + proxy_note(runs)
    notes += ["Numbers count facts. The diagonal holds all that were scored right."]
    notes += [f"{_NONE}: no object, or no response."] * (_NONE in values)
    notes += [f"The {len(golds)} commonest of {len(counts)} gold values."] * (len(golds) < len(counts))
    labels = "Value given", f"Gold {what if form == _WORDS and group != 'other' else 'answer'}", "Row (%)"
    return heat_maps(
        maps, (values, golds), labels, ScalarMappable(Normalize(0, 100), "Blues"), notes, 4 if len(runs) > 3 else 2
    )


def _valued(facts: pd.DataFrame) -> pd.DataFrame:
    """With each fact's `form`, and its `group`: the form of a closed answer, or else its key or kind."""
    facts = facts[~is_proxy(facts) & (facts["gold"].fillna("").str.strip() != "")]
    gold = facts["gold"].str.strip().str.rstrip(".")
    is_closed = [gold.str.casefold().isin(("yes", "no")), gold.isin(list(ascii_uppercase))]
    form = pd.Series(np.select(is_closed, [_YES_NO, _LETTER], _WORDS), facts.index)
    return facts.assign(form=form, group=form.where(form != _WORDS, facts["key"].fillna(facts["kind"])))


def _has_answers(facts: pd.DataFrame, side: str) -> bool:
    return bool((facts[f"{side}_answer"].notna() & facts[side].notna()).any())


def _commonest_group(tables: Sequence[pd.DataFrame]) -> str:
    """The largest group that every run has. Those with several short values come first."""
    groups = [facts["group"] for facts in tables]
    if not (shared := set.intersection(*map(set, groups))):
        raise InputError("the runs have no kind of fact in common. Plot each alone.")
    golds = tables[0].groupby(groups[0])["gold"]
    values, sizes = golds.nunique(), golds.size()
    varied = (values > 1) & golds.agg(lambda texts: texts.str.len().mean() <= _LONGEST_GOLD)
    return str(max(sorted(shared), key=lambda name: (varied[name], sizes[name])))


def _spelled(text: str, spelling: dict[str, str]) -> str:
    """ "Red." and "red" are one value, under the spelling that came first. A sign or a list keeps its own."""
    shown = plain(text).rstrip(".")
    return spelling.setdefault(" ".join(words(shown)) if shown[:1].isalpha() else shown, shown)


def _read(
    facts: pd.DataFrame, side: str, golds: Sequence[str], known: Sequence[str], spelling: dict[str, str]
) -> Counter[tuple[str, str]]:
    scored = facts[facts[side].notna()]
    columns = (
        scored["gold"],
        scored[f"{side}_answer"].fillna(""),
        scored[side] >= PASS_SCORE,
        has_responded(scored, side),
    )
    found: Counter[tuple[str, str]] = Counter()
    for (written, answer, right, responded), count in Counter(zip(*columns, strict=True)).items():
        if (gold := _spelled(written, spelling)) not in golds:
            continue
        value = gold if right else _named(answer, gold, known, spelling) if responded else _NONE
        # A reversed relation names the gold value, and is wrong.
        found[gold, _OTHER if value == gold and not right else value] += count
    return found


def _named(answer: str, gold: str, known: Sequence[str], spelling: dict[str, str]) -> str:
    if gold.casefold() in ("yes", "no"):
        said = read_yes_no(answer)
        return _OTHER if said is None else _spelled("yes" if said else "no", spelling)
    if len(gold) == 1 and gold in ascii_uppercase:
        return (
            read_choice(
                answer, dict.fromkeys([*ascii_uppercase[:5], *(value for value in known if len(value) == 1)], "")
            )
            or _OTHER
        )
    if 0 < len(words(answer)) <= _LONGEST_VALUE:
        return _spelled(answer, spelling) or _OTHER
    return read_label(answer, [value for value in known if value[:1].isalnum()]) or _OTHER


def _heat_map(title: str, found: Counter[tuple[str, str]], golds: Sequence[str], values: Sequence[str]) -> HeatMap:
    counts = np.zeros((len(golds), len(values)))
    for (gold, value), count in found.items():
        counts[golds.index(gold), values.index(value if value in values else _OTHER)] += count
    totals = counts.sum(axis=1, keepdims=True)
    texts = [[f"{count:.0f}" * bool(count) for count in row] for row in counts]
    return HeatMap(title + " (not measured)" * (not found), 100 * counts / np.where(totals > 0, totals, np.nan), texts)


def _natural(value: str) -> tuple[int, str]:
    return (len(value) if value.isdecimal() else 99, value.casefold())


# The joint distribution of g and u.

_GRADES = np.arange(TOP_GRADE + 1) / TOP_GRADE


def joint(runs: Sequence[Measured]) -> Chart:
    require_pairs(runs)
    scores = [entry.facts.loc[is_paired(entry.facts), ["g", "u"]].to_numpy() for entry in runs]
    seen = np.unique(np.concatenate(scores))
    levels = _GRADES[[0, -1]] if np.isin(seen, (0, 1)).all() else _GRADES
    maps = []
    for entry, pairs in zip(runs, scores, strict=True):
        # Down, so that no score crosses the pass mark.
        g, u = np.searchsorted(levels, pairs.T, side="right") - 1
        counts = np.bincount(g * len(levels) + u, minlength=len(levels) ** 2).reshape(len(levels), -1)
        shares = 100 * counts[::-1] / len(pairs)
        texts = [[f"{share:.0f}" if share >= 1 else "<1" * bool(share) for share in row] for row in shares]
        maps.append(HeatMap(f"{entry.name}\n{len(pairs):,} paired", shares, texts))
    wrong = int((levels < PASS_SCORE).sum())

    def divide(ax: Axes) -> None:
        ax.axvline(wrong - 0.5, color=RED, lw=0.7)
        ax.axhline(len(levels) - wrong - 0.5, color=RED, lw=0.7)

    names = [f"{level:g}" for level in levels]
    colours = ScalarMappable(PowerNorm(0.5, 0, max(found.values.max() for found in maps)), "Blues")
    notes = [f"The lines divide wrong from right, at {PASS_SCORE}."]
    notes += ["Scores are rounded down to fifths."] * (not np.isin(seen, _GRADES).all())
    labels = "Understanding score u", "Generation score g", "Paired facts (%)"
    return heat_maps(maps, (names, names[::-1]), labels, colours, notes, 4 if len(runs) > 6 else 3, divide)
