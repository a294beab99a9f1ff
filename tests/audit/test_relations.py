import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sgcore.graph import Edge, Graph, Node
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES, STUFF, THINGS
from sgeval.audit.relations.job import measure
from sgeval.audit.relations.labels import RelationLabels, our_label, our_predicate
from sgeval.audit.relations.predictions import as_segments, from_extracted, from_given_objects
from sgeval.extractors.relations.proposals import GeometricRelations
from sgeval.extractors.settings import Settings
from tests.support.fakes import PLACES, block, paint

CUP, TABLE, VASE = PLACES.values()


def graph(objects, relations, name="a"):
    """Earlier objects and relations are the more confident."""
    nodes = [Node(id=str(i), label=label, box=box, score=1 - i / 100) for i, (label, box) in enumerate(objects)]
    edges = [Edge(source=str(s), target=str(t), relation=p, score=1 - i / 100) for i, (s, p, t) in enumerate(relations)]
    return Graph(id=name, width=200, height=140, nodes=nodes, edges=edges)


def labelled(*graphs, exact=False):
    labels = RelationLabels(exact=exact)
    for one in graphs:
        labels.add(one)
    return labels


def scores(truths, found, exact=False):
    labels = labelled(*truths, exact=exact)
    predictions = [from_extracted(scene, one, exact) for scene, one in zip(labels.scenes, found, strict=True)]
    return {name: estimate.value for name, estimate in measure(labels, predictions).items()}


def test_our_own_words_map_to_themselves():
    assert [our_label(label) for label in CLASSES] == list(CLASSES)
    assert [our_predicate(predicate) for predicate in PREDICATES] == [(predicate, False) for predicate in PREDICATES]


def test_other_words_map_to_the_nearest_of_ours_or_to_nothing():
    assert list(map(our_label, ("boy", "Trees", "desk", "shirt"))) == ["person", "tree-merged", "dining table", None]
    assert list(map(our_predicate, ("sit under", "pulled by", "sit on", "park next", "to the left of", "has"))) == [
        *(("over", True), ("pulling", True), ("sitting on", False), ("beside", False), None, None)
    ]


def test_every_relation_read_is_used_or_counted():
    objects = [("cup", CUP), ("table", TABLE), ("shirt", VASE), ("vase", None)]
    relations = [
        (0, "above", 1),
        (1, "below", 0),
        (2, "on", 1),
        (1, "has", 0),
        (3, "on", 1),
        (0, "near", 1),
        (1, "by", 0),
    ]
    counts = labelled(graph(objects, relations)).counts()
    assert list(counts.items())[2:] == [
        *(("relations_read", 7), ("label_unmapped", 1), ("predicate_unmapped", 1), ("without_two_boxes", 1)),
        *(("repeated", 2), ("relations", 2)),
    ]


def test_recall_weighs_images_and_mean_recall_weighs_predicates():
    objects = list(PLACES.items())
    truths = graph(objects, [(0, "on", 1), (2, "on", 1), (0, "beside", 2)]), graph(objects, [(0, "on", 1)], "b")
    found = graph(objects, [(0, "on", 1), (1, "on", 2)]), graph(objects, [(0, "on", 1)], "b")
    result = scores(truths, found)
    assert result["recall@20"] == pytest.approx((1 / 3 + 1) / 2)
    assert result["mean_recall@20"] == pytest.approx(((1 / 2 + 1) / 2 + 0) / 2)
    assert (result["top_predicate"], result["commonest_predicate"], result["top_predicate_gain"]) == (0.5, 0.75, -0.25)


@pytest.mark.parametrize(
    ("truth", "given", "exact", "recall"),
    [
        ((0, "on", 1), (0, "standing on", 1), False, 1),
        ((0, "on", 1), (0, "standing on", 1), True, 0),
        ((0, "standing on", 1), (0, "on", 1), False, 0),
        ((0, "over", 1), (0, "on", 1), False, 0),
        ((0, "beside", 1), (1, "beside", 0), True, 1),
        ((0, "behind", 1), (0, "in front of", 1), False, 0),
    ],
)
def test_what_counts_as_the_labelled_predicate(truth, given, exact, recall):
    objects = list(PLACES.items())
    assert scores([graph(objects, [truth])], [graph(objects, [given])], exact)["recall@20"] == recall


def test_duplicates_never_raise_a_score():
    """Rules out that repeats earn credit, or an option changes scores unseen."""
    # The cup was labelled twice, as happens in VRD and GQA.
    objects = [("cup", CUP), ("dining table", TABLE), ("cup", (41, 31, 80, 80))]
    truth = graph(objects, [(0, "on", 1), (2, "on", 1)])
    once = scores([truth], [graph(objects[:2], [(0, "over", 1)])])
    hedged = scores([truth], [graph(objects, [(0, "over", 1), (0, "on", 1), (2, "on", 1)])])
    assert hedged == once
    assert (once["recall@100"], once["objects_found"]) == (0, 0.5)


