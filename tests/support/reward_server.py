"""`sgeval serve` with fake models, which wait for as long as the file `hold` exists, and raise what `raise` names."""

import builtins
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
        if Path("raise").exists():
            raise getattr(builtins, Path("raise").read_text())
        return super().detect(image, threshold)


if __name__ == "__main__":
    LOADERS["extract"] = Held().ready
    main()
