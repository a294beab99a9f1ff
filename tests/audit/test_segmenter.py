import json

import numpy as np
import pytest
from PIL import Image

from sgcore.protocols import Segment
from sgeval.audit.findings import Sample
from sgeval.metrics.panoptic import estimate_quality, tally
from tests.support.fakes import PLACES, block, paint


def segments(*entries):
    return [Segment(label, block(*box), 1) for label, *box in entries]


def quality(predicted, truth, crowds=()):
    found = estimate_quality([tally(segments(*predicted), segments(*truth), segments(*crowds))])
    return {name: estimate.value for name, estimate in found.items()}


GRASS = "grass-merged", 0, 100, 200, 140


def test_classes_weigh_equally_unless_pooled():
    truth = [("cat", 0, 0, 40, 100), ("cat", 40, 0, 80, 100), ("dog", 80, 0, 200, 100), GRASS]
    found = quality([("cat", 0, 0, 30, 100), ("cat", 40, 0, 80, 100), ("cow", 80, 0, 200, 100)], truth)
    assert found["pq_things"] == pytest.approx(1.75 / 2 / 3)
    assert found["rq_things"] == pytest.approx(1 / 3)
    assert found["pooled/pq_things"] == pytest.approx(1.75 / 3)
    assert (found["object_recall"], found["stuff_recall"]) == (pytest.approx(2 / 3), 0)


def test_an_overlap_of_exactly_a_half_is_no_match():
    assert quality([("cat", 0, 0, 20, 100)], [("cat", 0, 0, 40, 100)])["pq_things"] == 0


def test_unlabelled_pixels_and_crowds_of_the_same_class_are_excused():
    cat, crowd = ("cat", 0, 0, 40, 100), ("person", 100, 0, 200, 100)
    spilling, in_the_void = ("cat", 0, 0, 60, 100), ("dog", 60, 0, 90, 100)
    assert quality([spilling, in_the_void, ("person", 100, 0, 130, 100)], [cat], [crowd])["pq_things"] == 1
    assert quality([cat, ("dog", 100, 0, 130, 100)], [cat], [crowd])["pq_things"] == 0.5


@pytest.fixture
def coco(tmp_path):
    """Three labelled photos of a cup and a vase on a table; the fake segmenter misses the vase, which is unpainted."""
    ids = np.zeros((140, 200, 3), dtype=np.uint8)
    for number, place in enumerate(PLACES.values(), 1):
        ids[block(*place), 0] = number
    (tmp_path / "coco/annotations/panoptic_val").mkdir(parents=True)
    for name in "123":
        Image.fromarray(ids).save(tmp_path / f"coco/annotations/panoptic_val/{name}.png")
        paint(tmp_path / f"coco/val/{name}.png", cup=["red", "blue", "green"][int(name) - 1])
    listed = [{"id": number, "category_id": number} for number in (1, 2, 3)]
    document = {
        "annotations": [{"image_id": n, "file_name": f"{n}.png", "segments_info": listed} for n in (1, 2, 3)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(PLACES, 1)],
    }
    (tmp_path / "coco/annotations/panoptic_val.json").write_text(json.dumps(document))
    return tmp_path / "coco"


def test_the_command_reads_the_usual_layout_and_resumes(sgeval, segmenter, coco):
    assert json.loads(sgeval("audit", "segmenter", coco, "--limit", 2, "--json").stdout)["counts"]["images"] == 2
    found = json.loads(sgeval("audit", "segmenter", coco, "--json").stdout)
    assert found["metrics"]["pq_things"] == pytest.approx({"value": 2 / 3, "low": 0.2456, "high": 0.8772}, abs=1e-4)
    assert found["metrics"]["stuff_recall"]["value"] is None
    assert segmenter.seen == 3


def test_a_broken_photo_is_listed_and_counts_as_missed(sgeval, segmenter, coco):
    (coco / "val/2.png").write_bytes(b"not a picture")
    found = json.loads(sgeval("audit", "segmenter", coco, "--json", status=3).stdout)
    assert list(found["failures"]) == ["2"]
    assert found["metrics"]["object_recall"]["value"] == pytest.approx(4 / 9)


def test_the_masks_are_never_taken_for_the_photos(sgeval, segmenter, coco):
    for name in ("panoptic_val", "panoptic_val.json"):
        (coco / "annotations" / name).rename(coco / "annotations" / name.replace("_val", ""))
    assert "--images" in sgeval("audit", "segmenter", coco, status=2).stderr
    found = json.loads(sgeval("audit", "segmenter", coco, "--images", coco, "--json").stdout)
    assert found["metrics"]["pq_things"]["value"] == pytest.approx(2 / 3)


def test_absent_photos_are_named(sgeval, segmenter, coco):
    (coco / "val/2.png").unlink()
    assert "1 of 3 photos are not in" in sgeval("audit", "segmenter", coco).stderr
    (coco / "val").rename(coco / "elsewhere")
    assert "--images" in sgeval("audit", "segmenter", coco, status=2).stderr
    sgeval("audit", "segmenter", coco, "--images", coco / "elsewhere")


def test_real_labels_shifted_score_as_in_panopticapi(shared_data):
    """The figures are panopticapi's (commit 7bb4655) for the same predictions."""
    from sgeval.extractors.segmentation.panoptic import PanopticFiles

    files = PanopticFiles(shared_data / "coco-panoptic/annotations/panoptic_val2017.json", None, print)
    tallies = []
    for name in sorted(files.photo_stems, key=int)[:20]:
        truth, crowds = files.read_truth(name, None)
        shifted = [Segment(true.label, np.roll(true.mask, (9, 14), (0, 1)), 1) for true in (*truth, *crowds)]
        tallies.append(tally(shifted, truth, crowds))
    found = estimate_quality(tallies)
    keys = "pq_things", "sq_things", "rq_things", "pq_stuff", "sq_stuff", "rq_stuff"
    assert [found[key].value for key in keys] == pytest.approx(
        [0.273665, 0.384189, 0.368099, 0.451930, 0.508866, 0.625817], abs=1e-6
    )


def test_a_photo_is_in_one_half_however_its_id_is_padded():
    plain, padded = (Sample("fit").choose(f"{n:0{width}d}" for n in range(40)) for width in (1, 12))
    assert list(map(int, plain)) == list(map(int, padded))
    assert 0 < len(plain) < 40
