"""The checks of test_known_failures.py that belong to no one part."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from sgcore.graph_files import read_graphs
from sgcore.images import digest_pixels, load_image
from sgcore.protocols import Choice, JudgeAnswer
from sgeval.benchmarks.verdicts import judged_side, score_yes_no
from sgeval.models.served.client import CallError
from tests.fakes import paint
from tests.forked import ROOT, start
from tests.mock_server import completion, images_of, serving
from tests.scenes import build_suite
from tests.test_doctor import ABSENT, BROKEN, with_stub
from tests.test_served_models import RED, vlm_of


@pytest.mark.parametrize(("source", "flags"), [(ABSENT, ()), (BROKEN, ("--no-plots",))], ids=["absent", "broken"])
def test_reports_need_no_torch(tmp_path, source, flags):
    shutil.copytree(ROOT / "tests/stored", tmp_path, dirs_exist_ok=True)
    with_stub(tmp_path, "torch", source)("report", "run", *flags, status=0)
    assert "dining table" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_score_can_be_had_with_and_without_our_failures(sgeval):
    Path("scores.csv").write_text("g,u\n" + "1,1\n" * 2 + "1,0\n" * 4 + "1,\n" * 2)
    summary = json.loads(sgeval("score", "table", "scores.csv", "-o", "run", "--json").stdout)
    assert (summary["metrics"]["u"]["value"], summary["facts"]["unscored"]) == (pytest.approx(2 / 6), 2)
    assert summary["metrics"]["unscored_as_zero/u"]["value"] == 2 / 8
    assert "unscored:left-out" in summary["signature"]


def test_every_model_sees_a_turned_photo_upright(sgeval, segmenter):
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
    load_image(paint(Path("photos/rgb.png"))).convert("CMYK").save("photos/cmyk.jpg")
    Path("photos/cut.jpg").write_bytes(Path("photos/cmyk.jpg").read_bytes()[:900])
    assert "failed: cut" in sgeval("extract", "photos", "-o", "graphs.jsonl", status=3).stderr
    assert [graph.id for graph in read_graphs(Path("graphs.jsonl"))] == ["cmyk", "rgb"]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_two_nodes_of_two_workers_do_each_image_once_though_one_dies(sgeval, segmenter):
    build_suite(sgeval, 8)
    Path("poison").write_text(digest_pixels(load_image(Path("photos/6.png"))))

    def worker(node, local_rank):
        rank, cache = 2 * node + local_rank, f"cache{node}"
        command = ("extract", "photos", "-o", f"part{rank}", "--shard", f"{rank}/4")
        prelude = "from tests import slow_fakes; slow_fakes.install()"
        return start(*command, prelude=prelude, SGEVAL_CACHE=cache, LOCAL_RANK=str(local_rank))

    def status(process):
        process.communicate(timeout=240)
        return process.returncode

    workers = [worker(node, local_rank) for node in range(2) for local_rank in range(2)]
    assert list(map(status, workers)) == [0, 0, -signal.SIGKILL, 0]
    merge = ("merge", *(f"part{rank}" for rank in range(4)), "-o", "merged.jsonl")
    assert "shard 2/4 did not finish" in sgeval(*merge, status=2).stderr
    # What two nodes give if each numbers its workers from 0.
    assert "2, 3 are missing" in sgeval("merge", *["part0", "part1"] * 2, "-o", "x", status=2).stderr
    Path("poison").unlink()
    assert status(worker(1, 0)) == 0
    sgeval(*merge)
    seen = [line.split()[0] for line in Path("extracted.log").read_text().splitlines()]
    assert (len(seen), len(set(seen))) == (8, 8)
    assert Path("merged.jsonl").read_text() == Path("graphs.jsonl").read_text()


def test_neither_yes_nor_no_is_no_score():
    assert judged_side(JudgeAnswer("judge", "Perhaps"), score_yes_no(False), "wrong").status == "unscored"
    with serving(lambda body: completion("Perhaps", top={"Perhaps": -0.1, "The": -3})) as server:
        vlm = vlm_of(server).model
        with pytest.raises(CallError, match="names none"):
            vlm.choose([RED], Choice("Is it red?", ("Yes", "No")))
