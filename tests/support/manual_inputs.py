"""Stand-ins for the files that the manual's commands take for granted, each made when a command first names it."""

import json
import shutil
import sys
from pathlib import Path

from tests.support.fakes import paint
from tests.support.manual import ROOT, blocks
from tests.support.scenes import TOY

CASES = ROOT / "tests" / "cases"
COPIES = {
    "runs/coco": "xtc",
    "runs/vg": "xtc",
    "results/bagel": "realunify/results/toy",
    "RealUnify": "realunify/data",
    "result/BAGEL": "unison/Inference_Pipeline/result/Toy-Edit-7B",
    "data": "unison/data",
    "logs/llava": "unig2u/logs/base",
    "logs/bagel": "unig2u/logs/umm_direct",
    "logs/bagel_visual_cot": "unig2u/logs/umm_gta",
}
GQA = {"0": {"objects": {"1": {"name": "cup", "x": 40, "y": 30, "w": 40, "h": 50, "attributes": ["red"]}}}}
TEXTS = {
    "val_sceneGraphs.json": json.dumps(GQA),
    "prompts.txt": "A red cup on a table\nOne blue cup\nA green cup and no vase\n",
    "scores.csv": "item,g,u\na,1,1\na,0,1\nb,1,0\n",
    "verdicts.csv": "question,gold,answer,verdict\nWhat color is it?,red,Red.,yes\nWhat color is it?,red,Blue.,no\n",
    "eval_BAGEL.json": json.dumps(json.loads((CASES / "unison/expected.json").read_text())["eval"]["Toy-Edit-7B"]),
}
RECIPES = {
    **dict.fromkeys(("graphs.jsonl", "reference.jsonl", "generated.jsonl"), "extract photos"),
    "suite": "build graphs.jsonl",
    "outputs": f"run suite --model {TOY}",
    "redrawn": f"run suite --model {TOY} --seed 1",
    **dict.fromkeys(("run", "step-1000/run", "step-1k", "old"), "eval suite outputs"),
    **dict.fromkeys(("step-2000/run", "step-2k", "new"), "eval suite redrawn"),
    "scores": "score xtc runs/coco",
}


def provide(word, run):
    """Makes what an argument names, if it is absent and has a stand-in. `run` takes a command's arguments."""
    name = word.removesuffix("*").rstrip("/")
    if Path(name).exists():
        return
    if name.endswith("bin/python"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        Path(name).chmod(0o755)
        Path("my_model.py").write_text(blocks("models.md", "python")[0])
    elif name in ("photos", "images"):
        for number, color in enumerate(("red", "blue", "green")):
            paint(Path(f"{name}/{number}.png"), cup=color)
    elif name == "gt-1000-coco":
        shutil.copytree(CASES / "xtc", name)
        for graph in Path(name).glob("sg_with_attributes/*.json"):
            paint(Path(name, "images", f"{graph.stem.partition('_')[2]:0>12}.jpg"))
    elif name == "study.toml":
        provide("RealUnify", run)
        Path(name).write_text(blocks("benchmarks.md", "toml")[1])
    elif name in COPIES:
        shutil.copytree(CASES / COPIES[name], name)
    elif name in TEXTS:
        Path(name).write_text(TEXTS[name])
    elif name in RECIPES:
        run([*RECIPES[name].split(), "-o", name])
