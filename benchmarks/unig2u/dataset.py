"""UniG2U's Parquet files, as the questions and drawing requests of its 31 tasks."""

import base64
import hashlib
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sgcore.errors import InputError
from sgcore.images import open_image
from sgcore.io.atomic import atomic_write
from sgcore.io.paths import first_file
from sgeval.benchmarks.chains import Templates
from sgeval.benchmarks.unig2u.data import illusion_label
from sgeval.benchmarks.unig2u.results import LETTERS
from sgeval.benchmarks.unig2u.tasks import Task

Row = Mapping[str, Any]

# The classes of IllusionBench. Taken from the file names, the lists could be shorter, and the task easier.
_SCENES = (
    *("Ocean", "Origami", "Forest", "Cloud", "Sand_dune", "Medieval_Village", "City", "Underwater_ruins", "Museum"),
    *("Bazaar_market", "Time_square"),
)
_SHAPES = {
    "icon": "Animal,Face_Emoji,Music,Sport,Stationery,Vehicle",
    "in": "Airplane,Bicycle,Bird,Bottle,Car,Cat,Dog,Dolphin,Fork,Guitar,Mug,Panda,Paper_clip,Sailboat,Scooter,Teapot",
    "logo": "Adidas,Amazon,Apple,Audi,BMW,Mercedes Benz,Facebook,Google,Instagram,Mcdonalds,Nasa,Nike,Olympics,"
    "Playstation,Puma,Reebok,Spotify,Starbucks,Tesla,Telegram,Ubuntu",
}
_AIDS = {
    "mental_reconstruction": "reconstruction_aid",
    "attentional_focusing": "focusing_aid",
    "mental_tracking": "tracking_aid",
    "fine_grained": "detail_aid",
    "visual_tracking": "trajectory_aid",
}


@dataclass(frozen=True)
class Problem:
    """`question` and `aid` are as they are sent. `extra` goes into gold.json, and `to_mark` to the judge."""

    question: str
    aid: str
    gold: Sequence[str]
    images: Sequence[Any]
    options: Mapping[str, str] = field(default_factory=dict)
    extra: Mapping[str, Any] = field(default_factory=dict)
    to_mark: Mapping[str, Any] = field(default_factory=dict)


def _for_judge(question: str, is_choice: bool = False, construction: str | None = None) -> dict[str, Any]:
    return {"question": question, "is_choice": is_choice, "construction": construction}


def _realunify(task: Task, row: Row, say: Templates) -> Problem:
    aid = say(_AIDS[task.alias], question=row["question"])
    return Problem(row["evaluation_prompt"], aid, [row["answer"]], [row["image"]])


def _map(task: Task, row: Row, say: Templates) -> Problem:
    images = [row["example_image"], row["test_image"]]
    return Problem(say("map"), say("map_aid"), [row["gt_north_south"], row["gt_east_west"]], images)


def _collision(task: Task, row: Row, say: Templates) -> Problem:
    moving = {f"{who}_{what}": row[f"{who}_{what}"] for who in ("car", "person") for what in ("dir", "speed")}
    images = [row["icon_image"], row["example_image"], row["test_image"]]
    return Problem(
        say("collision", **moving), say("collision_aid", **moving), [row["gt_car"], row["gt_person"]], images
    )


def _plane(task: Task, row: Row, say: Templates) -> Problem:
    text = row["problem"].replace("<image>", "").strip()
    asked = say("plane", question=text), say("geometry_aid", question=text)
    return Problem(*asked, [row["answer"]], (row["images"] or [None])[:1], to_mark=_for_judge(text))


def _solid(task: Task, row: Row, say: Templates) -> Problem:
    text, lines = row["question"], row["auxiliary_line_description"]
    asked, extra = (
        (say("solid", question=text), say("geometry_aid", question=text)),
        {"auxiliary_line_description": lines},
    )
    return Problem(*asked, [row["answer"]], [row["original_image"]], {}, extra, _for_judge(text, construction=lines))


def _physics(task: Task, row: Row, say: Templates) -> Problem:
    text = row["question"]
    return Problem(text, say(f"{task.alias}_aid"), [row["answer"]], [row["image"]], to_mark=_for_judge(text))


def _babyvision(task: Task, row: Row, say: Templates) -> Problem | None:
    if row["type"] != task.metric:
        return None
    is_choice, text = row["ansType"] == "choice", row["question"].strip()
    options = _lettered(row["options"] if is_choice else None)
    gold = chr(ord("A") + int(row["choiceAns"])) if is_choice else row["blankAns"]
    question = say("babyvision", question=text, options=_listed(options))
    return Problem(question, say(_AIDS[task.alias]), [gold], [row["image"]], to_mark=_for_judge(text, is_choice))


def _jigsaw(task: Task, row: Row, say: Templates) -> Problem:
    return Problem(say("jigsaw"), "", [row["label"]], [row["ref_image"], row["cand0_image"], row["cand1_image"]])


def _moves(task: Task, row: Row, say: Templates) -> Problem:
    moves = row["steps_words" if task.alias == "sliding" else "steps"]
    question = say("moves", rules=say(f"{task.alias}_rules"), plans="")
    return Problem(question, "", json.loads(moves) if isinstance(moves, str) else moves, [row["initial_image"]])


