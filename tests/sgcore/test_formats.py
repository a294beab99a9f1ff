"""Reading other tools' formats, from small invented files."""

import json
import tracemalloc

import pytest
from PIL import Image

from sgcore.errors import InputError
from sgcore.graph import NO_KEY
from sgcore.graph_files import iter_graphs, read_graphs

SHEEP = {
    "index": 0,
    "id": 11,
    "seg_ids": [11, 12, 13],
    "label": "sheep",
    "bbox_xyxy": [5, 40, 300, 200],
    "attributes": {"primary_color": ["white"]},
    "member_attributes": [
        {"seg_id": "11", "attributes": {"visual_reasoning": "Sharp.", "primary_color": ["white"]}},
        {"seg_id": "12", "attributes": {"primary_color": "unknown"}},
    ],
}
GRASS = {"index": 1, "id": 14, "seg_ids": [14], "label": "grass-merged", "bbox_xyxy": [0, 90, 639, 479]}
STANDS = {"subject_index": 0, "subject_id": 12, "object_index": 1, "predicate": "standing on"}
XTC = {"image_id": 7, "boxes": [SHEEP, GRASS], "relations": [STANDS]}
CLASSES = {"thing_classes": ["cup"], "stuff_classes": ["table"], "predicate_classes": ["over", "on"]}
PSG_IMAGE = {
    "image_id": "7",
    "pan_seg_file_name": "7.png",
    "segments_info": [{"id": 5, "category_id": 0}, {"id": 258, "category_id": 1}],
    "annotations": [{"bbox": [1, 2, 3, 4], "bbox_mode": 0}, {"bbox": [1, 2, 3, 4], "bbox_mode": 1}],
    "relations": [[0, 1, 1]],
}
MAN = {"object_id": 1, "names": ["man"], "x": 1, "y": 2, "w": 3, "h": 4}
HAT = {"object_id": 2, "name": "hat", "merged_object_ids": [8]}


def store(folder, content, name="in.json"):
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / name


def triples(graph):
    return [(edge.source, edge.relation, edge.target) for edge in graph.edges]


def test_an_xtc_group_becomes_its_members(tmp_path):
    [graph] = read_graphs(store(tmp_path, XTC))
    assert [(node.id, node.box, node.attributes) for node in graph.nodes] == [
        ("11", None, {"primary_color": ["white"]}),
        ("12", None, {"primary_color": ["unknown"]}),
        ("13", None, {}),
        ("14", (0, 90, 640, 480), {}),
    ]
    assert triples(graph) == [(member, "standing on", "14") for member in ("11", "12", "13")]
    assert [(group.members, group.box) for group in graph.groups] == [(["11", "12", "13"], (5, 40, 301, 201))]


def test_an_xtc_folder_is_read_without_its_copies(tmp_path):
    for name in ("scene-graph_7.json", "merged_graphs.jsonl"):
        store(tmp_path, XTC, name)
    store(tmp_path, {"7": {"11": 11}}, "anno_merged.json")
    warnings = []
    assert [graph.id for graph in read_graphs(tmp_path, warn=warnings.append)] == ["7"]
    assert not warnings


@pytest.mark.parametrize(("mark", "box"), [({}, (1, 2, 3, 4)), ({"skipped": []}, (1, 2, 4, 5))])
def test_openpsg_boxes_relations_and_masks(tmp_path, mark, box):
    segments = Image.new("RGB", (2, 1), (5, 0, 0))
    segments.putpixel((1, 0), (2, 1, 0))
    segments.save(tmp_path / "7.png")
    [graph] = read_graphs(store(tmp_path, {"data": [PSG_IMAGE], **CLASSES, **mark}))
    assert [(node.label, node.box) for node in graph.nodes] == [("cup", box), ("table", (1, 2, 4, 6))]
    assert [node.mask.to_mask().tolist() for node in graph.nodes] == [[[True, False]], [[False, True]]]
    assert triples(graph) == [("5", "on", "258")]


