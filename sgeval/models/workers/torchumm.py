"""Any backbone of TorchUMM as a Python model. Like `host.py`, it runs in the model's environment, without sgeval."""

from __future__ import annotations

import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

_EDITING = ("bagel", "ovis_u1", "omnigen2", "emu3_5", "deepgen")
_NOT_EDITING = ("janus_pro", "janus_flow", "mmada", "emu3", "show_o", "show_o2", "blip3o", "tokenflow")
_NOT_ANSWERING = ("deepgen", "blip3o", "tokenflow")
_READING_A_SEED = ("omnigen2", "deepgen", "ovis_u1")
# They draw in a process or an engine of their own, which no seed of ours reaches.
_UNSEEDED = ("show_o", "show_o2", "blip3o", "tokenflow", "emu3_5")
_ONE_DRAWING = {"janus_pro": {"parallel_size": 1}, "janus_flow": {"batch_size": 1}}


def adapter(backbone: str, backbone_cfg: dict[str, Any], params: dict[str, dict[str, Any]]) -> type:
    """`params` are by task: understanding, generation and editing."""
    from umm.inference import InferencePipeline

    length = "max_think_token_n" if backbone == "bagel" else "max_new_tokens"
    own_limit = params.get("understanding", {}).get(length)

    def run(model: Any, task: str, prompt: str, images: list[Image.Image], own: dict[str, Any]) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            paths, output = [str(Path(folder, f"{n}.png")) for n in range(len(images))], Path(folder, "out", "out.png")
            for image, path in zip(images, paths, strict=True):
                image.save(path, compress_level=1)
            output.parent.mkdir()
            request = {"backbone": backbone, "task": task, "prompt": prompt, "images": paths}
            request |= {} if task == "understanding" else {"output_path": str(output)}
            result = model.pipeline.run(request | {"params": params.get(task, {}) | own})
            result = (result.get("understandings") or [result])[0]
            if result.get("error"):
                raise RuntimeError(result["error"])
            if task == "understanding":
                return result["response"] if "response" in result else result["text"]
            if not output.is_file():
                raise RuntimeError(f"{backbone} wrote no image")
            with Image.open(output) as drawn:
                return drawn.copy()

    def seeded(seed: int | None) -> dict[str, Any]:
        """Most backbones seed only when they load, so that a drawing would depend on those before it."""
        if seed is None:
            return {}
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)
        return {"seed": seed} if backbone in _READING_A_SEED else {}

    class TorchUmm:
        name = backbone
        settings = {"backbone_cfg": backbone_cfg, "params": params}
        takes_seeds = backbone not in _UNSEEDED
        # They would pass over the further images in silence.
        one_image = backbone in (*_EDITING, *_NOT_EDITING) and backbone != "omnigen2"

        def __init__(self) -> None:
            self.pipeline = InferencePipeline(backbone, backbone_cfg)

        if backbone not in _NOT_ANSWERING:

            def answer(self, images: list[Image.Image], question: str, max_tokens: int | None = own_limit) -> Any:
                return run(self, "understanding", question, images, {length: max_tokens})

        def generate(self, prompt: str, seed: int | None) -> Any:
            return run(self, "generation", prompt, [], _ONE_DRAWING.get(backbone, {}) | seeded(seed))

        if backbone not in _NOT_EDITING:

            def edit(self, images: list[Image.Image], prompt: str, seed: int | None) -> Any:
                return run(self, "editing", prompt, images, seeded(seed))

    return TorchUmm
