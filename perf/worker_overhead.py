"""What a worker adds to a call with an image of 1,024 pixels a side, beside one PNG encoding of that image."""

import os
import sys
import time
from statistics import median

from PIL import Image

SIZE, CALLS = (1024, 1024), 50
NOISE = Image.frombytes("RGB", SIZE, os.urandom(3 * SIZE[0] * SIZE[1]))


class Instant:
    def answer(self, images, question):
        return "Yes"

    def generate(self, prompt, seed):
        return NOISE

    def edit(self, images, prompt, seed):
        return images[0]


def milliseconds(call, times=CALLS):
    call()
    spans = []
    for _ in range(times):
        started = time.perf_counter()
        call()
        spans.append(time.perf_counter() - started)
    return 1000 * median(spans)


def main():
    from sgcore.images import as_png
    from sgcore.protocols import ImageRequest
    from sgeval.models.python import PythonModel
    from sgeval.models.workers.process import WorkerOptions

    calls = {
        "answer": lambda model: model.chat([NOISE], ["Well?"], 8),
        "draw": lambda model: model.draw([ImageRequest("A cup.", 0)]),
        "edit": lambda model: model.draw([ImageRequest("Redder.", 0, [NOISE])]),
    }
    models = [PythonModel("python:perf.worker_overhead:Instant", WorkerOptions(p)) for p in (None, sys.executable)]
    png = milliseconds(lambda: as_png(NOISE), 5)
    for kind, call in calls.items():
        here, apart = (milliseconds(lambda call=call, model=model: call(model)) for model in models)
        print(
            f"{kind}: {here:.1f} ms here, {apart:.1f} ms in a worker; adds {(apart - here) / png:.2f} of a PNG encoding"
        )


if __name__ == "__main__":
    main()
