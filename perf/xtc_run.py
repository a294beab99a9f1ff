"""Writes an invented XTC-Bench run directory of any size, with every field that its pipeline writes."""

import json
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import Any

from sgcore.lexicon.vocabulary import CLASSES, PREDICATES

MODEL = "invented"
FACTS_PER_SCENE = 16

_COLORS = ("red", "blue", "green", "white", "black", "brown", "yellow", "dark gray", "cream", "navy")
_OBJECTS = 9
_KINDS = ["attribute"] * 6 + ["object"] * 3 + ["relation"] * 7


def write_run(folder: Path, facts: int) -> list[Path]:
    """The files that scoring reads. They are written a scene at a time, so that the writer stays small."""
    drawn, answered = f"final_graphs_pt/{MODEL}", f"vqa_outputs/{MODEL}"
    frames = {
        "vqa_questions/generated_questions.json": ('{"questions": [', ",", "]}"),
        f"{drawn}/ige_scored_{MODEL}.jsonl": ("", "\n", "\n"),
        f"{answered}/scored_{MODEL}.jsonl": ("", "\n", "\n"),
        f"{drawn}/scene_graphs_matched.json": ('{"metadata": {}, "per_image_results": {', ",", "}}"),
        f"{drawn}/scene_graphs_for_matching.json": ('{"metadata": {}, "images": {', ",", "}}"),
    }
    random = Random(0)
    with ExitStack() as stack:
        for name in frames:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context((folder / name).open("w")) for name in frames]
        for scene in range(facts // FACTS_PER_SCENE):
            for file, (opening, joint, _), texts in zip(files, frames.values(), _scene(scene, random), strict=True):
                file.write((joint if scene else opening) + joint.join(texts))
        for file, (_, _, closing) in zip(files, frames.values(), strict=True):
            file.write(closing)
    return [folder / name for name in frames]


def _scene(scene: int, random: Random) -> list[list[str]]:
    skill = random.uniform(0.4, 0.95)
    nodes = [
        {
            "id": str((index + 1) * (2**24 - 1) // _OBJECTS),
            "label": random.choice(CLASSES),
            "attributes": {"primary_color": [random.choice(_COLORS)]},
            "index": index,
        }
        for index in range(_OBJECTS)
    ]
    found = [node for node in nodes if random.random() < 0.9]
    rows = [_fact(scene, position, nodes, found, skill, random) for position in range(FACTS_PER_SCENE)]
    edges = [
        {"source": a["id"], "target": b["id"], "relation": random.choice(PREDICATES)}
        for a, b in (random.sample(nodes, 2) for _ in range(14))
    ]
    match = {
        "num_gt_nodes": _OBJECTS,
        "num_matched_nodes": len(found),
        "matched_node_pairs": [[node["id"], node["id"], node["label"], node["label"]] for node in found],
        "matched_edge_pairs": [[edge["relation"]] * 2 for edge in edges],
    }
    graphs = {side: {"nodes": nodes, "edges": edges} for side in ("ground_truth", "prediction")}
    listed = [[json.dumps(row) for row in column] for column in zip(*rows, strict=True)]
    return [*listed, *([f'"{scene}": {json.dumps(entry)}'] for entry in (match, graphs))]


def _fact(
    scene: int, position: int, nodes: list[Any], found: list[Any], skill: float, random: Random
) -> list[dict[str, Any]]:
    kind, subject, target = _KINDS[position], nodes[position % _OBJECTS], nodes[(position + 1) % _OBJECTS]
    others = {"attribute": _COLORS, "object": CLASSES, "relation": PREDICATES}[kind]
    gold = subject["label"] if kind == "object" else random.choice(others)

    def trace(node: Any) -> dict[str, Any]:
        ids = dict.fromkeys(("seg_id", "box_id"), int(node["id"]))
        return {"object_idx": node["index"], "label": node["label"], **ids, "is_member": True, "bbox": [1, 2, 30, 40]}

    if kind == "relation":
        ends = {"subject_id": int(subject["id"]), "object_id": int(target["id"])}
        reference = {"type": "relationship", **ends, "predicates": [gold]}
        meta, present = {"subject": trace(subject), "object": trace(target)}, subject in found and target in found
    else:
        family = "attribute" if kind == "attribute" else "attribute_to_label"
        reference = {"type": family, "object_id": int(subject["id"]), "attribute_key": "primary_color"}
        meta, present = trace(subject), subject in found
    text = f"In picture {scene}, what is the {kind} asked of the {subject['label']} in place {position}?"
    shared = {"question_type": kind, "question": text}
    debug = {"gt_seg_id": int(subject["id"]), "gt_object_label": subject["label"], "gt_attribute_value": [gold]}
    program = [{"type": step, "inputs": [n]} for n, step in enumerate(("scene", "filter_index", "unique", "query"))]
    located = {"image_id": str(scene), "reference": reference | {"scene_graph": str(scene)}}

    def marked(answer: str) -> dict[str, Any]:
        grade = 5 if answer == gold else 0 if answer == "None." else random.choice((0, 0, 0, 1, 2, 3))
        fields = {"gt_answer": gold, "model_answer": answer, "llm_judge_score": grade, "score": grade / 5}
        return {"question_id": scene * FACTS_PER_SCENE + position, **shared, **fields, "is_correct": grade > 3}

    drew, said = (gold if random.random() < skill else random.choice([*others[:9], "None."]) for _ in "gu")
    photo = {"image_file": f"{scene:012}.jpg", "template_index": "required"}
    return [
        shared | located | photo | {"program": program, "answer": gold, "meta": meta, "debug": debug},
        marked(drew if present else "None.") | located | {"debug": debug | {"lookup_path": "success"}},
        marked(said) | photo | {"attribute": "primary_color"},
    ]
