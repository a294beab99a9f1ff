import pickle
import sys

import numpy as np
import pytest
from PIL import Image

from sgcore.errors import InputError, ModelError
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES
from sgcore.protocols import Relation, Segment
from sgeval.extractors.pipeline import Extractor
from sgeval.extractors.relations.fair_psg import FairPsg, StoredRelations
from sgeval.extractors.scenes import SegmentedImage
from sgeval.extractors.settings import Settings
from tests.support.fakes import PLACES, BlockSegmenter, ScriptedVlm, believing, block, paint

# Stands in for Fair-PSG's command, with its demands on the input. Whatever is higher up is on what is lower.
INFERENCE = """
import itertools, json, os, pathlib, pickle, sys
import numpy as np
from PIL import Image

anno, photos, masks, model, output = map(pathlib.Path, sys.argv[1:6])
assert sys.argv[6:] == ["--split", "all", "--bs", "32"]
if (model / "best_state.pth").read_text() != "whole":
    sys.exit("RuntimeError: size mismatch")
with (model / "starts").open("a") as starts:
    print(repr(os.environ.get("CUDA_VISIBLE_DEVICES")), file=starts)
document, results = json.loads(anno.read_text()), []
for entry in document["data"]:
    assert "relations" not in entry and len(entry["annotations"]) > 1
    assert Image.open(photos / entry["file_name"]).size == (entry["width"], entry["height"])
    ids = np.asarray(Image.open(masks / entry["pan_seg_file_name"])).astype(int) @ [1, 256, 65536]
    heights = [np.nonzero(ids == info["id"])[0].mean() for info in entry["segments_info"]]
    pairs = np.array(list(itertools.permutations(range(len(heights)), 2)))
    scores = np.zeros((len(pairs), 57), np.float32)
    scores[:, 1 + document["predicate_classes"].index("on")] = [0.75 * (heights[a] < heights[b]) for a, b in pairs]
    columns = {"bboxes": "bbox", "box_label": "category_id"}
    arrays = {name: np.array([box[key] for box in entry["annotations"]]) for name, key in columns.items()}
    results.append({"img_id": str(int(entry["image_id"])), "pairs": pairs, "rel_scores": scores, **arrays})
output.write_bytes(pickle.dumps(results[::-1]))
"""
SCENE = SegmentedImage(
    "007", (200, 140), Image.new("RGB", (200, 140)), [Segment(n, block(*at), 1) for n, at in PLACES.items()]
)


@pytest.fixture
def model(tmp_path, monkeypatch):
    (tmp_path / "fair_psgg" / "tasks").mkdir(parents=True)
    (tmp_path / "fair_psgg" / "tasks" / "inference.py").write_text(INFERENCE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    folder = tmp_path / "a model; with $signs"
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "best_state.pth").write_text("whole")
    return folder


def runner(model, python=sys.executable, device="cpu"):
    return FairPsg(model, Settings(fair_psg_python=python, device=device))


def stored(folder, rows, order=(0, 1, 2), **changes):
    """`rows` has, for each pair of boxes, the scores of no relation and of some predicates."""
    labels = [list(PLACES)[index] for index in order]
    scores = [[row.get(name, 0) for name in ("none", *PREDICATES)] for row in rows.values()]
    entry = {
        "img_id": "7",
        "bboxes": np.array([PLACES[label] for label in labels]) - [0, 0, 1, 1],
        "box_label": np.array([CLASSES.index(label) for label in labels]),
        "pairs": np.array(list(rows)),
        "rel_scores": np.array(scores),
    }
    (folder / "scene-graph.pkl").write_bytes(pickle.dumps([entry | changes]))
    return StoredRelations(folder / "scene-graph.pkl", Settings())


def test_one_process_serves_a_batch_of_any_names_and_sizes(model, tmp_path):
    kinds = {"full": {}, "alone": {"cup": None}, "empty": {"cup": None, "table": None}}
    photos = {kind: Image.open(paint(tmp_path / f"{kind}.png", **colors)) for kind, colors in kinds.items()}
    images = {f"{kind} {copy}": photo for copy in range(4) for kind, photo in photos.items()}
    extractor = Extractor(BlockSegmenter(), runner(model), believing({}, 3), Settings(verification="marked"))
    graphs = extractor.extract(images)
    assert [graph.id for graph in graphs] == list(images)
    edges = [[(edge.source, edge.relation, edge.target, edge.score) for edge in graph.edges] for graph in graphs]
    assert edges == [[("n1", "on", "n2", 0.75)], [], []] * 4
    assert len(extractor.vlm.calls) == 2
    extractor.extract({"a": photos["alone"]})
    assert (model / "starts").read_text() == "''\n"


