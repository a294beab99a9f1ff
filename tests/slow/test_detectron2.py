"""The real detectron2, with tiny models of random weights. `make test-detectron2` builds an environment for it."""

import pickle
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from sgcore.errors import InputError, ModelError
from sgcore.lexicon.vocabulary import CLASSES, STUFF
from sgcore.masks import bounding_box
from sgeval.extractors.settings import Settings
from sgeval.models.load import LOADERS, as_vlm, load_model
from sgeval.models.local.detectron import Detectron2Model, read_config
from sgeval.models.settings import read_settings
from tests.support.fakes import believing, paint

pytest.importorskip("detectron2", reason="make test-detectron2 runs these")

PANOPTIC_FPN = """
_BASE_: {base}
MODEL:
  RESNETS: {{NORM: BN, STEM_OUT_CHANNELS: 8, RES2_OUT_CHANNELS: 8, WIDTH_PER_GROUP: 2}}
  FPN: {{OUT_CHANNELS: 8}}
  RPN: {{POST_NMS_TOPK_TEST: 4}}
  ROI_BOX_HEAD: {{FC_DIM: 8}}
  ROI_MASK_HEAD: {{CONV_DIM: 8}}
  SEM_SEG_HEAD: {{CONVS_DIM: 32}}
  PANOPTIC_FPN: {{COMBINE: {{STUFF_AREA_LIMIT: 1}}}}
INPUT: {{MIN_SIZE_TEST: 96, MAX_SIZE_TEST: 160}}
"""

# A project that follows kMaX-DeepLab's conventions. It calls pure red a cup, and the rest sky.
PROJECT = """
import torch
from detectron2.config import CfgNode
from detectron2.modeling import META_ARCH_REGISTRY

def add_toy_config(cfg):
    cfg.INPUT.IMAGE_SIZE = [100, 100]
    cfg.MODEL.KMAX_DEEPLAB = CfgNode({"TEST": dict.fromkeys(
        ["CLASS_THRESHOLD_THING", "CLASS_THRESHOLD_STUFF", "PIXEL_CONFIDENCE_THRESHOLD", "OVERLAP_THRESHOLD"], 0.0)})
    cfg.MODEL.LISTS_SEGMENTS = True

class ToyKmax(torch.nn.Module):
    def __init__(self, cfg):
        super().__init__()
        self.least = torch.nn.Parameter(torch.zeros(1))
        self.lists = cfg.MODEL.LISTS_SEGMENTS

    def forward(self, inputs):
        [entry] = inputs
        image = torch.nn.functional.interpolate(entry["image"][None], (entry["height"], entry["width"]))[0]
        red = image[0] - image[2] > self.least
        if not self.lists:
            return [{"panoptic_seg": (torch.where(red, 41001, 119000), None)}]
        listed = [{"id": 1, "isthing": False, "category_id": 119}, {"id": 2, "isthing": True, "category_id": 41}]
        return [{"panoptic_seg": (1 + red.int(), listed)}]

META_ARCH_REGISTRY._obj_map["ToyKmax"] = ToyKmax
"""
TOY = """
MODEL: {META_ARCHITECTURE: ToyKmax, LISTS_SEGMENTS: true, SEM_SEG_HEAD: {NUM_CLASSES: 133}, RESNETS: {STEM_TYPE: basic}}
INPUT: {FORMAT: RGB, MIN_SIZE_TEST: 100, MAX_SIZE_TEST: 100}
DATASETS: {TRAIN: [coco_2017_train_panoptic]}
"""


@pytest.fixture
def photo(tmp_path):
    return Image.open(paint(tmp_path / "a.png"))


@pytest.fixture
def fpn(tmp_path):
    """A configuration, and tensors that find cups and sky."""
    from detectron2 import model_zoo
    from detectron2.modeling import build_model

    path = tmp_path / "fpn.yaml"
    path.write_text(
        PANOPTIC_FPN.format(base=model_zoo.get_config_file("COCO-PanopticSegmentation/panoptic_fpn_R_50_1x.yaml"))
    )
    config, _ = read_config(path, (), {})
    config.MODEL.DEVICE = "cpu"
    torch.manual_seed(0)
    tensors = build_model(config).state_dict()
    for name, tensor in tensors.items():
        if name.endswith("running_var"):
            tensor.fill_(10)
    tensors["roi_heads.box_predictor.cls_score.bias"][CLASSES.index("cup")] = 9
    tensors["roi_heads.mask_head.predictor.bias"][:] = 9
    tensors["sem_seg_head.predictor.bias"][1 + STUFF.index("sky-other-merged")] = 99
    return path, tensors


@pytest.fixture
def toy(tmp_path, monkeypatch):
    (tmp_path / "kmax_deeplab.py").write_text(PROJECT)
    (tmp_path / "toy.yaml").write_text(TOY)
    torch.save({"model": {"least": torch.tensor([150.0])}, "rate": np.float64(0.1)}, tmp_path / "toy.pth")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "toy.yaml", tmp_path / "toy.pth"
    sys.modules.pop("kmax_deeplab", None)


def opened(config, weights, imports=(), **options):
    return Detectron2Model(config, weights, Settings(device="cpu", imports=imports, detectron2_options=options))


