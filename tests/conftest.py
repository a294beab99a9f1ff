import faulthandler
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from sgeval.cli import main
from sgeval.cli.endings import UNEXPECTED
from sgeval.models.load import LOADERS
from tests.support import fakes

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.register_profile("long", deadline=None, max_examples=2000, database=None, derandomize=False)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SGEVAL_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def tiny_vlm(tmp_path_factory):
    """Gives the folder of a family's tiny model, which is written once."""
    from tests.support.tiny_vlms import save_tiny_vlm

    root = tmp_path_factory.mktemp("tiny-vlms")
    return lambda family: root / family if (root / family).exists() else save_tiny_vlm(family, root / family)


@pytest.fixture
def no_hang():
    """Ends the process with a traceback, also where the hang is inside a regular expression or a C library."""
    faulthandler.dump_traceback_later(600, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets in ../shared/data are absent")
    return SHARED_DATA


@pytest.fixture
def sgeval(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code in (status if isinstance(status, tuple) else (status,)), result.output
        assert UNEXPECTED not in result.stderr, result.output
        return result

    return invoke


@pytest.fixture
def segmenter(monkeypatch):
    """Puts fakes in place of the models, and gives the segmenter, which counts its images."""
    fake = fakes.BlockSegmenter()
    monkeypatch.setitem(LOADERS, "extract", lambda settings: fakes.loaded_extractor(fake, settings))
    return fake