def _chart(task: Task, row: Row, say: Templates) -> Problem:
    text = row["question"]
    return Problem(
        say("chart", question=text), say("chart_aid"), [row["answer"]], [row["image"]], {}, {"read_back": text}
    )


def _mmsi(task: Task, row: Row, say: Templates) -> Problem:
    question = say("mmsi", hint=say(f"{task.name}_hint"), question=row["question"])
    return Problem(question, say(f"{task.name}_aid"), [row["answer"]], row["images"] or [None])


def _illusion(task: Task, row: Row, say: Templates) -> Problem | None:
    if not (label := illusion_label(task, name := row["image_name"] or "")):
        return None
    question = say(task.form, labels=", ".join([*_SHAPES[task.alias.split("_")[1]].split(","), *_SCENES]))
    return Problem(question, say(f"{task.form}_aid"), [label], [row["image"]], {}, {"image_name": name})


def _puzzle(task: Task, row: Row, say: Templates) -> Problem:
    options, text = _lettered(row["options"]), row["question"].strip()
    question = say("puzzle", question=text, options=_listed(options) or say("puzzle_pictured"))
    extra = {"options": list(options.values())}
    return Problem(question, say("puzzle_aid", question=text), [row["answer"]], [row["image"]], options, extra)


def _lettered(options: Sequence[object] | None) -> dict[str, str]:
    return dict(zip(f"{LETTERS}EFGH", map(str, options or ()), strict=False))


def _listed(options: Mapping[str, str]) -> str:
    return "\n".join(f"({letter}) {text}" for letter, text in options.items())


@dataclass(frozen=True)
class Family:
    """`file` has the task's fields filled in. `images` is the most that an item can have."""

    file: str
    read: Callable[[Task, Row, Templates], Problem | None]
    tokens: int
    images: int = 1


# By the start of a task's name.
_FAMILIES = {
    "realunify": Family("realunify/{name}", _realunify, 1024),
    "vsp_google_map": Family("vsp/{name}_50", _map, 1024, 2),
    "vsp_collision": Family("vsp/{name}_50", _collision, 1024, 3),
    "geometry3k": Family("geometry3k/geometry3k_train_first100", _plane, 16384),
    "auxsolidmath": Family("auxsolidmath/auxsolidmath_test_easy_first100", _solid, 16384),
    "phyx": Family("phyx/{name}", _physics, 1024),
    "babyvision": Family("babyvision/babyvision_first2types_all", _babyvision, 2048),
    "uni_mmmu_jigsaw": Family("uni_mmmu/{name}", _jigsaw, 2048, 3),
    "uni_mmmu": Family("uni_mmmu/{name}", _moves, 4096),
    "chartqa": Family("chartqa100/chartqa100", _chart, 16),
    "mmsi": Family("mmsi_bench/{rest}", _mmsi, 2048, 2),
    "illusionbench": Family("illusionbench/illusion_{part}_test100", _illusion, 64),
    "VisualPuzzles": Family("visualpuzzles/{rest}", _puzzle, 4096),
}


def family_of(task: Task) -> Family:
    return next(family for start, family in _FAMILIES.items() if task.name.startswith(start))


def file_of(task: Task, data: Path) -> Path:
    part = task.alias.split("_")[1] if task.is_illusion else ""
    name = family_of(task).file.format(name=task.name, rest=task.name.partition("_")[2], part=part) + ".parquet"
    return first_file(data / name) or data / name


def read_problems(task: Task, path: Path, say: Templates) -> Iterator[Problem]:
    """In the order of their doc_ids. A few rows are read at a time, since they hold the images."""
    try:
        batches = pq.ParquetFile(path).iter_batches(batch_size=8)
        for number, row in enumerate(row for batch in batches for row in batch.to_pylist()):
            try:
                problem = family_of(task).read(task, row, say)
                if problem and None in problem.gold:
                    raise ValueError("it has no answer")
            except KeyError as error:
                raise InputError(f"{path}: has no column {error}. Check that this is UniG2U's file.") from None
            except (AttributeError, TypeError, ValueError) as error:
                raise InputError(f"{path}, row {number}: cannot be read ({error}). Download it again.") from None
            if problem:
                yield replace(problem, gold=list(map(str, problem.gold)))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: cannot be read as Parquet ({error}). Download it again.") from None


def stored_image(cell: Any, folder: Path) -> Path | None:
    """A cell holds bytes, a struct of them, or base64. They are kept as they are, under their hash."""
    content: Any = cell.get("bytes") if isinstance(cell, dict) else cell
    with suppress(OSError, ValueError, TypeError):
        content = base64.b64decode(content.rpartition(",")[2]) if isinstance(content, str) else content
        with open_image(io.BytesIO(content)) as image:
            path = folder / f"{hashlib.sha256(content).hexdigest()[:24]}.{str(image.format).lower()}"
        if not path.exists():
            with atomic_write(path) as file:
                file.write(content)
        return path
    return None