@pytest.mark.parametrize("suffix", [".pth", ".pkl"])
def test_panoptic_fpn_gives_what_the_librarys_predictor_gives(fpn, photo, tmp_path, suffix, capsys):
    from detectron2.engine import DefaultPredictor

    (path, tensors), weights = fpn, tmp_path / f"weights{suffix}"
    if suffix == ".pth":
        torch.save({"model": tensors}, weights)
    else:
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        weights.write_bytes(pickle.dumps({"model": arrays, "__author__": "a test"}))
    [segments] = opened(path, weights).segment([photo])
    assert capsys.readouterr().err == ""
    config, _ = read_config(path, (), {})
    config.MODEL.DEVICE, config.MODEL.WEIGHTS = "cpu", str(weights)
    ids, listed = DefaultPredictor(config)(np.asarray(photo)[:, :, ::-1])["panoptic_seg"]
    assert len(listed) > 1
    assert [segment.label for segment in segments] == ["cup"] * (len(listed) - 1) + ["sky-other-merged"]
    for segment, info in zip(segments, listed, strict=True):
        assert np.array_equal(segment.mask, ids.numpy() == info["id"])
        assert segment.score == pytest.approx(info.get("score", 1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, name: tensors.update(renamed=tensors.pop(name)), "are missing: sem_seg_head.predictor.bias"),
        (lambda tensors, name: tensors.update({name: torch.zeros(3)}), "another shape: sem_seg_head.predictor.bias"),
        (lambda tensors, name: tensors.update({"backbone.res4.22": tensors[name]}), "no place in the model"),
        (lambda tensors, name: tensors[name].fill_(torch.nan), "holds NaN"),
    ],
)
def test_weights_that_do_not_fit_are_refused(fpn, photo, tmp_path, change, message):
    path, tensors = fpn
    change(tensors, "sem_seg_head.predictor.bias")
    torch.save(tensors, tmp_path / "weights.pth")
    with pytest.raises(ModelError, match=message):
        opened(path, tmp_path / "weights.pth").segment([photo])


def test_missing_and_cut_weights_are_named(toy, photo):
    """Rules out that weights are gone or cut short."""
    config, weights = toy
    with pytest.raises(InputError, match=r"absent\.pth: no such file"):
        opened(config, weights.with_name("absent.pth"))
    weights.write_bytes(weights.read_bytes()[:200])
    with pytest.raises(ModelError, match=r"toy\.pth: cannot be loaded"):
        opened(config, weights, ["kmax_deeplab"]).segment([photo])


@pytest.mark.parametrize("lists", [True, False])
def test_a_project_adds_its_keys_and_numbers_its_classes_together(toy, photo, lists):
    [segments] = opened(*toy, ["kmax_deeplab"], **{"MODEL.LISTS_SEGMENTS": lists}).segment([photo])
    boxes = {segment.label: bounding_box(segment.mask) for segment in segments}
    assert boxes == {"cup": (40, 30, 80, 80), "sky-other-merged": (0, 0, 200, 140)}


@pytest.mark.parametrize(
    ("imports", "options", "message"),
    [
        ([], {}, "LISTS_SEGMENTS.*--import"),
        (["absent_project"], {}, "absent_project: cannot be imported"),
        (["kmax_deeplab"], {"MODEL.ABSENT": 1}, "detectron2_options do not fit"),
        (["kmax_deeplab"], {"MODEL.META_ARCHITECTURE": "Absent"}, "Absent.*--import"),
        (["kmax_deeplab"], {"MODEL.SEM_SEG_HEAD.NUM_CLASSES": 150}, "150 classes"),
        (["kmax_deeplab"], {"INPUT.MAX_SIZE_TEST": 80}, "masks out of place"),
    ],
)
def test_a_configuration_that_cannot_work_is_refused(toy, photo, imports, options, message):
    with pytest.raises(InputError, match=message):
        opened(*toy, imports, **options).segment([photo])


def test_the_xtc_preset_and_its_fingerprint(toy, photo, tmp_path, monkeypatch):
    config, weights = toy
    vlm = believing({}, otherwise=3)
    monkeypatch.setitem(LOADERS, "vlm", lambda *_, **__: as_vlm(vlm, "qwen", "served"))
    scores = np.zeros((1, 57))
    scores[0, 2] = 0.75
    boxes = {"bboxes": np.array([[40, 30, 79, 79], [0, 0, 199, 139]]), "box_label": np.array([41, 119])}
    entry = {"img_id": "7", **boxes, "pairs": np.array([[0, 1]]), "rel_scores": scores}
    (tmp_path / "scores.pkl").write_bytes(pickle.dumps([entry]))
    flags = {"preset": "xtc", "vlm": "qwen@http://127.0.0.1/v1", "device": "cpu", "dtype": "float32"}
    files = {"detectron2_config": config, "detectron2_weights": weights, "relation_scores": tmp_path / "scores.pkl"}
    settings = read_settings(None, flags | files)
    ready = load_model(settings, "extract")
    [graph] = ready.model.extract({"7": photo})
    assert [node.label for node in graph.nodes] == ["sky-other-merged", "cup"]
    assert [(edge.source, edge.relation, edge.target) for edge in graph.edges] == [("n2", "in front of", "n1")]

    fingerprints = [ready.signature, load_model(settings, "extract").signature]
    for change in (
        lambda: config.write_text(TOY.replace("RGB", "BGR")),
        lambda: torch.save({"least": torch.ones(1)}, weights),
        lambda: (tmp_path / "kmax_deeplab.py").write_text(PROJECT.replace(">", ">=")),
    ):
        change()
        fingerprints.append(load_model(settings, "extract").signature)
    assert len(set(fingerprints)) == 4