def test_a_visual_genome_folder_is_joined_by_image(tmp_path):
    wears = {"relationship_id": 1, "predicate": "WEARS", "subject_id": 1, "object_id": 8}
    store(tmp_path, [{"image_id": 7, "objects": [MAN, HAT], "relationships": [wears]}], "scene_graphs.json")
    store(tmp_path, [{"image_id": 7, "attributes": [{**MAN, "attributes": ["tall ", "tall"]}]}], "attributes.json")
    store(tmp_path, [{"image_id": 7, "width": 9, "height": 8}], "image_data.json")
    [graph] = read_graphs(tmp_path)
    assert (graph.width, graph.nodes[0].box, graph.nodes[0].attributes) == (9, (1, 2, 4, 6), {NO_KEY: ["tall"]})
    assert triples(graph) == [("1", "wears", "2")]


def test_our_file_may_have_a_visual_genome_name(tmp_path):
    for name in ("scene_graphs.json", "other.json"):
        store(tmp_path, {"nodes": []}, name)
    assert len(read_graphs(tmp_path)) == 2


def test_vrd_needs_its_words_and_has_its_own_box_order(tmp_path):
    cup, table = {"category": 0, "bbox": [1, 2, 30, 40]}, {"category": 1, "bbox": [0, 9, 0, 90]}
    path = store(tmp_path, {"e.jpg": [], "a.jpg": [{"predicate": n, "subject": cup, "object": table} for n in (0, 1)]})
    with pytest.raises(InputError, match=r"objects\.json, which is absent"):
        read_graphs(path)
    store(tmp_path, ["cup", "table"], "objects.json")
    store(tmp_path, ["on", "above"], "predicates.json")
    _, graph = read_graphs(tmp_path)
    assert [(node.label, node.box) for node in graph.nodes] == [("cup", (30, 1, 40, 2)), ("table", (0, 0, 90, 9))]
    assert triples(graph) == [("n1", "on", "n2"), ("n1", "above", "n2")]


@pytest.mark.parametrize("header", ["region_id,scene_graph", "My graphs\r\n\r\nRegion ID;Scene Graph"])
def test_factual_tuples(tmp_path, header):
    gap = ";" if ";" in header else ","
    rows = f'\n5.0{gap}"( man , is , tall ) , ( man , near , man:1 ) , ( sky )"\n\n5{gap}( sky )\n'
    warnings = []
    graph, again = read_graphs(store(tmp_path, header + rows, "in.csv"), warn=warnings.append)
    assert [(node.label, node.attributes) for node in graph.nodes] == [
        ("man", {NO_KEY: ["tall"]}),
        ("man", {}),
        ("sky", {}),
    ]
    assert (graph.id, again.id, triples(graph)) == ("5", "5-2", [("man", "near", "man:1")])
    assert "repeated ids" in warnings[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,( a , on , b )", "4 cells"),
        ('5,"( a , on , b"', "outside any tuple"),
        ('5,"( a , , b )"', "no object, attribute or relation"),
        ('5,"( a , on', "not valid CSV"),
        ("2.4E+06,( a )", "reformatted"),
    ],
)
def test_a_faulty_factual_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=rf"in\.csv, line 2.*{message}"):
        read_graphs(store(tmp_path, f"region_id,scene_graph\n{row}", "in.csv"))


@pytest.mark.parametrize("name", ["links", "edges"])
def test_node_link(tmp_path, name):
    nodes = [{"id": 0, "label": "cup", "color": "red"}, {"id": 1, "name": "table"}]
    content = {"directed": True, "graph": {}, "nodes": nodes, name: [{"source": 0, "target": 1, "label": "on"}]}
    warnings = []
    [graph] = read_graphs(store(tmp_path, content), warn=warnings.append)
    assert (graph.id, graph.nodes[1].label, triples(graph)) == ("in", "table", [("0", "on", "1")])
    assert "'color' is no fact" in warnings[0]
    with pytest.raises(InputError, match="undirected"):
        read_graphs(store(tmp_path, content | {"directed": False}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XTC | {"relations": [STANDS | {"object_index": 9}]}, "box 9"),
        (XTC | {"relations": [STANDS | {"subject_id": 9}]}, "segment '9'"),
        (XTC | {"boxes": [SHEEP, GRASS | {"seg_ids": [12]}]}, "two nodes with id '12'"),
        ({"data": [PSG_IMAGE | {"relations": [[0, -1, 0]]}], **CLASSES}, "segment -1"),
        ([{"image_id": 7, "objects": [MAN, MAN]}], "two nodes with id '1'"),
        (
            [
                {
                    "image_id": 7,
                    "objects": [MAN],
                    "relationships": [{"predicate": "on", "subject_id": 1, "object_id": 9}],
                }
            ],
            "node '9'",
        ),
        ({"7": {"objects": {"1": {"name": "cup", "relations": [{"name": "on", "object": "9"}]}}}}, "node '9'"),
        ([{"data_path": "7.jpg", "annotation": {"labels": ["cup"], "relations": [[0, "on", 9]]}}], "object 9"),
        ({"graph": {"id": 7}, "nodes": [{"id": "a"}], "links": [{"source": "a", "target": 9, "label": "on"}]}, "'9'"),
    ],
)
def test_a_bad_reference_names_file_graph_and_id(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"in\.json.*graph '7'.*{message}"):
        read_graphs(store(tmp_path, content))