def test_it_sees_only_the_chosen_gpu(model, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    runner(model, device="cuda:1").propose_all([SCENE])
    assert (model / "starts").read_text() == "'6'\n"


def test_its_revision_follows_its_weights_and_its_code(model):
    revisions = [runner(model).find_revision(), runner(model, f"env A=1 {sys.executable}").find_revision()]
    for file in (model / "best_state.pth", model.parent / "fair_psgg" / "tasks" / "inference.py"):
        file.write_text("changed")
        revisions.append(runner(model).find_revision())
    assert len(set(revisions)) == 3


def test_its_failures_are_named(model, monkeypatch):
    (model / "best_state.pth").write_text("cut")
    with pytest.raises(ModelError, match=r"(?s)status 1.*size mismatch"):
        runner(model).propose_all([SCENE])
    with pytest.raises(ModelError, match="output cannot be used"):
        runner(model, "true").propose_all([SCENE])
    with pytest.raises(InputError, match="absent: cannot be started"):
        runner(model, str(model.parent / "absent")).find_revision()
    monkeypatch.delenv("PYTHONPATH")
    with pytest.raises(ModelError, match="fair_psgg is not installed there"):
        runner(model).find_revision()
    (model / "best_state.pth").unlink()
    with pytest.raises(InputError, match=r"best_state\.pth: no such file"):
        runner(model).find_revision()


def test_the_papers_thresholds_and_boxes_in_another_order(tmp_path):
    rows = {(2, 0): {"none": 0.49, "on": 0.4, "in": 0.39, "leaning on": 0.9}, (1, 0): {"none": 0.5, "on": 1}}
    found = stored(tmp_path, rows, order=(1, 2, 0)).propose_all([SCENE])
    assert found == [[Relation(0, 1, "on", 0.4), Relation(0, 1, "leaning on", 0.9)]]


def test_boxes_are_of_the_image_before_it_was_shrunk(tmp_path):
    relations = stored(tmp_path, {(0, 1): {"over": 1}}, bboxes=3 * np.array(list(PLACES.values())))
    assert relations.propose_all([SCENE._replace(full_size=(600, 420))]) == [[Relation(0, 1, "over", 1)]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"img_id": 8}, "no scores for image '007'"),
        ({"box_label": np.array([41, 60, 0])}, r"segment 3 \(vase\)"),
        ({"bboxes": np.array(list(PLACES.values())) + 20}, "of other segments"),
        ({"rel_scores": np.zeros((1, 51))}, r"\(1, 57\) is needed"),
        ({"rel_scores": np.full((1, 57), -3.0)}, "--no-sigmoid"),
        ({"rel_scores": np.full((1, 57), np.nan)}, "between 0 and 1"),
        ({"pairs": np.array([[0, -1]])}, "a box that is not there"),
        ({"pairs": None}, "entry 0: pairs is missing"),
    ],
)
def test_scores_of_something_else_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        stored(tmp_path, {(0, 1): {}}, **changes).propose_all([SCENE])


def test_marked_verification_then_exclusivity_then_the_top_predicate(tmp_path):
    rows = {
        (0, 1): {"in": 0.95, "holding": 0.8, "on": 0.7, "over": 0.6},
        (2, 1): {"carrying": 0.9},
        (1, 0): {"beside": 0.5},
    }
    vlm = ScriptedVlm(
        lambda choice: [-1 if "box in the" in choice.question else 1, 0] if "box" in choice.question else None
    )
    extractor = Extractor(BlockSegmenter(), stored(tmp_path, rows), vlm, Settings(verification="marked"))
    [graph] = extractor.extract({"7": Image.open(paint(tmp_path / "7.png", vase="green"))})
    edges = [(edge.source, edge.relation, edge.target, edge.score) for edge in graph.edges]
    assert edges == [("n1", "on", "n2", 0.7), ("n2", "beside", "n1", 0.5), ("n3", "carrying", "n2", 0.9)]
    question = "Is the vase in the red box carrying the dining table in the blue box?"
    [view] = [view for view in vlm.calls[0] if view.choices[0].question.endswith(question)]
    assert [view.image.getpixel(at) for at in ((154, 40), (155, 40), (4, 100))] == [
        (255, 0, 0),
        (20, 160, 20),
        (0, 0, 255),
    ]
