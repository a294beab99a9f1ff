import json

import numpy as np
import pytest
from PIL import Image

from sgcore.errors import InputError
from sgcore.lexicon.vocabulary import CLASSES, STUFF, THINGS, plain_name
from sgcore.masks import bounding_box
from sgeval.extractors.segmentation.panoptic import PanopticFiles, check_classes, our_label
from tests.support.fakes import PLACES, block

SIZE = (200, 140)
CUP, TABLE = 70000, 5


def write_panoptic(folder, **changes):
    """A cup on a table, as image 7."""
    png = Image.new("RGB", SIZE)
    for number, label in ((CUP, "cup"), (TABLE, "dining table")):
        png.paste(tuple(number.to_bytes(3, "little")), PLACES[label])
    (folder / "panoptic").mkdir(exist_ok=True)
    png.save(folder / "panoptic" / "seg.png")
    segments = [{"id": CUP, "category_id": 500 - 41, "score": 0.5}, {"id": TABLE, "category_id": 500 - 60}]
    document = {
        "images": [{"id": 7, "file_name": "photos/kitchen.jpg"}],
        "annotations": [{"image_id": 7, "file_name": "seg.png", "segments_info": segments} | changes],
        "categories": [{"id": 500 - number, "name": name} for number, name in enumerate(CLASSES)],
    }
    (folder / "panoptic.json").write_text(json.dumps(document))
    return folder / "panoptic.json"


def opened(path, masks=None):
    return PanopticFiles(path, masks, pytest.fail)


def test_every_class_keeps_its_label_however_it_is_spelled():
    for spell in (str, plain_name, lambda name: name.replace("-other", "").replace("-merged", ""), str.title):
        assert [our_label(spell(label)) for label in CLASSES] == list(CLASSES)
    assert list(map(our_label, ["sofa", "teddy_bear", "N/A", "LABEL_3"])) == ["couch", "teddy bear", None, None]


def test_classes_that_are_lost_are_named():
    warnings = []
    check_classes([*CLASSES[1:], "chandelier"], "model", warnings.append)
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["chandelier", "person"]
    with pytest.raises(InputError, match="none of its classes"):
        check_classes(["tumour"], "model", warnings.append)


@pytest.mark.parametrize("name", ["kitchen", "7", "0007"])
def test_an_image_is_found_by_its_file_or_its_number(tmp_path, name):
    cup, table = opened(write_panoptic(tmp_path)).read(name, SIZE, SIZE)
    assert [(cup.label, cup.score), (table.label, table.score)] == [("cup", 0.5), ("dining table", 1)]
    assert np.array_equal(cup.mask, block(*PLACES["cup"]))


def test_an_anno_json_and_masks_for_a_shrunk_image(tmp_path):
    write_panoptic(tmp_path)
    segments = [{"id": CUP, "category_id": 125}, {"id": TABLE, "category_id": 125}]
    entry = {"image_id": 7, "file_name": "7.jpg", "pan_seg_file_name": "seg.png", "segments_info": segments}
    (tmp_path / "anno.json").write_text(json.dumps({"data": [entry], "thing_classes": THINGS, "stuff_classes": STUFF}))
    [grass] = opened(tmp_path / "anno.json", tmp_path / "panoptic").read("7", SIZE, (100, 70))
    assert (grass.label, bounding_box(grass.mask)) == ("grass-merged", (0, 15, 100, 70))


@pytest.mark.parametrize(
    ("changes", "name", "size", "message"),
    [
        ({}, "8", SIZE, "no entry for image '8'"),
        ({}, "7", (140, 200), "is 200x140, but image '7' is 140x200"),
        ({"file_name": "absent.png"}, "7", SIZE, r"absent\.png: cannot be read"),
        ({"segments_info": [{"id": 9, "category_id": 500}]}, "7", SIZE, "no pixel of segment 9"),
        ({"segments_info": [{"id": CUP, "category_id": 1}]}, "7", SIZE, "category 1 is not among"),
        ({"segments_info": [{"id": CUP, "category_id": 500}] * 2}, "7", SIZE, "two segments have one id"),
    ],
)
def test_files_of_other_images_are_refused(tmp_path, changes, name, size, message):
    with pytest.raises(InputError, match=message):
        opened(write_panoptic(tmp_path, **changes)).read(name, size, size)


def test_a_changed_png_changes_the_revision(tmp_path):
    files = opened(write_panoptic(tmp_path))
    before = files.find_revision()
    Image.new("RGB", SIZE).save(tmp_path / "panoptic" / "seg.png")
    assert files.find_revision() != before


def test_cocos_own_files(shared_data):
    path = shared_data / "coco-panoptic" / "annotations" / "panoptic_val2017.json"
    files, document = opened(path), json.loads(path.read_text())
    names = {category["id"]: category["name"] for category in document["categories"]}
    sizes = {image["id"]: (image["width"], image["height"]) for image in document["images"]}
    for entry in document["annotations"][:10]:
        size = sizes[entry["image_id"]]
        found = files.read(f"{entry['image_id']:012}", size, size)
        expected = [(names[info["category_id"]], info["area"]) for info in entry["segments_info"]]
        assert [(segment.label, segment.mask.sum()) for segment in found] == expected
