import pickle
import sys

import pytest
import torch

import sgeval as package
from sgcore.errors import InputError
from sgeval.models.load import LOADERS, as_vlm, load_announced, load_model
from sgeval.models.local.checkpoints import Checkpoint
from sgeval.models.local.devices import Placement
from sgeval.models.settings import read_settings
from tests.extractors.test_fair_psg import model, stored  # noqa: F401
from tests.extractors.test_panoptic_files import write_panoptic
from tests.support.fakes import believing, paint

SERVED = "qwen@http://127.0.0.1:1/v1"


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    def open_vlm(name, device, dtype, **_):
        name, served, _ = name.partition("@")
        return as_vlm(believing({}, 3), name, name, {} if served else {"dtype": dtype})

    monkeypatch.setitem(LOADERS, "vlm", open_vlm)
    monkeypatch.setattr("sgeval.models.local.parts.find_checkpoint", lambda name: Checkpoint(name, name))


def prepared(**flags):
    return load_model(pickle.loads(pickle.dumps(read_settings(None, flags))), "extract")


@pytest.mark.parametrize(
    ("device", "preset", "model_name", "batch"),
    [("cpu", "cpu", "SmolVLM", 1), ("mps", "cpu", "SmolVLM", 8), ("cuda", "gpu", "eomt", 8)],
)
def test_auto_goes_by_the_device_and_says_so(monkeypatch, capsys, device, preset, model_name, batch):
    placement = Placement(torch.device(device), torch.float16)
    monkeypatch.setattr("sgeval.models.local.devices.choose_placement", lambda *_: placement)
    monkeypatch.setattr(Placement, "memory", 80e9)
    ready = load_announced(read_settings(None, {"preset": None, "imports": ()}))
    said = capsys.readouterr().err
    assert f"Preset {preset} (chosen by auto) on {device}" in said
    assert model_name in said
    assert (ready.settings.batch_size, prepared(preset=preset).settings.depends_on_ids) == (batch, False)
    assert ready.signature == prepared(preset=preset).signature == prepared(**ready.settings.model_dump()).signature


def test_auto_falls_back_on_a_small_card_and_other_vlms_are_called_uncalibrated(monkeypatch, capsys):
    placement = Placement(torch.device("cuda"), torch.float16)
    monkeypatch.setattr("sgeval.models.local.devices.choose_placement", lambda *_: placement)
    monkeypatch.setattr(Placement, "memory", 16e9)
    small = load_announced(read_settings(None, {})).settings
    assert (small.preset, small.device, small.least_yes, "has 16 GB" in capsys.readouterr().err) == (
        "cpu",
        "cuda",
        -1,
        True,
    )
    large = load_announced(read_settings(None, {"preset": "gpu"})).settings
    assert (large.least_yes, large.attribute_bars, "uncalibrated" in capsys.readouterr().err) == (0, False, True)


def test_flags_override_the_file_which_overrides_the_preset(tmp_path):
    (tmp_path / "a.toml").write_text('preset = "gpu"\nvlm = "mine"\nsegmenter = "from the file"')
    settings = read_settings(tmp_path / "a.toml", {"segmenter": "from the flag"})
    assert (settings.preset, settings.vlm, settings.segmenter) == ("gpu", "mine", "from the flag")
    assert not settings.coco_order
    assert list(prepared(preset="gpu", detector="facebook/detr-resnet-50").models) == [
        "detector",
        "masker",
        "namer",
        "vlm",
    ]


def test_the_fingerprint_has_the_models_but_not_their_addresses():
    def fingerprint(**flags):
        return prepared(**{"preset": "gpu", "vlm": SERVED, "dtype": "float32"} | flags).signature

    assert fingerprint() == fingerprint(vlm="qwen@http://127.0.0.1:2/v1", batch_size=3, dtype="bfloat16")
    changes = [{}, {"vlm": f"other-{SERVED}"}, {"segmenter": "other"}, {"verification": "marked"}, {"vlm": "local"}]
    assert len({fingerprint(**flags) for flags in [*changes, {"vlm": "local", "dtype": "bfloat16"}]}) == 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"preset": "xtc"}, "needs kMaX-DeepLab"),
        ({"preset": "xtc", "segmenter": "a"}, "needs Fair-PSG"),
        ({"preset": "xtc", "segmenter": "a", "relation_scores": "b"}, "needs a served Qwen3-VL"),
        ({"segmenter": "a", "panoptic": "b"}, "segmenter and panoptic each"),
        ({"detectron2_config": "a.yaml"}, "--detectron2-weights"),
        ({"detectron2_weights": "a.pth"}, "set detectron2_config"),
        ({"detectron2_config": "a.yaml", "detectron2_weights": "absent.pth"}, r"absent\.pth: no such file"),
        ({"fair_psg": "a"}, "--fair-psg-python"),
        ({"relation_scores": "absent.pkl"}, r"absent\.pkl: no such file"),
        ({"preset": "gpu", "thing_threshold": 0.5}, "thing_threshold has no effect"),
    ],
)
def test_parts_that_are_missing_or_at_odds(flags, message):
    with pytest.raises(InputError, match=message):
        prepared(**flags)


def test_without_detectron2_the_remedy_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "detectron2.config", None)
    (tmp_path / "a.yaml").touch()
    with pytest.raises(InputError, match="detectron2 cannot be imported"):
        prepared(detectron2_config=tmp_path / "a.yaml", detectron2_weights=tmp_path / "a.yaml")


def test_xtc_from_files_or_with_fair_psg(sgeval, tmp_path, model):  # noqa: F811
    stored(tmp_path, {(0, 1): {"over": 0.5}})
    shared = {"preset": "xtc", "vlm": SERVED, "panoptic": write_panoptic(tmp_path)}
    [graph] = package.extract(paint(tmp_path / "7.png"), relation_scores="scene-graph.pkl", **shared)
    assert [(edge.source, edge.relation, edge.target) for edge in graph.edges] == [("n1", "over", "n2")]

    shared |= {"fair_psg": model, "fair_psg_python": sys.executable}
    sgeval(
        "extract", "7.png", "-o", "g.jsonl", *(f"--{name.replace('_', '-')}={value}" for name, value in shared.items())
    )
    assert '"relation":"on"' in (tmp_path / "g.jsonl").read_text()
    ready = prepared(**shared)
    assert (ready.settings.batch_size, ready.settings.depends_on_ids) == (64, True)
    assert prepared(relation_scores="scene-graph.pkl").settings.depends_on_ids
