"""False variants of true questions, to catch a model that says yes to everything."""

import re
from collections.abc import Callable, Sequence

from sgcore.english import indefinite
from sgcore.ids import fact_id
from sgcore.lexicon import Lexicon, default_lexicon
from sgcore.lexicon.words import Phrase, words
from sgcore.wording import plural
from sgeval.benchmarks.claims.reading import Claim, read_claim

# Far apart on the colour wheel, and seldom a second colour of the same thing.
_COLORS = ("purple", "green", "orange", "blue", "red", "yellow")
_NEIGHBOURS = {"purple": ("pink", "blue"), "orange": ("red", "yellow", "brown"), "red": ("pink", "orange", "brown")}
# Things that a scene is unlikely to hold unless its description says so.
_STRANGERS = ("giraffe", "toaster", "fire hydrant", "surfboard", "zebra", "parking meter", "snowboard", "elephant")
_OPPOSITES = [("left", "right"), ("above", "below"), ("in front of", "behind"), ("on top of", "under")]


def false_variant(question: str, context: Sequence[str]) -> str | None:
    """A question whose answer is no wherever this one's is yes. `context` is all that is said of the same image."""
    lexicon = default_lexicon()
    claim = read_claim(question, lexicon)
    if claim is None:
        return None
    said = words(" ".join(context))
    turn = int(fact_id(question, *context), 16)
    if claim.kind == "object":
        return _stranger(said, turn, lexicon)
    if claim.kind == "count":
        return _miscounted(question, claim)
    if claim.kind == "relation":
        # With a second such thing about, the opposite may hold too.
        return None if _may_be_several(claim, context, lexicon) else _turned(question)
    return None if _may_be_several(claim, context, lexicon) else _recoloured(question, claim, said, turn, lexicon)


def _stranger(said: Phrase, turn: int, lexicon: Lexicon) -> str | None:
    named = [mention.concept for mention in lexicon.labels.mentions(said)]
    absent = [s for s in _STRANGERS if not any(lexicon.labels.overlap(lexicon.labels.concept(s), n) for n in named)]
    return f"Is there {indefinite(absent[turn % len(absent)])}?" if absent else None


def _miscounted(question: str, claim: Claim) -> str | None:
    if claim.bound not in ("exactly", "about") or claim.count < 2:
        return None
    return _replaced(question, lambda text: words(text) == (str(claim.count),), str(2 * claim.count + 2))


def _may_be_several(claim: Claim, context: Sequence[str], lexicon: Lexicon) -> bool:
    names = {thing.name[-1] for thing in (claim.subject, claim.target) if thing}
    spoken = set(re.findall(r"\w+", " ".join(context).lower()))
    return any(plural(name) in spoken or _is_counted(name, context, lexicon) for name in names)


def _is_counted(name: str, context: Sequence[str], lexicon: Lexicon) -> bool:
    claims = filter(None, (read_claim(text, lexicon) for text in context))
    return any(claim.count > 1 and claim.subject.name[-1] == name for claim in claims)


def _turned(question: str) -> str | None:
    for one, other in (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES)):
        changed, count = re.subn(rf"\b{one}\b", other, question, flags=re.IGNORECASE)
        if count == 1:
            return changed
    return None


def _recoloured(question: str, claim: Claim, said: Phrase, turn: int, lexicon: Lexicon) -> str | None:
    values = lexicon.values
    asked = claim.value or claim.subject.values[-1]
    other: Phrase | None
    if values.is_color(asked):
        used = {values.lineage(mention.concept)[-1][0] for mention in values.mentions(said, [asked])}
        free = [color for color in _COLORS if used.isdisjoint((color, *_NEIGHBOURS.get(color, ())))]
        other = (free[turn % len(free)],) if free else None
    else:
        other = values.opposite(asked)
    return _replaced(question, lambda text: values.concept(text) == asked, " ".join(other)) if other else None


def _replaced(question: str, fits: Callable[[str], bool], new: str) -> str | None:
    """The last words that fit are replaced, and the rest stays as it was put."""
    tokens = question.rstrip("?. ").split()
    for end in range(len(tokens), 1, -1):
        for start in range(max(1, end - 2), end):
            if fits(" ".join(tokens[start:end])) and tokens[start].lower() not in ("a", "an", "the"):
                has_article = tokens[start - 1].lower() in ("a", "an")
                head = [*tokens[: start - 1], indefinite(new)] if has_article else [*tokens[:start], new]
                return " ".join([*head, *tokens[end:]]) + "?"
    return None
