import json
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from sgcore.graph_files import image_path, read_graphs
from sgcore.images import load_image
from tests.support.fakes import paint
from tests.support.mock_server import images_of, serving

GRAPHS = Path("out/graphs.jsonl")
EXTRACT = ("extract", "photos", "-o", GRAPHS)


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    """These tests are of resuming from the output alone."""
    monkeypatch.setenv("SGEVAL_CACHE", "off")


@pytest.fixture(autouse=True)
def photos(sgeval, segmenter):
    for name in "abc":
        paint(Path(f"photos/{name}.png"))


@pytest.mark.slow
def test_graphs_find_their_images_and_overlays_are_drawn(sgeval):
    sgeval(*EXTRACT, "--overlay", "photos/drawn")
    assert [image_path(graph, GRAPHS.parent).resolve() for graph in read_graphs(GRAPHS)] == [
        Path(f"photos/{name}.png").resolve() for name in "abc"
    ]
    drawn = Path("photos/drawn/a.png")
    first = np.asarray(Image.open(drawn))
    assert len(np.unique(first.reshape(-1, 3), axis=0)) > 20
    drawn.unlink()
    assert "0 extracted, 3 already there" in sgeval(*EXTRACT, "--overlay", "photos/drawn").stdout
    assert np.array_equal(Image.open(drawn), first)


def test_overlays_never_overwrite_the_inputs(sgeval):
    assert "holds input images" in sgeval(*EXTRACT, "--overlay", "photos", status=2).stderr


def test_a_killed_run_repeats_only_what_is_unfinished(sgeval, segmenter):
    """Rules out that a stopped job starts again from nothing."""
    sgeval(*EXTRACT)
    whole = GRAPHS.read_bytes()
    GRAPHS.write_bytes(whole[:-100])
    sgeval(*EXTRACT)
    assert (segmenter.seen, GRAPHS.read_bytes()) == (4, whole)


def test_results_are_written_as_they_finish(sgeval, segmenter, monkeypatch):
    segment = segmenter.segment

    def interrupted(images):
        if segmenter.seen == 2:
            raise KeyboardInterrupt
        return segment(images)

    monkeypatch.setattr(segmenter, "segment", interrupted)
    sgeval(*EXTRACT, status=1)
    assert [graph.id for graph in read_graphs(GRAPHS)] == ["a", "b"]


def test_an_image_changed_in_place_is_extracted_again(sgeval, segmenter):
    """Rules out that the cache goes by names."""
    sgeval(*EXTRACT)
    paint(Path("photos/b.png"), cup="blue")
    sgeval(*EXTRACT)
    colors = {graph.id: graph.nodes[0].attributes["primary_color"] for graph in read_graphs(GRAPHS)}
    assert (segmenter.seen, colors) == (4, {"a": ["red"], "b": ["blue"], "c": ["red"]})


def test_moved_images_are_relinked_not_repeated(sgeval, segmenter):
    sgeval(*EXTRACT)
    Path("photos").rename("moved")
    sgeval("extract", "moved", "-o", GRAPHS)
    assert (segmenter.seen, read_graphs(GRAPHS)[0].image) == (3, "../moved/a.png")


def test_other_settings_or_other_images_need_force(sgeval, segmenter):
    sgeval(*EXTRACT)
    before = GRAPHS.read_bytes()
    Path("strict.toml").write_text("relation_threshold = 1.0\n")
    assert "other models or settings" in sgeval(*EXTRACT, "--config", "strict.toml", status=2).stderr
    assert "differs from" in sgeval("extract", paint(Path("more/a.png"), cup="blue"), "-o", GRAPHS, status=2).stderr
    assert GRAPHS.read_bytes() == before
    sgeval(*EXTRACT, "--config", "strict.toml", "--force")
    assert [graph.edges for graph in read_graphs(GRAPHS)] == [[], [], []]


@pytest.mark.parametrize("batch_size", [1, 8])
def test_bad_images_are_listed_and_the_rest_go_on(sgeval, batch_size):
    Path("photos/a2.jpg").write_text("not a picture")
    Image.new("RGB", (3, 3)).save("photos/b2.png")  # too small for the fake segmenter, which then raises
    result = sgeval(*EXTRACT, "--json", "--batch-size", batch_size, status=3)
    assert set(json.loads(result.stdout)["failures"]) == {"a2", "b2"}
    assert "a2.jpg" in result.stderr
    assert [graph.id for graph in read_graphs(GRAPHS)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [("thing_treshold = 0.5", "unknown setting"), ("thing_threshold = 5", "thing_threshold is 5"), ("x =", "TOML")],
)
def test_a_bad_settings_file_is_named(sgeval, setting, message):
    Path("mine.toml").write_text(setting)
    error = sgeval(*EXTRACT, "--config", "mine.toml", status=2).stderr
    assert "mine.toml" in error
    assert message in error


def test_every_model_sees_a_turned_photo_upright(sgeval, segmenter):
    """Rules out that a photo is seen on its side."""
    upright = load_image(paint(Path("plain/a.png"), vase="green"))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Path("turned").mkdir()
    upright.transpose(Image.Transpose.ROTATE_90).save("turned/a.jpg", exif=exif, quality=100, subsampling=0)
    for name in ("plain", "turned"):
        sgeval("extract", name, "-o", f"{name}.jsonl")
    [plain], [turned] = (read_graphs(Path(f"{name}.jsonl")) for name in ("plain", "turned"))
    assert (turned.width, turned.height, turned.edges) == (200, 140, plain.edges)
    assert [(node.box, node.attributes) for node in turned.nodes] == [(n.box, n.attributes) for n in plain.nodes]
    sgeval("build", "turned.jsonl", "-o", "suite")
    with serving(lambda body: "red") as server:
        sgeval("run", "suite", "--model", server.model, "-o", "outputs")
    [sent] = images_of(server.requests[0])
    assert not sent.getexif()
    assert np.abs(np.asarray(sent, dtype=float) - np.asarray(upright)).mean() < 3


def test_cmyk_is_read_and_a_cut_image_is_listed(sgeval, segmenter):
    """Rules out that one odd image loses the rest."""
    load_image(paint(Path("odd/rgb.png"))).convert("CMYK").save("odd/cmyk.jpg")
    Path("odd/cut.jpg").write_bytes(Path("odd/cmyk.jpg").read_bytes()[:900])
    assert "failed: cut" in sgeval("extract", "odd", "-o", "graphs.jsonl", status=3).stderr
    assert [graph.id for graph in read_graphs(Path("graphs.jsonl"))] == ["cmyk", "rgb"]
