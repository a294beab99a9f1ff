"""`sgeval serve` with fake models, which wait for as long as the file `hold` exists."""

import time
from pathlib import Path

from sgeval.cli import main
from sgeval.models.load import LOADERS
from tests.support.guided_fakes import Blocks


class Held(Blocks):
    def detect(self, image, threshold):
        while Path("hold").exists():
            Path("held").touch()
            time.sleep(0.01)
        return super().detect(image, threshold)


if __name__ == "__main__":
    LOADERS["extract"] = Held().ready
    main()
