import pytest

from sgeval import Evaluator
from sgeval.models.load import LOADERS
from tests.support.guided_fakes import Blocks


@pytest.fixture
def world(monkeypatch, tmp_path):
    """Puts a fake in place of guided extraction's models, and works in an empty folder."""
    fake = Blocks()
    fake.loads = 0

    def load(settings):
        fake.loads += 1
        return fake.ready(settings)

    monkeypatch.setitem(LOADERS, "extract", load)
    monkeypatch.chdir(tmp_path)
    return fake


@pytest.fixture
def evaluator(world):
    return Evaluator(judge="rules")
