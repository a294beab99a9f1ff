"""`sgeval eval` on prompts, and on images as people keep them."""

import json
from pathlib import Path

import pytest
from PIL import Image

from sgcore.graph import Graph
from sgcore.images import load_image
from sgcore.lexicon import default_lexicon
from sgcore.traces import read_traces
from sgeval import load_run
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.benchmarks.scenegraph.generation import GenerationScorer, plans_of
from sgeval.extractors.guided.pipeline import GuidedExtractor
from sgeval.extractors.settings import Settings
from sgeval.matching.refined import RefinedMatcher
from tests.extractors.test_text import graph_of
from tests.support.fakes import paint
from tests.support.graphs import write_lines
from tests.support.guided_fakes import Thing, World
from tests.support.scenes import TOY

LEXICON = default_lexicon()


@pytest.mark.parametrize("label", ["car", "lantern"])
@pytest.mark.parametrize(("wanted", "drawn", "g"), [(3, 3, 1), (3, 5, 0), (3, 2, 0), (0, 0, 1), (0, 1, 0), (1, 2, 0)])
def test_a_count_fails_for_too_many_and_too_few(label, wanted, drawn, g):
    world, suite = World(), build_suite([graph_of(f"{wanted or 'no'} {label}s")], LEXICON)
    image = world.paint(*(Thing(label, (5 + 50 * n, 100, 45 + 50 * n, 150)) for n in range(drawn)))
    [graph] = GuidedExtractor(world, world, world, Settings()).extract({"item": image}, plans_of(suite, LEXICON))
    findings, _ = GenerationScorer(LEXICON, None).find(suite.graphs[0], suite.facts, graph)
    assert (suite.facts[-1].kind, findings[-1].side.score) == ("count", g)


def boxes(*nodes):
    return Graph(id="item", nodes=[{"id": n, "label": label, "box": box} for n, (label, box) in enumerate(nodes)])


def test_match_reads_counts_and_sides_and_invents_none():
    drawn = boxes(("cup", (0, 0, 10, 10)), ("cup", (0, 50, 10, 60)), ("bed", (40, 25, 90, 35)))
    found = {
        prompt: RefinedMatcher(LEXICON).match(graph_of(prompt), drawn)
        for prompt in ("a cup left of a bed", "a cup right of a bed", "a cup below a bed", "two cups", "three cups")
    }
    assert [[fact.cause for fact in match.missing] for match in found.values()] == [
        [],
        ["reversed_relation"],
        [],
        [],
        ["missing_object", "wrong_count"],
    ]
    assert [fact.kind for fact in found["a cup left of a bed"].extra] == ["object"]
    assert [match.format[-1] for match in found.values()] == list("11122")


@pytest.fixture
def evaluate(sgeval, segmenter):
    Path("prompts.txt").write_text("A red cup\nA blue cup\n")

    def run(images, *flags, status=0):
        return sgeval("eval", "prompts.txt", images, "-o", "run", *flags, status=status)

    return run


def colours(run="run"):
    facts = load_run(run).facts.query("kind == 'attribute'")
    return dict(zip(facts["item"], facts["g"], strict=True))


BOTH = {"0": 1, "0~2": 0, "1": 0, "1~2": 1}


@pytest.mark.parametrize(
    "names",
    [
        ("00000/samples/0000", "00000/samples/0001", "00001/samples/0000", "00001/samples/0001"),
        ("images/0/seed2", "images/0/seed10", "images/1/seed2", "images/1/seed10"),
        ("A red cup/0", "A red cup/1", "A blue cup/0", "A blue cup/1"),
        ("a red cup_000000", "a red cup_000001", "a_blue_cup_000002", "a_blue_cup_000003"),
    ],
)
def test_samples_are_found_by_folder_or_by_prompt(evaluate, names):
    for name, cup in zip(names, ("red", "blue") * 2, strict=True):
        paint(Path(f"mine/{name}.png"), cup=cup)
    if "samples" in names[0]:
        paint(Path("mine/00000/grid.png"), cup="green")
    assert "warning: images" not in evaluate("mine").stderr
    assert colours() == BOTH
    assert (Path("run/suite/graphs.jsonl").is_file(), "parser:rules-" in load_run("run").signature) == (True, True)


def test_a_second_sample_is_never_taken_for_the_second_item(evaluate):
    for number in range(2):
        paint(Path(f"mine/00000/samples/000{number}.png"), cup="blue")
    assert "2 of 4 items have no image" in evaluate("mine").stderr
    assert set(colours().values()) == {0}


def test_a_json_map(evaluate):
    red, blue = (paint(Path(f"mine/{cup}.png"), cup=cup).name for cup in ("red", "blue"))
    Path("mine/map.json").write_text(json.dumps({"0": [red, blue], "A blue cup": [red, blue]}))
    evaluate("mine/map.json")
    assert colours() == BOTH


