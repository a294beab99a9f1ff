"""From a fact to its pictures, nodes and replies, in every benchmark."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sgcore.fact_table import as_rows
from sgcore.images import as_png
from sgcore.run import RunFolder
from sgeval.analysis.explanation import explain_facts
from sgeval.render.overlays import draw_shown
from tests.benchmarks import test_unig2u
from tests.support import runs
from tests.support.fakes import PAINTS, PLACES


def story(run="run", **wanted):
    rows = as_rows(RunFolder(Path(run)).read_facts())
    return explain_facts(Path(run), [next(row for row in rows if wanted.items() <= row.items())])[0]


def explained(sgeval, run="run", **wanted):
    return json.loads(sgeval("explain", run, story(run, **wanted).row["fact"][:8], "--json").stdout)


def images(told, side):
    return [picture["image"] and Path(picture["image"]).name for picture in told[side]]


@pytest.fixture
def evaluated(sgeval, segmenter):
    runs.evaluate(sgeval)


def test_a_fact_has_its_images_nodes_and_reply(sgeval, evaluated):
    told = explained(sgeval, cause="wrong_attribute")
    assert (told["gold"], told["g_answer"], told["u_answer"], told["quadrant"]) == ("red", "blue", "red", "UD")
    [reference], [generated] = told["reference"], told["generated"]
    assert Path(reference["image"]).samefile("suite/images/a.png")
    assert Path(generated["image"]).samefile("run-outputs/images/a.png")
    assert told["matched"] == {reference["nodes"][0]["id"]: generated["nodes"][0]["id"]}
    assert generated["nodes"][0]["attributes"]["primary_color"] == ["blue"]
    assert [reply["reply"] for reply in told["judge_replies"]] == ["the same words as the gold answer"]
    lost = explained(sgeval, item="b", kind="relation")
    assert [partner is None for partner in lost["matched"].values()] == [True, False]
    assert (lost["reference"][0]["edges"][0]["relation"], lost["generated"][0]["edges"]) == ("on", [])


def test_only_the_facts_own_mask_is_drawn(sgeval, evaluated):
    [shown] = story(cause="wrong_attribute").generated
    picture = draw_shown(shown, 200)
    assert picture.getpixel((PLACES["cup"][0] + 5, PLACES["cup"][1] + 3)) != PAINTS["blue"]
    assert picture.getpixel((150, 120)) == PAINTS["brown"]


def test_a_run_with_no_traces_tells_the_same(sgeval, evaluated):
    before = explained(sgeval, item="a", kind="relation")
    Path("run/traces.parquet").unlink()
    assert explained(sgeval, item="a", kind="relation") == before


def test_a_run_moves_with_its_images_and_does_without_them(sgeval, evaluated):
    Path("moved").mkdir()
    for name in ("run", "suite"):
        Path(name).rename(f"moved/{name}")
    told = explained(sgeval, "moved/run", item="a")
    assert (told["reference"][0]["found"], told["generated"][0]["found"]) == (True, False)
    assert "(not found)" in sgeval("explain", "moved/run", told["fact"], "-o", "fact.png").stdout
    assert Image.open("fact.png").width > 1000


def test_an_answer_stays_text_and_bad_arguments_are_refused(sgeval, evaluated):
    fact = story(u_answer=runs.MARKUP).row["fact"]
    assert runs.MARKUP.replace("\x1b", " ") in sgeval("explain", "run", fact).stdout
    assert "10 ids start with" in sgeval("explain", "run", "", status=2).stderr
    assert "no fact's id" in sgeval("explain", "run", "zz", status=2).stderr
    assert ".png" in sgeval("explain", "run", fact, "-o", "fact.jpg", status=2).stderr
    Path("suite/suite.json").unlink()  # as in a benchmark's own folder, which no record of ours marks
    assert "own images" in sgeval("explain", "run", fact, "-o", "suite/images/a.png", status=2).stderr


@pytest.mark.parametrize("flags", [(), ("--rescore", "--judge", "rules")])
def test_xtc_facts_have_their_images_and_panoptic_masks(sgeval, flags):
    home = runs.copy_xtc()
    segments = np.zeros((48, 64, 3), np.uint8)
    segments[12:24, 16:32] = (255, 255, 63)  # the first dog's id, 4194303
    files = {"images/000000000101.jpg": 90, "7_images/showo/0/101.jpg": 200, "7_images/januspro/101.jpg": 9}
    for name, pixels in (files | {"1_segmentation_gt/seg_000000000101.png": segments}).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full_like(segments, pixels)).save(home / name)
    sgeval(
        "score", "xtc", home, runs.copy_xtc("a-copy"), *flags, "--model", "showo", "-o", "run", status=3 if flags else 0
    )
    told = story(task="coco", item="101", label="dog", gold="lying")
    [reference], [generated] = told.reference, told.generated
    assert generated.image.path.samefile(home / "7_images/showo/0/101.jpg")
    assert [mark.node.label for mark in generated.annotations] == ["dog"]
    assert reference.image.place(reference.annotations, reference.image.load())[0].box == (0.25, 0.25, 0.5, 0.5)
    assert story(task="a-copy", item="101").generated[0].image.path is None


def test_realunify_facts_have_the_direct_picture_and_its_verdict(sgeval):
    runs.score_realunify(sgeval)
    told = explained(sgeval, task="world_knowledge", item="1")
    assert told["generated"][0]["image"].endswith("UEG_direct/world_knowledge_1.png")
    assert [reply["reply"] for reply in told["judge_replies"]] == [told["g_answer"]]
    edit = explained(sgeval, task="mental_reconstruction")
    assert edit["reference"][0]["found"]
    assert "GEU_step" in edit["generated"][0]["image"]
    Path("run/traces.parquet").unlink()
    assert explained(sgeval, task="world_knowledge", item="1")["judge_replies"] == told["judge_replies"]


def test_unison_facts_have_their_images_and_boxes(sgeval):
    runs.score_unison(sgeval)
    for told in explain_facts(Path("run"), as_rows(RunFolder(Path("run")).read_facts())):
        if told.row["g_status"] == "scored":
            assert told.generated[0].image.path.is_file()
            assert told.row["g_answer"] in [reply.reply for reply in told.replies]
    assert images(explained(sgeval, task="IC", item="0"), "generated") == ["000000_generation.png"]
    boxed = explained(sgeval, task="UGG", pairing="proxy")
    regions = boxed["reference"][0]["regions"]
    assert ([round(edge) for edge in regions["target"]], len(regions)) == (json.loads(boxed["gold"]), 2)
    sgeval("explain", "run", boxed["fact"], "-o", "fact.png")


def test_unig2u_facts_have_their_frames_and_embedded_sources(sgeval, tmp_path):
    direct, gta = (test_unig2u.copy_of(logs, tmp_path) for logs in (test_unig2u.DIRECT, test_unig2u.GTA))
    source = as_png(Image.new("RGB", (8, 8), "teal"))
    media = {"input_media": ["data:image/png;base64," + base64.b64encode(source).decode()]}
    test_unig2u.edit_rows(test_unig2u.samples_of(direct, "chartqa100"), lambda rows: rows[0].update(media))
    reply = {"kind": "read_back", "task": "chartqa100", "item": 0, "part": "answer", "reply": "41"}
    Path("replies.json").write_text(json.dumps([reply]))
    test_unig2u.score(sgeval, "--direct", direct, "--gta", gta, "--replies", "replies.json", "-o", "run")
    told = explained(sgeval, task="chartqa100", item="0")
    assert Path(told["reference"][0]["image"]).read_bytes() == source
    assert told["generated"][-1]["found"]
    assert [(reply["about"], reply["reply"]) for reply in told["judge_replies"]] == [("read back", "41")]
