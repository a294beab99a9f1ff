"""Where an XTC-Bench run directory keeps what."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sgcore.errors import InputError
from sgcore.io.json_files import read_entries
from sgcore.io.paths import files_under, listed, locate
from sgcore.wording import some_of

QUESTIONS = "vqa_questions/generated_questions.json"
GENERATION = "final_graphs_pt"
UNDERSTANDING = "vqa_outputs"
DRAWN_GRAPHS = "11_graph_merge_pt"


def is_bundle(folder: Path) -> bool:
    return locate(folder, QUESTIONS).is_file()


@dataclass(frozen=True)
class RunDirectory:
    """`task` names it among pooled ones. `chosen` are the files that the user picked where there are several."""

    path: Path
    task: str
    chosen: Sequence[Path] = ()

    def models(self) -> list[str]:
        holders = (self.path / name for name in (GENERATION, UNDERSTANDING, DRAWN_GRAPHS))
        return sorted({found.name for holder in holders for found in listed(holder, "[!_]*") if found.is_dir()})

    def generation_scores(self, model: str) -> Path | None:
        return self._only(self.path / GENERATION / model, "ige_scored")

    def understanding_scores(self, model: str) -> Path | None:
        return self._only(self.path / UNDERSTANDING / model, "scored")

    def merged_answers(self, model: str) -> Path | None:
        return self._only(self.path / UNDERSTANDING / model, "merged")

    def answer_chunks(self, model: str) -> list[Path]:
        return list(files_under(self.path / UNDERSTANDING / model, "*_answers*.jsonl"))

    def alignment(self, model: str) -> Path:
        return locate(self.path / GENERATION / model, "scene_graphs_matched.json")

    def flattened_graphs(self, model: str) -> Path:
        return locate(self.path / GENERATION / model, "scene_graphs_for_matching.json")

    def _only(self, folder: Path, stage: str) -> Path | None:
        found = listed(folder, f"{stage}_*.jsonl")
        picked = list(filter(self.is_chosen, found)) or found
        if len(picked) > 1:
            raise InputError(
                f"{folder}: holds {' and '.join(path.name for path in picked)}, and only one can be scored. "
                "Pick it with --use FILE, or move the others away."
            )
        if picked and not self.is_chosen(picked[0]) and not f"{picked[0].stem}_".startswith(f"{stage}_{folder.name}_"):
            raise InputError(
                f"{picked[0]}: is named after another model than its folder. Rename it, or pick it with --use FILE."
            )
        return picked[0] if picked else None

    def is_chosen(self, path: Path) -> bool:
        return any(path.samefile(chosen) for chosen in self.chosen)


def load_directories(paths: Sequence[Path], chosen: Sequence[Path]) -> list[RunDirectory]:
    """In the order of their names, so that the order of the arguments changes nothing."""
    resolved = [path.resolve() for path in paths]
    if twice := [path for path, place in zip(paths, resolved, strict=True) if resolved.count(place) > 1]:
        raise InputError(f"{twice[-1]}: is given twice, so its facts would count twice. Name each directory once.")
    depth = 1
    while len({place.parts[-depth:] for place in resolved}) < len(resolved):
        depth += 1
    directories = [
        RunDirectory(path, "/".join(place.parts[-depth:]), chosen) for path, place in zip(paths, resolved, strict=True)
    ]
    for directory in directories:
        if not directory.models():
            below = sorted({str(found.parent) for found in directory.path.glob(f"*/{GENERATION}")})
            raise InputError(
                f"{directory.path}: no model's folder in {GENERATION}/, {UNDERSTANDING}/ or {DRAWN_GRAPHS}/. "
                f"Pass an XTC-Bench run directory{f', such as {some_of(below)}' if below else ''}."
            )
    for file in chosen:
        holders = [place / name for place in paths for name in (GENERATION, UNDERSTANDING)]
        candidates = (
            found
            for holder in holders
            for found in files_under(holder, "*.jsonl")
            if found.name.startswith(("ige_scored_", "scored_", "merged_"))
        )
        if not file.is_file() or not any(file.samefile(found) for found in candidates):
            raise InputError(f"{file}: is no score file of these directories. Pass --use one of the files there.")
    return sorted(directories, key=lambda directory: directory.task)


def judge_of(scores: Path) -> str:
    """From the judge's summary beside a score file."""
    summary = locate(scores.parent, scores.stem.replace("scored", "metrics", 1) + ".json")
    entries = [entry for _, entry in read_entries(summary)] if summary.is_file() else []
    return next((str(e["judge_model"]) for e in entries if isinstance(e, dict) and e.get("judge_model")), "unstated")


# The many names that XTC-Bench's files give one image.

_NUMBERED_FILE = re.compile(r"0*(\d+)(?:\.\w+)?")


@lru_cache(maxsize=4096)
def image_key(name: str) -> str:
    """One id for 101, "101", "101.jpg" and "images/000000000101.jpg"."""
    name = name.strip().replace("\\", "/").rpartition("/")[2]
    numbered = _NUMBERED_FILE.fullmatch(name)
    return numbered[1] if numbered else re.sub(r"\.(jpe?g|png|webp)$", "", name, flags=re.IGNORECASE)


def by_image(files: Iterable[Path], prefix: str = "") -> dict[str, Path]:
    """Files that are named after images."""
    found: dict[str, Path] = {}
    for file in files:
        item = image_key(file.stem[len(prefix) :])
        if found.setdefault(item, file) != file:
            raise InputError(f"{found[item]} and {file} are both of image {item}. Keep one of them.")
    return found