def test_grids_are_cut_row_by_row(evaluate):
    grid = Image.new("RGB", (400, 280))
    for place, cup in zip(((0, 0), (200, 0), (0, 140), (200, 140)), ("red", "red", "blue", "red"), strict=True):
        grid.paste(load_image(paint(Path("tile.png"), cup=cup)), place)
    Path("mine").mkdir()
    grid.save("mine/0.png")
    assert "4 images to extract" in evaluate("mine", "--grid", "2x2", "--dry-run").stdout
    assert not Path("run").exists()
    evaluate("mine", "--grid", "2x2")
    assert [colours()[item] for item in ("0", "0~2", "0~3", "0~4")] == [1, 1, 0, 1]
    assert all(
        Path(path).is_file() for t in read_traces(Path("run/traces.parquet")).values() for path in t.generated.images
    )
    assert "no grid of 3x3" in evaluate("mine", "--grid", "3x3", status=2).stderr


@pytest.mark.parametrize("layout", ["{generator}/{item}", "{item}/{generator}"])
def test_each_generator_gets_a_run(evaluate, sgeval, layout):
    for generator, cups in (("sd1.4", ("red", "red")), ("sd1.5", ("red", "blue"))):
        for item, cup in enumerate(cups):
            paint(Path(f"mine/{layout.format(generator=generator, item=item)}.png"), cup=cup)
    assert "sgeval facts run/sd1.4 run/sd1.5" in evaluate("mine").stdout
    assert (colours("run/sd1.4"), colours("run/sd1.5")) == ({"0": 1, "1": 0}, {"0": 1, "1": 1})
    assert load_run("run/sd1.4").summary["model"] == "sd1.4"
    sgeval("compare", "run/sd1.4", "run/sd1.5")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["0/1"], "could be of item '0', by its folder"),
        (["0/cat", "0/dog", "1/owl"], "could be samples"),
        (["x"], "no image is named"),
        (["1", "2"], "numbered from 1"),
        (["0/A red cup", "0/A blue cup", "1/A red cup", "1/A blue cup"], "or of '1', by its name"),
    ],
)
def test_a_layout_in_doubt_is_refused(evaluate, names, message):
    for name in names:
        paint(Path(f"mine/{name}.png"))
    assert message in evaluate("mine", status=2).stderr


def test_a_folder_of_another_prompt_is_refused(evaluate):
    paint(Path("mine/00000/samples/0000.png"))
    Path("mine/00000/metadata.jsonl").write_text('{"prompt": "A blue cup"}')
    assert "is not that of item '0'" in evaluate("mine", status=2).stderr


def test_a_black_image_has_its_own_cause_and_a_dark_one_is_extracted(evaluate, segmenter):
    Path("mine").mkdir()
    Image.new("RGB", (200, 140)).save("mine/0.jpg")
    Image.new("RGB", (200, 140), (0, 0, 9)).save("mine/1.png")
    assert "1 of 2 images are all black" in evaluate("mine").stderr
    assert (set(load_run("run").facts.query("item == '0'")["cause"]), segmenter.seen) == ({"blank_image"}, 1)


def test_genevals_score_is_all_or_nothing_and_survives_a_merge(sgeval, segmenter):
    wanted = [("colors", "red"), ("colors", "blue"), ("other", "red")]
    rows = [
        {"tag": tag, "include": [{"class": "cup", "color": color}], "prompt": f"{tag} {color}"} for tag, color in wanted
    ]
    sgeval("build", write_lines(Path("metadata_file.jsonl"), rows), "-o", "suite")
    for item in range(3):
        paint(Path(f"mine/{item}.png"))
    for shard in range(2):
        sgeval("eval", "suite", "mine", "--shard", f"{shard}/2", "-o", f"part{shard}")
    assert "differs from GenEval's" in " ".join(sgeval("merge", "part0", "part1", "-o", "run").stdout.split())
    summary = load_run("run").summary
    assert summary["native"] == {"colors": 0.5, "other": 1, "overall": 0.75, "images_right": pytest.approx(2 / 3)}
    assert summary["analysis"]["geneval"] == {"0": True, "1": False, "2": True}


def test_a_true_answer_about_a_wrong_image_fails_u_and_agrees_with_the_image(sgeval, segmenter):
    Path("prompts.txt").write_text("A green cup\n" * 2 + "One cup\n")
    sgeval("build", "prompts.txt", "-o", "suite")
    sgeval("run", "suite", "--model", TOY, "-o", "outputs")
    sgeval("eval", "suite", "outputs", "--judge", "rules", "-o", "run", status=3)
    run = load_run("run")
    assert (list(run.facts.query("kind == 'attribute'")["u"]), "ask:generated" in run.signature) == ([0, 0], True)
    assert run.summary["metrics"]["drawn/agreement"]["value"] == 1
    count = run.facts.query("kind == 'count'").iloc[0]
    assert "exactly one cup" in sgeval("explain", "run", count["fact"], "-o", "count.png").stdout
    sgeval("report", "run", "--no-plots", "-o", "report.html")
