"""Warnings and failures in few lines. Whatever is held back is counted, in a line that says where to find it."""

import re
from collections.abc import Mapping, Sequence

from sgcore.wording import count_of, some_of

_MOST_WARNINGS, _MOST_FAILURES, _MOST_NAMES = 3, 5, 3
_ON_A_HEADLINE = re.compile(r"\b(G|U|CCTA)\b")
_ON_THE_SCORER = re.compile(r"\b(native|corrected)\b")
# Such as "direct: ", for a run, a mode or a model.
_SOURCE = re.compile(r"(\S+): (.+)", re.DOTALL)


def grouped_warnings(warnings: Sequence[str]) -> list[str]:
    """Those that name a headline score are always shown. Those on the benchmark's own arithmetic come last."""
    sources: dict[str, list[str]] = {}
    for warning in dict.fromkeys(warnings):
        found = _SOURCE.fullmatch(warning)
        sources.setdefault(found[2] if found else warning, []).append(found[1] if found else "")
    texts = sorted(sources, key=lambda text: (not _ON_A_HEADLINE.search(text), bool(_ON_THE_SCORER.search(text))))
    shown = max(_MOST_WARNINGS, sum(bool(_ON_A_HEADLINE.search(text)) for text in texts))
    shown += len(texts) == shown + 1  # to count one would take as many lines as to show it
    lines = [f"{some_of(sources[text])}: {text}" if all(sources[text]) else text for text in texts[:shown]]
    if rest := [text for text in texts[shown:] for _ in sources[text]]:
        own = sum(bool(_ON_THE_SCORER.search(text)) for text in rest)
        share = f", {own} of them on the benchmark's own arithmetic" * bool(own)
        lines.append(f"{len(rest)} more warnings may bear on these scores{share}. --verbose lists them.")
    return lines


def grouped_failures(failures: Mapping[str, str], flag: str) -> list[str]:
    """A line for each reason. `flag` is the option that lists them all."""
    names: dict[str, list[str]] = {}
    for name, message in failures.items():
        names.setdefault(message, []).append(name)
    shown = list(names.items())[:_MOST_FAILURES]
    lines = [f"failed: {some_of(own, _MOST_NAMES)}: {message}" for message, own in shown]
    if rest := len(failures) - sum(len(own) for _, own in shown):
        lines.append(f"... and {count_of(rest, 'more failure')}, which {flag} lists.")
    return lines