def test_relations_of_unmatched_objects_use_up_ranks():
    objects = [*PLACES.items(), *(("book", (x, 0, x + 5, 5)) for x in range(0, 100, 5))]
    found = graph(objects, [*((3 + book, "on", 1) for book in range(20)), (0, "on", 1)])
    result = scores([graph(objects[:2], [(0, "on", 1)])], [found])
    assert (result["recall@20"], result["recall@50"]) == (0, 1)


def test_given_boxes_become_segments_for_the_model_that_extraction_uses():
    objects = [("cup", (40, 50, 80, 90)), ("table", TABLE), ("book", (250, 9, 250, 9)), ("cup", (40, 50, 80, 90))]
    [scene] = labelled(graph(objects, [(0, "on", 1)])).scenes
    segments = as_segments(scene, 1024)
    assert all(segment.mask.any() for segment in segments)
    assert not (segments[0].mask & segments[1].mask).any()
    proposed = GeometricRelations(Settings()).propose(Image.new("RGB", (200, 140)), segments)
    assert (
        from_given_objects(scene, Settings()).candidates == [(r.source, r.target, r.predicate) for r in proposed] != []
    )


def write_gqa(*names):
    lists = {"labels": ["mug", "table"], "bboxes": [CUP, TABLE], "relations": [[0, "on top of", 1]]}
    items = [{"data_path": f"{name}.png", "annotation": lists | {"width": 200, "height": 140}} for name in names]
    Path("gqa.json").write_text(json.dumps(items))


def audit(sgeval, *arguments, status=0):
    return json.loads(sgeval("audit", "relations", *arguments, "--json", status=status).stdout)


def test_end_to_end_keeps_failed_images_in_the_denominator_and_uses_the_cache(sgeval, segmenter):
    """Rules out that leaving out a wrong prediction pays."""
    write_gqa("whole", "absent", "broken", "resized")
    paint(Path("photos/whole.png"))
    Path("photos/broken.png").write_text("no image")
    Image.open("photos/whole.png").resize((400, 280)).save("photos/resized.png")
    for _ in range(2):
        found = audit(sgeval, "gqa.json", "--end-to-end", "--images", "photos", status=3)
    assert found["metrics"]["recall@20"]["value"] == 0.25
    assert list(found["failures"]) == ["absent", "broken", "resized"]
    assert segmenter.seen == 2


def test_openpsg_is_read_with_its_masks_and_its_test_split(sgeval, segmenter):
    Image.fromarray(np.dstack([block(*CUP) + 2 * block(*TABLE), *np.zeros((2, 140, 200))]).astype("u1")).save("m.png")
    paint(Path("p.png"))
    segments = [{"id": i, "category_id": CLASSES.index(label)} for i, label in ((1, "cup"), (2, "dining table"))]
    image = {"file_name": "p.png", "pan_seg_file_name": "m.png", "segments_info": segments}
    data = [image | {"image_id": name, "relations": [[0, 1, PREDICATES.index(name)]]} for name in ("on", "eating")]
    tables = {"thing_classes": THINGS, "stuff_classes": STUFF, "predicate_classes": PREDICATES}
    Path("psg.json").write_text(json.dumps({"data": data, "test_image_ids": ["on"], **tables}))
    for mode in ((), ("--end-to-end",)):
        found = audit(sgeval, "psg.json", *mode)
        assert (found["counts"]["images"], found["metrics"]["mean_recall@20"]["value"]) == (1, 1)
        assert "predicates:exact" in found["signature"]


def test_what_cannot_be_audited_is_refused(sgeval):
    write_gqa("a")
    assert "--images" in sgeval("audit", "relations", "gqa.json", "--end-to-end", status=2).stderr
    assert "--end-to-end" in sgeval("audit", "relations", "gqa.json", "--fair-psg", "model", status=2).stderr
    Path("gqa.json").write_text(Path("gqa.json").read_text().replace("mug", "shirt"))
    assert "vocabulary" in sgeval("audit", "relations", "gqa.json", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "data", ["vrd-graphs", "gqa-photos/scene-graph-annotations.json", "gqa-graphs/debug_sceneGraphs.json"]
)
def test_published_files_are_read_as_they_are(sgeval, shared_data, data):
    assert audit(sgeval, shared_data / data, "--limit", 10)["metrics"]["top_predicate"]["value"] > 0.2
