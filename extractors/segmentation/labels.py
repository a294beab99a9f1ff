"""Another tool's class names as ours. By name, because COCO's classes are numbered in several ways."""

from collections.abc import Callable, Iterable
from functools import cache

from sgcore.errors import InputError
from sgcore.lexicon import default_lexicon
from sgcore.vocabulary import CLASSES, plain_name
from sgcore.wording import some_of
from sgcore.words import Phrase, words

_SUFFIXES = ("other", "merged", "stuff")


def _bare(name: str) -> Phrase:
    return tuple(word for word in words(name) if word not in _SUFFIXES)


@cache
def our_label(name: str) -> str | None:
    """The spelling decides before synonyms do, which keeps COCO's "table" apart from its "dining table"."""
    concept = default_lexicon().labels.concept
    spelled = (label for label in CLASSES if _bare(name) in (_bare(label), words(plain_name(label))))
    synonyms = (label for label in CLASSES if concept(label) == concept(name))
    return next(spelled, None) or next(synonyms, None)


def check_classes(names: Iterable[str], source: str, warn: Callable[[str], None]) -> None:
    """A class that is lost here would otherwise look like the fault of the model under test."""
    labels = {name: our_label(name) for name in names}
    if not any(labels.values()):
        raise InputError(
            f"{source}: none of its classes ({some_of(list(labels), 3)}) is a COCO class. Use a COCO segmenter."
        )
    if foreign := [name for name, label in labels.items() if not label]:
        warn(f"{source}: {len(foreign)} of its classes are not COCO's, and are left out: {some_of(foreign)}")
    if absent := [label for label in CLASSES if label not in labels.values()]:
        warn(f"{source}: it lacks {len(absent)} of COCO's classes, which will never be found: {some_of(absent)}")