def test_a_repeated_gqa_id_names_its_image(tmp_path):
    with pytest.raises(InputError, match=r"in\.json.*'1' appears twice in \['7'\]\['objects'\]"):
        read_graphs(store(tmp_path, '{"7": {"objects": {"1": {"name": "cup"}, "1": {"name": "mug"}}}}'))


def test_doubt_about_the_format_names_the_option(tmp_path):
    with pytest.raises(InputError, match="--from"):
        read_graphs(store(tmp_path, {"things": []}))
    both = store(tmp_path, {**XTC, "data": [], **CLASSES})
    with pytest.raises(InputError, match=r"xtc or openpsg.*--from"):
        read_graphs(both)
    assert len(read_graphs(both, "xtc")) == 1


def test_lines_stream(tmp_path, monkeypatch):
    monkeypatch.setattr("sgcore.io.text_files._HEAD_BYTES", 1 << 16)
    lines = (json.dumps({"id": number, "nodes": [{"id": 1, "label": "x" * 10_000}]}) for number in range(500))
    path = store(tmp_path, "\n".join(lines))
    tracemalloc.start()
    try:
        assert sum(1 for _ in iter_graphs(path)) == 500
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


def test_late_faults_keep_their_line(tmp_path):
    path = store(tmp_path, '{"id": 1, "nodes": []}\n\n{"id": 2, "nodes": [\n{"id": 3, "nodes": []}\n{}')
    with pytest.raises(InputError, match=r"line 5, column 1: .*starts on line 3"):
        read_graphs(path)
    path.write_bytes('{"nodes": []}\n"Ѓ"'.encode("cp1251"))
    with pytest.raises(InputError, match="not UTF-8"):
        read_graphs(path)


@pytest.mark.parametrize(
    ("tuples", "edges", "attributes"),
    [
        ("( cat , v:sleep on , bed )", [("cat", "sleep on", "bed")], {}),
        ("( kite , pv:tie to , pole )", [("kite", "tie to", "pole")], {}),
        ("( kite , pv:lift above , pole )", [("kite", "lifted above", "pole")], {}),
        ("( man , v:paint on , wall )", [("man", "painting on", "wall")], {}),
        ("( cow , lick , cow )", [("cow", "lick", "cow:1")], {}),
        ("( cows , near , cows )", [("cows", "near", "cows")], {}),
        ("( ladder , p:prop , against , wall )", [("ladder", "prop against", "wall")], {}),
        ("( 3 , kids , sit , on , 2 , benches )", [("kids", "sit on", "benches")], {"kids": ["3"], "benches": ["2"]}),
        ("( 1pr , skis ) , ( 2 , ears , is , long )", [], {"skis": ["pair of"], "ears": ["2", "long"]}),
        ("( 42 , is , red )", [], {"42": ["red"]}),
    ],
)
def test_factuals_three_editions(tmp_path, tuples, edges, attributes):
    [graph] = read_graphs(store(tmp_path, f'region_id,scene_graph\n5,"{tuples}"', "in.csv"))
    assert triples(graph) == edges
    assert {node.id: node.attributes["attribute"] for node in graph.nodes if node.attributes} == attributes
