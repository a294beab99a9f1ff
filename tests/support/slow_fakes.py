"""The fakes for other processes: each extraction is logged, takes a moment, and may end its process."""

import os
import signal
import time
from pathlib import Path

from sgcore.images import digest_pixels
from sgeval.models.load import LOADERS
from tests.support import fakes
from tests.support.guided_fakes import Blocks


class LoggedSegmenter(fakes.BlockSegmenter):
    """A file named `die` is taken by the process that meets it at the fourth image; `poison` names a deadly image.

    One named `fault` breaks the GPU of the process that meets it.
    """

    def segment(self, images):
        log, poison = Path("extracted.log"), Path("poison")
        time.sleep(0.05)
        if poison.exists() and poison.read_text() in map(digest_pixels, images):
            os.kill(os.getpid(), signal.SIGKILL)
        if log.exists() and len(log.read_text().splitlines()) >= 3 and Path("die").exists():
            Path("die").rename("died")
            os.kill(os.getpid(), signal.SIGKILL)
        if Path("fault").exists():
            Path("fault").rename("faulted")
            self.is_broken = True
        if getattr(self, "is_broken", False):
            raise RuntimeError("CUDA error: an illegal memory access")
        with log.open("a") as file:
            file.writelines(f"{digest_pixels(image)} {os.getpid()}\n" for image in images)
        return super().segment(images)


def load_extractor(settings):
    """A file named `guided` asks for the real guided extractor."""
    return Blocks().ready(settings) if Path("guided").exists() else fakes.loaded_extractor(LoggedSegmenter(), settings)


def install():
    LOADERS["extract"] = load_extractor
