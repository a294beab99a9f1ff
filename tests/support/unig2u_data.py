"""Invented Parquet files with the columns that UniG2U's loaders read."""

import base64
import json

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from sgcore.images import as_png
from sgeval.benchmarks.unig2u.dataset import file_of
from sgeval.benchmarks.unig2u.tasks import TASKS

CHOICE = "Which is nearest?\nA. the cup\nB. the vase\nC. the lamp\nD. the door"


def png(*seed):
    """Its first pixel tells which it is."""
    return as_png(Image.new("RGB", (64, 64), (*seed, 0, 0)[:3]))


def rows_of(task, n):
    image, other, third = ({"bytes": png(n % 256, place, n // 256), "path": None} for place in range(3))
    name, plain = task.name, {"image": image, "question": f"Item {n}: {CHOICE}", "answer": "B"}
    if name.startswith("realunify"):
        return [plain | {"evaluation_prompt": f"{plain['question']}\nOne letter.", "task_type": task.alias}]
    if name == "vsp_google_map":
        return [{"example_image": image, "test_image": other, "gt_north_south": -2, "gt_east_west": 1, "test_id": n}]
    if name == "vsp_collision":
        moving = {"car_dir": "left", "car_speed": 2.0, "person_dir": "up", "person_speed": 0.5}
        images = {"icon_image": image, "example_image": other, "test_image": third}
        return [moving | images | {"gt_car": 1.5, "gt_person": 6.0, "test_id": n}]
    if name == "geometry3k":
        return [{"images": [image, other], "problem": f"<image>Find x{n}.", "answer": "48"}]
    if name.startswith("auxsolid"):
        return [
            {
                "original_image": image,
                "question": f"Find AB{n}.",
                "answer": "3",
                "auxiliary_line_description": "Join A to C.",
            }
        ]
    if name.startswith("phyx"):
        return [plain | {"image": base64.b64encode(image["bytes"]).decode(), "index": n, "category": task.alias}]
    if name.startswith("babyvision"):
        common = {"image": image, "question": f"How many dots {n}?", "taskId": n, "subtype": "dots"}
        kinds = {
            "Visual Tracking": ("choice", ["1", "2"], 1, None),
            "Fine-grained Discrimination": ("blank", None, None, "7"),
        }
        fields = "ansType", "options", "choiceAns", "blankAns"
        return [common | {"type": kind, **dict(zip(fields, own, strict=True))} for kind, own in kinds.items()]
    if task.form == "patch":
        return [{"ref_image": image["bytes"], "cand0_image": other["bytes"], "cand1_image": third["bytes"], "label": 1}]
    if task.form == "moves":
        return [
            {"initial_image": image, "steps" if task.alias == "maze" else "steps_words": json.dumps(["up", "left"])}
        ]
    if name == "chartqa100":
        return [plain | {"question": f"How tall is bar {n}?", "answer": "40", "type": "human_test"}]
    if name.startswith("mmsi"):
        return [plain | {"images": [image["bytes"], other["bytes"]], "question_type": task.metric, "id": n}]
    if task.is_illusion:
        named = f"{('Mug', 'Cat')[n % 2]}-2-{('Ocean', 'Sand_dune')[n % 2]}-Hard-1.0-{n}.png"
        return [{"image": image, "image_name": "unnamed.png"}] * (n == 0) + [{"image": image, "image_name": named}]
    return [plain | {"question": f"What comes next {n}?", "options": ["1", "2", "3", "4"] if n % 2 == 0 else None}]


def write_unig2u(folder, size=None):
    """Without a size, each task has its real number of items."""
    for task in TASKS:
        path = file_of(task, folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist([row for n in range(size or task.size) for row in rows_of(task, n)]), path)
    return folder
