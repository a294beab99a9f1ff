"""The 31 tasks, their 30 subtasks and 7 regimes, and the three runs of a study."""

from dataclasses import dataclass
from typing import Literal

BASE, DIRECT, GTA = RUNS = ("base", "direct", "gta")
MERGED_PREFIX = "unig2u_"

REGIMES = (
    "Real-world Applications",
    "Geometry Reasoning",
    "Physics Reasoning",
    "Puzzles and Games",
    "Chart & Table Reasoning",
    "Spatial Intelligence",
    "Perception Reasoning",
)
_REAL, _GEOMETRY, _PHYSICS, _PUZZLES, _CHART, _SPATIAL, _PERCEPTION = REGIMES

# What an answer looks like. The benchmark's text judge scored `short` and `worked` answers.
Form = Literal["letter", "short", "worked", "value", "shape", "scene", "route", "times", "moves", "patch"]


@dataclass(frozen=True)
class Task:
    """`name` is that of the Direct task, `size` its nominal weight, and `alias` its subtask's short name."""

    name: str
    alias: str
    regime: str
    size: int
    metric: str
    form: Form

    @property
    def subtask(self) -> str:
        return self.alias if self.name.startswith("vsp_") else self.name

    @property
    def gta_name(self) -> str:
        return self.name.removesuffix("_test") + "_visual_cot"

    @property
    def is_illusion(self) -> bool:
        return self.form in ("shape", "scene")

    def scene_of(self, doc: int) -> str:
        """The shape and scene tasks of an illusion subset show the same images."""
        return f"{self.name.removesuffix(f'_{self.form}_test')}/{doc}"


_ILLUSIONS: tuple[Form, ...] = ("scene", "shape")
TASKS = (
    Task("realunify_attentional_focusing", "attentional_focusing", _REAL, 100, "attentional_focusing", "letter"),
    Task("vsp_google_map", "visual_shortest_path", _REAL, 50, "gmap_acc", "route"),
    Task("vsp_collision", "visual_shortest_path", _REAL, 50, "collision_acc", "times"),
    Task("geometry3k", "geometry3k", _GEOMETRY, 100, "geometry3k_accuracy", "worked"),
    Task("auxsolidmath_easy", "auxsolidmath", _GEOMETRY, 100, "auxsolidmath_text_acc", "worked"),
    Task("phyx_mechanics100", "mechanics", _PHYSICS, 100, "eval_results", "short"),
    Task("phyx_optics100", "optics", _PHYSICS, 100, "eval_results", "short"),
    Task("realunify_mental_reconstruction", "mental_reconstruction", _PUZZLES, 100, "mental_reconstruction", "letter"),
    Task("realunify_mental_tracking", "mental_tracking", _PUZZLES, 100, "mental_tracking", "letter"),
    Task("babyvision_visual_tracking", "visual_tracking", _PUZZLES, 83, "Visual Tracking", "short"),
    Task("uni_mmmu_maze100", "maze", _PUZZLES, 100, "maze_text_frame_acc", "moves"),
    Task("uni_mmmu_jigsaw100", "jigsaw", _PUZZLES, 100, "jigsaw_text_acc", "patch"),
    Task("uni_mmmu_sliding54", "sliding", _PUZZLES, 54, "sliding_text_frame_acc", "moves"),
    Task("chartqa100", "chartqa", _CHART, 100, "relaxed_overall", "value"),
    Task("mmsi_msr", "mmsi_msr", _SPATIAL, 100, "MSR", "letter"),
    Task("mmsi_attribute_meas", "mmsi_attribute_meas", _SPATIAL, 100, "Attribute (Meas.)", "letter"),
    Task("mmsi_attribute_appr", "mmsi_attribute_appr", _SPATIAL, 100, "Attribute (Appr.)", "letter"),
    Task("mmsi_motion_cam", "mmsi_motion_cam", _SPATIAL, 100, "Motion (Cam.)", "letter"),
    Task("mmsi_motion_obj", "mmsi_motion_obj", _SPATIAL, 100, "Motion (Obj.)", "letter"),
    *(
        Task(f"illusionbench_arshia_{part}_{form}_test", f"illusion_{part}_{form}", _PERCEPTION, 100, metric, form)
        for part in ("icon", "in", "logo")
        for form, metric in zip(_ILLUSIONS, ("scene_recall", "shape_recall"), strict=True)
    ),
    *(
        Task(f"VisualPuzzles_{sort}", f"vp_{sort}", _PERCEPTION, 100, "accuracy", "letter")
        for sort in ("algorithmic", "deductive", "spatial", "analogical", "inductive")
    ),
    Task("babyvision_fine_grained", "fine_grained", _PERCEPTION, 163, "Fine-grained Discrimination", "short"),
)
SUBTASKS = tuple(dict.fromkeys(task.subtask for task in TASKS))

_BY_NAME = {name: task for task in TASKS for name in (task.name, task.gta_name)}

# An item is a task and a doc_id.
Key = tuple[Task, int]


def find_task(name: str) -> Task | None:
    """By its Direct or GtA name, in either dialect."""
    return _BY_NAME.get(name.removeprefix(MERGED_PREFIX))


def name_of(key: Key) -> str:
    return f"{key[0].name} {key[1]}"
