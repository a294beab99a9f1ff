"""sgeval's own time and memory in running each benchmark at its full number of items, with an instant model."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from sgeval.benchmarks.realunify import CATEGORIES
from tests.support.unig2u_data import png, write_unig2u

SIDE = int(os.environ.get("SIDE", 64))


class Instant:
    def answer(self, images, question):
        return "No, try again."

    def generate(self, prompt, seed):
        return Image.linear_gradient("L").resize((SIDE, SIDE)).convert("RGB")

    def edit(self, images, prompt, seed):
        return self.generate(prompt, seed)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def write_realunify(folder):
    for axis, tasks in CATEGORIES.items():
        items = []
        for task, index in ((task, index) for task in tasks for index in range(100)):
            write(folder / (image := f"image/{task}/{index}.png"), png(index))
            asked = f"Which is it, in {task} {index}?"
            prompts = dict.fromkeys(("prompt", "new_prompt", "evaluation_prompt", "edit_prompt", "question"), asked)
            checks = [{"question": f"Is there a cup {n}?", "answer": "yes"} for n in range(2)]
            own = {"question_list": checks} if axis == "UEG" else {"answer": "A", "input_image": image}
            items.append({"task_type": task, "index": index, **prompts, **own})
        for protocol in ("direct", "step"):
            write(folder / f"{axis}_{protocol}.json", items)


def write_unison(folder):
    ic = folder / "Internal_Consistency"
    write(ic / "prompts.txt", "\n".join(f"Scene {n}" for n in range(556)).encode())
    asked = {f"prompt_{n}": {str(q): f"Is there a cup {q}?" for q in range(20)} for n in range(556)}
    write(ic / "questions.json", {"questions": asked})
    for n in range(556):
        write(ic / f"images/{n + 1}.png", png(n % 256, n // 256))
    edit = {"image_path": "a.png", "bbox": [1, 1, 9, 9], "operation": "cup | paint", "final_caption": "A red cup."}
    for name, size in (("Und_Guided_Gen/UGG.json", 543), ("Mutual_Enhancement/ME.json", 264)):
        write(folder / name, [edit | {"instruction": f"Paint cup {n}."} for n in range(size)])
        write((folder / name).with_name("a.png"), png(0))
    item = {"options": {"A": "Red", "B": "Blue"}, "answer": "A", "image_generation_validate": {"1": "Is it red?"}}
    items = [item | {"question": f"Which, in {n}?", "description": f"Draw {n}."} for n in range(542)]
    write(folder / "Gen_Guided_Und/Complex_Relation/complex_relation.json", items)


def main():
    makers = {"realunify": write_realunify, "unison": write_unison, "unig2u": write_unig2u}
    for name in sys.argv[1:] or makers:
        with TemporaryDirectory() as scratch:
            makers[name](data := Path(scratch, "data"))
            command = ["-m", "sgeval", "run", data, "--model", "python:perf.run_overhead:Instant", "--json"]
            started = time.perf_counter()
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([sys.executable, *command, "-o", Path(scratch, "results")], **pipes) as process:
                report, usage = json.loads(process.stdout.read()), os.wait4(process.pid, 0)[2]
            calls, seconds = report["answered"] + report["drawn"], time.perf_counter() - started
            print(f"{name}: {calls:,} calls, {1000 * seconds / calls:.1f} ms each, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
