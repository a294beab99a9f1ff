"""The verifier against true and false statements about photos."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from sgcore.errors import InputError
from sgcore.io.json_files import read_entries
from sgcore.io.paths import as_path, files_under
from sgcore.protocols import View, Vlm
from sgcore.records import Row, Text
from sgcore.run import Estimate
from sgeval.audit.findings import Findings, Sample, sign, warn_of_few
from sgeval.audit.images import audit_images, photos_by_stem
from sgeval.extractors.pipeline import REVISION
from sgeval.extractors.questions import Verifier
from sgeval.extractors.views import GREY
from sgeval.metrics.stats.discrimination import Contrast, estimate_preference, estimate_yes_rates
from sgeval.models.cache import ReplyCache
from sgeval.models.loaded import Loaded

# True and false statements about photos, from the files of VL-CheckList and BLA.

_CHECKLIST_GROUPS = ("relation", "attribute", "object")


class Pair(NamedTuple):
    """`photo` is a file's stem."""

    photo: str
    group: str
    true: str
    false: str


class _Phrases(Row):
    POS: list[Text]
    NEG: list[Text]


class _Captions(Row):
    True1: Text
    True2: Text
    False1: Text
    False2: Text


class _BlaItem(Row):
    image_id: Text
    caption_group: list[_Captions]


def read_pairs(data: Path) -> list[Pair]:
    """Of a file, or of every JSON file under a folder."""
    files = files_under(data, "*.json") if data.is_dir() else [data]
    pairs = [pair for file in files for place, entry in read_entries(file) for pair in _pairs_of(entry, file, place)]
    if not pairs:
        raise InputError(f"{data}: holds no statements. Pass a JSON file of VL-CheckList or BLA, or a folder of them.")
    return pairs


def _pairs_of(entry: object, file: Path, place: str) -> Iterator[Pair]:
    match entry:
        case [str(photo), dict(fields)]:
            phrases = _Phrases.parse(fields, place)
            # VL-CheckList tells the kind of a file by its folder alone.
            folders = (part.lower() for part in reversed(file.absolute().parts[-4:]))
            group = next((name for name in folders if name in _CHECKLIST_GROUPS), "other")
            for true, false in product(phrases.POS, phrases.NEG):
                yield Pair(as_path(photo).stem, group, true, false)
        case {"caption_group": _}:
            item = _BlaItem.parse(entry, place)
            for said in item.caption_group:
                for true, false in product((said.True1, said.True2), (said.False1, said.False2)):
                    yield Pair(item.image_id, "bla", true, false)
        case _:
            raise InputError(
                f'{place}: is neither VL-CheckList\'s [image, {{"POS": ..., "NEG": ...}}] nor an item of BLA, with a '
                "caption_group. Pass their files, or a folder that holds no other JSON."
            )


_MEASURES = {
    "pair_accuracy": "True statement preferred",
    "auroc": "AUROC",
    "false_yes": "Yes to a false statement",
    "true_yes": "Yes to a true statement",
    "yes_alone/pair_accuracy": "True statement preferred, by the yes alone",
    "yes_alone/auroc": "AUROC, by the yes alone",
}
_GROUPS = {"relation": "Relations", "attribute": "Attributes", "object": "Objects", "bla": "BLA", "other": "Other"}
TITLES = _MEASURES | {
    f"{group}/{key}": f"{name}: {title}" for group, name in _GROUPS.items() for key, title in _MEASURES.items()
}
# A packed pass costs the square of its length.
_STATEMENTS_A_VIEW = 100


class VerifierAudit:
    """`blind` shows a grey image in place of each photo, which tells how much the wording alone gives away."""

    def __init__(self, data: Path, images: Path | None, sample: Sample, blind: bool) -> None:
        self._warnings: list[str] = []
        self._blind, pairs = blind, read_pairs(data)
        usual = [folder / "images" for folder in (data.absolute(), *data.absolute().parents)[:5]]
        stems = {pair.photo: pair.photo for pair in pairs}
        found = photos_by_stem(stems, [images] if images else usual, data, self._warnings)
        self._photos = {name: found[name] for name in sample.choose(found)}
        self._pairs = [pair for pair in pairs if pair.photo in self._photos]

    def run(self, loaded: Loaded[Vlm], verifier: Verifier) -> Findings:
        said: dict[str, set[str]] = defaultdict(set)
        for pair in self._pairs:
            said[pair.photo] |= {pair.true, pair.false}

        def verify(name: str, image: Image.Image) -> object:
            shown = Image.new("RGB", image.size, GREY) if self._blind else image
            return _verify(shown, sorted(said[name]), loaded.model, verifier)

        method = f"{REVISION}/{verifier.yes_weight:g}/{verifier.caption_weight:g}" + "/blind" * self._blind
        cache = ReplyCache("statements", loaded.signature, method)
        done = audit_images(self._photos, verify, cache, lambda name: sorted(said[name]))
        pairs = [pair for pair in self._pairs if pair.photo in done.results]
        groups = {group: [pair for pair in pairs if pair.group == group] for group in _GROUPS}
        metrics = _measure(pairs, done.results)
        for group, members in groups.items():
            if members:
                metrics |= {f"{group}/{key}": value for key, value in _measure(members, done.results).items()}
        return Findings(
            audit="verifier",
            signature=sign(sorted(pairs), {"vlm": loaded.signature, "verifier": method}),
            models=loaded.models,
            counts={"images": len(done.results), "pairs": len(pairs)}
            | {f"{group}_pairs": len(members) for group, members in groups.items() if members},
            metrics=metrics,
            seconds=done.seconds,
            warnings=self._warnings + warn_of_few(len(done.results), "image"),
            failures=done.failures,
        )


def _verify(image: Image.Image, statements: list[str], vlm: Vlm, verifier: Verifier) -> dict[str, tuple[float, float]]:
    """Each statement's belief, and the log-odds of a yes. No statement is shown beside its rival."""
    batches = (statements[at : at + _STATEMENTS_A_VIEW] for at in range(0, len(statements), _STATEMENTS_A_VIEW))
    views = [View(image, [choice for text in batch for choice in verifier.choices(text)]) for batch in batches]
    log_odds = {
        choice: float(first - second)
        for view, replies in zip(views, vlm.score(views), strict=True)
        for choice, (first, second) in zip(view.choices, replies, strict=True)
    }
    return {s: (verifier.belief(s, log_odds.__getitem__), log_odds[verifier.question(s)]) for s in statements}


def _measure(pairs: Sequence[Pair], results: dict[str, dict[str, tuple[float, float]]]) -> dict[str, Estimate]:
    beliefs, yeses = (
        [Contrast(p.photo, results[p.photo][p.true][part], results[p.photo][p.false][part]) for p in pairs]
        for part in (0, 1)
    )
    alone = {f"yes_alone/{key}": value for key, value in estimate_preference(yeses).items()}
    return estimate_preference(beliefs) | estimate_yes_rates(yeses) | alone
