import json

import pytest

from sgcore.graph_files import image_path, read_graphs
from sgcore.masks import bounding_box


def facts(graph):
    position = {node.id: index for index, node in enumerate(graph.nodes)}
    edges = [(position[edge.source], edge.relation, position[edge.target]) for edge in graph.edges]
    return graph.id, [(node.label, node.box) for node in graph.nodes], edges


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("vrd-graphs", (600, 3999, 4525)),
        ("vg-graphs", (29, 866, 981)),
        ("vg-graphs/relationships.json", (29, 825, 981)),
        ("vg-graphs/objects.json", (11, 329, 0)),
        ("vg-graphs/region_graphs.json", (11, 378, 428)),
        ("gqa-graphs", (4, 59, 178)),
        ("gqa-photos", (10, 172, 458)),
        ("factual-graphs", (3785, 7983, 4223)),
    ],
)
def test_data_sets_are_detected_and_survive_conversion(sgeval, shared_data, tmp_path, name, sizes):
    graphs = read_graphs(shared_data / name)
    assert (len(graphs), sum(len(g.nodes) for g in graphs), sum(len(g.edges) for g in graphs)) == sizes
    for target in ("xtc", "openpsg", "node-link"):
        sgeval("convert", shared_data / name, "--to", target, "-o", f"{target}.json")
        assert list(map(facts, read_graphs(tmp_path / f"{target}.json"))) == list(map(facts, graphs))


def test_vrd_boxes_lie_in_their_images(shared_data):
    graphs = [graph for graph in read_graphs(shared_data / "vrd-graphs") if graph.width]
    inside = [node.box[2] <= g.width and node.box[3] <= g.height for g in graphs for node in g.nodes]
    assert sum(inside) > 0.99 * len(inside)


def test_coco_masks_agree_with_their_boxes(sgeval, shared_data, tmp_path):
    sgeval("convert", shared_data / "coco-panoptic/annotations/panoptic_val2017.json", "-o", "out/g.jsonl")
    graphs = read_graphs(tmp_path / "out/g.jsonl")
    assert sum(len(graph.nodes) for graph in graphs) == 681
    assert all(image_path(graph, tmp_path / "out").is_file() for graph in graphs)
    assert all(bounding_box(node.mask.to_mask()) == node.box for graph in graphs for node in graph.nodes)


@pytest.mark.parametrize("rooted", [False, True])
def test_build_reads_gqa_with_its_photos(sgeval, shared_data, tmp_path, rooted):
    root = ["--root", shared_data / "gqa-photos/images"] if rooted else []
    sgeval("build", shared_data / "gqa-photos", "--from", "gqa", "-o", "suite", *root)
    assert len(list((tmp_path / "suite/images").iterdir())) == 10


@pytest.mark.parametrize("model", ["januspro", "showo"])
def test_flattening_equals_xtc_benchs_own(shared_data, model):
    run = shared_data.parent / "cases/xtc"
    final = run / "final_graphs_pt" / model
    images = json.loads((final / "scene_graphs_for_matching.json").read_text())["images"]
    for side, folder in (("ground_truth", run / "sg_with_attributes"), ("prediction", final / "injected_pred")):
        graphs = {graph.id: graph for graph in read_graphs(folder)}
        for name, pair in images.items():
            for node in pair[side]["nodes"]:
                node["attributes"].pop("visual_reasoning", None)
                del node["index"]
            ours = graphs[name]
            assert [n.model_dump(include={"id", "label", "attributes"}) for n in ours.nodes] == pair[side]["nodes"]
            assert [edge.model_dump(exclude={"score"}) for edge in ours.edges] == pair[side]["edges"]
