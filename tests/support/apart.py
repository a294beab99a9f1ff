"""Models for a worker. They import only Pillow, as in an environment without sgeval."""

import ctypes
import importlib.util
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image


def trace(line):
    with Path("calls.log").open("a") as file:
        file.write(f"{line}\n")


class Noisy:
    name = "noisy"

    def __init__(self):
        trace(f"load {os.getpid()} {os.environ.get('CUDA_VISIBLE_DEVICES')}")
        print("loading {weights}")

    def generate(self, prompt, seed):
        ctypes.CDLL(None).puts(b"from C")
        sys.stdin.read()
        return Image.new("RGB", (8, 8), (seed % 256, 9, 9))

    def answer(self, images, question, max_tokens):
        os.write(1, b'{"result": 1}\n')
        found = [name for name in ("sgeval", "torch", "pool") if importlib.util.find_spec(name)]
        return f"{images[0].getpixel((50, 50))} {max_tokens} {found}"

    def edit(self, images, prompt, seed):
        return images[-1].rotate(180)


class OutOfMemoryError(RuntimeError):
    pass


class Fragile(Noisy):
    def generate(self, prompt, seed):
        faults = Path("faults").read_text().split()
        Path("faults").write_text(" ".join(faults[1:]))
        if faults[:1] == ["crash"]:
            print("about to crash")
            os.abort()
        if faults[:1] == ["hang"]:
            trace(f"child {subprocess.Popen(['sleep', '600']).pid}")
            re.match(r"(a+)+$", "a" * 99 + "b")  # holds the interpreter's lock
        if faults[:1] == ["memory"]:
            raise OutOfMemoryError("CUDA out of memory")
        return super().generate(prompt, seed)


class Slow(Noisy):
    def generate(self, prompt, seed):
        time.sleep(0.3)
        return super().generate(prompt, seed)


class Batched:
    batch_size = 4

    def generate_batch(self, prompts, seeds):
        trace(f"draw {len(prompts)}")
        if any("green" in prompt for prompt in prompts):
            raise ValueError("no green")
        return [Image.new("RGB", (8, 8), (seed % 256, 9, 9)) for seed in seeds]

    def answer_batch(self, images, questions):
        trace(f"answer {len(questions)}")
        return questions


class Poisoned(Batched):
    generate_batch = None

    def answer_batch(self, images, questions):
        if images[0][0].getpixel((0, 0)) == (0, 0, 0):
            os.abort()
        return questions


class Quitting:
    def answer(self, images, question):
        sys.exit(0)


class Late:
    answer = Quitting.answer

    def __init__(self):
        self.one_image = True


class Editing:
    edit = Noisy.edit
