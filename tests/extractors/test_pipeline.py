from dataclasses import replace

import numpy as np
from PIL import Image

from sgcore.images import load_image
from sgcore.protocols import Segment
from sgeval.extractors.settings import Settings
from tests.support.fakes import BlockSegmenter, believing, block, loaded_extractor, paint


class FixedSegmenter:
    def __init__(self, *segments):
        self.segments = list(segments)

    def segment(self, images):
        return [self.segments for _ in images]


def test_everything_keeps_its_confidence(tmp_path):
    extractor = loaded_extractor(BlockSegmenter(), Settings()).model
    [graph] = extractor.extract({"a": load_image(paint(tmp_path / "a.png"))})
    cup, table = graph.nodes
    [edge] = graph.edges
    assert (cup.label, cup.box, cup.score, cup.attributes) == ("cup", (40, 30, 80, 80), 0.9, {"primary_color": ["red"]})
    assert 0.5 < cup.attribute_scores["primary_color"]["red"] <= 1
    assert (edge.source, edge.relation, edge.target) == (cup.id, "on", table.id)
    assert 0.5 < edge.score < 1


def test_all_views_of_all_images_go_to_the_vlm_together_and_once(tmp_path):
    extractor = loaded_extractor(BlockSegmenter(), Settings()).model
    images = {
        color: load_image(paint(tmp_path / "a.png", color, table))
        for color, table in [("red", "brown"), ("blue", "green")]
    }
    together = extractor.extract(images)
    [views] = extractor.vlm.calls
    assert len(views) == 2 * (2 * 2 + 1)
    assert together == [extractor.extract({name: image})[0] for name, image in images.items()]


def test_a_large_image_gets_masks_and_boxes_in_its_own_pixels():
    segmenter = FixedSegmenter(Segment("cup", block(40, 30, 80, 80), 1))
    [graph] = loaded_extractor(segmenter, Settings(longest_side=200)).model.extract({"a": Image.new("RGB", (600, 420))})
    assert graph.nodes[0].box == (120, 90, 240, 240)
    assert np.array_equal(graph.nodes[0].mask.to_mask(), block(120, 90, 240, 240, size=(600, 420)))


def test_a_crowd_keeps_its_members_and_their_relations():
    row = [block(left, 60, left + 8, 90) for left in range(0, 120, 12)]
    flock = [*row, block(185, 60, 193, 90)]
    grass = block(0, 80, 200, 140) & ~np.logical_or.reduce(flock)
    segmenter = FixedSegmenter(*(Segment("sheep", mask, 1) for mask in flock), Segment("grass-merged", grass, 1))
    extractor = loaded_extractor(segmenter, Settings()).model
    extractor = replace(extractor, vlm=believing({"sheep standing on grass": 3}))
    [graph] = extractor.extract({"a": Image.new("RGB", (200, 140))})
    [crowd] = graph.groups
    assert (crowd.label, crowd.members, crowd.box) == ("sheep", [f"n{n}" for n in range(1, 11)], (0, 60, 116, 90))
    assert [(edge.source, edge.relation) for edge in graph.edges] == [(f"n{n}", "standing on") for n in range(1, 12)]
