"""Guided extraction as users meet it: eval, extract, explain, the graph judge, the audit and --vocabulary."""

import json
from pathlib import Path

import pytest
from PIL import Image

from sgcore.errors import InputError
from sgcore.fact_table import as_rows
from sgcore.graph_files import read_graphs
from sgcore.lexicon import default_lexicon
from sgcore.protocols import JudgeAnswer
from sgcore.run import RunFolder
from sgeval import extract, load_run
from sgeval.benchmarks.verdicts import yes_no_query
from sgeval.extractors.pipeline import Extractor
from sgeval.extractors.relations.proposals import GeometricRelations
from sgeval.extractors.settings import Settings
from sgeval.judges.image import GraphJudge
from sgeval.models.extractor import as_loaded
from sgeval.models.load import LOADERS
from tests.extractors.test_guided import BOTTOM, LEFT, RIGHT, TOP, reference
from tests.support import fakes
from tests.support.graphs import read_lines, write_lines
from tests.support.guided_fakes import Thing, World
from tests.support.scenes import assert_same_run

EVAL = ("eval", "suite", "outputs", "--judge", "rules")
WANTED = reference(["teapot", "tray"], {0: ["red"], 1: ["green"]}, [(0, "on", 1)])


@pytest.fixture(autouse=True)
def world(sgeval, monkeypatch):
    """Drawing a is right, and b has a blue teapot."""
    world = World()
    monkeypatch.setitem(LOADERS, "extract", world.ready)
    Path("outputs/images").mkdir(parents=True)
    for name, color in (("a", "red"), ("b", "blue")):
        world.paint(Thing("teapot", TOP, color), Thing("tray", BOTTOM, "green")).save(f"outputs/images/{name}.png")
    sgeval("build", write_lines(Path("graphs.jsonl"), [WANTED, WANTED.model_copy(update={"id": "b"})]), "-o", "suite")
    return world


def test_eval_is_guided_unless_told_otherwise_and_signs_its_method(sgeval):
    sgeval(*EVAL, "-o", "guided")
    sgeval(*EVAL, "-o", "blind", "--extraction", "blind", "--preset", "cpu")
    guided, blind = load_run("guided"), load_run("blind")
    assert (guided.summary["metrics"]["g"]["value"], guided.facts["g_confidence"].notna().all()) == (0.9, True)
    assert (set(blind.facts["g_status"]), blind.facts["g_confidence"].isna().all()) == ({"unscored"}, True)
    assert ("extraction:guided" in guided.signature, "extraction:blind" in blind.signature) == (True, True)


@pytest.mark.parametrize(("first", "other"), [("guided", "blind"), ("blind", "guided")])
def test_a_run_resumes_with_the_method_that_it_recorded(sgeval, first, other):
    sgeval(*EVAL, "-o", "run", "--preset", "cpu", "--extraction", first)
    signature = load_run("run").signature
    sgeval(*EVAL, "-o", "run", "--preset", "cpu")
    assert load_run("run").signature == signature
    assert "--force" in sgeval(*EVAL, "-o", "run", "--preset", "cpu", "--extraction", other, status=2).stderr


def test_outputs_that_name_no_method_resume_as_version_one_made_them(sgeval):
    Path("old.toml").write_text('extraction = "blind"\nattribute_views = 2\ndetector_side = 0\nview_side = 0\n')
    extraction = ("extract", "outputs/images", "-o", "blind.jsonl", "--preset", "cpu")
    for command in ((*EVAL, "-o", "run", "--preset", "cpu"), extraction):
        sgeval(*command, "--config", "old.toml")
        sgeval(*command)
    assert "extractor:9e7a5cf04082|" in load_run("run").signature, "the fingerprint that stored outputs have"
    assert "extraction" not in load_run("run").signature
    assert {graph.provenance.extractor for graph in read_graphs(Path("blind.jsonl"))} == {"9e7a5cf04082"}
    sgeval(*EVAL, "-o", "run", "--preset", "cpu", "--force")
    assert "extractor:9e7a5cf04082|" in load_run("run").signature
    for name in ("run", "fresh"):
        sgeval(*EVAL, "-o", name, "--preset", "cpu", "--force", "--extraction", "guided")
    assert load_run("run").signature == load_run("fresh").signature


def test_own_segments_stay_blind(sgeval):
    flags = ("-o", "run", "--panoptic", "graphs.jsonl")
    assert "cannot use panoptic" in sgeval(*EVAL, *flags, "--extraction", "guided", status=2).stderr
    sgeval(*EVAL, *flags)
    assert "guided" not in load_run("run").signature


def test_the_cache_and_shards_give_the_same_run(sgeval, world):
    sgeval(*EVAL, "-o", "whole")
    for number in range(2):
        sgeval(*EVAL, "-o", f"part{number}", "--shard", f"{number}/2")
    sgeval("merge", "part0", "part1", "-o", "merged")
    assert_same_run("whole", "merged")
    assert world.detected == 2
    assert "Asked" in sgeval("explain", "merged", load_run("merged").facts["fact"][0]).stdout


def test_explain_shows_the_confidence_the_question_and_the_crop(sgeval):
    sgeval(*EVAL, "-o", "run")
    [row] = [row for row in as_rows(RunFolder(Path("run")).read_facts()) if row["g"] == 0]
    told = sgeval("explain", "run", row["fact"], "-o", "fact.png").stdout
    assert all(text in told for text in ("What color is the teapot?", f"{row['g_confidence']:.2f}", str(list(TOP))))
    assert json.loads(sgeval("explain", "run", row["fact"], "--json").stdout)["check"]["answer"] == "blue"
    picture = Image.open("fact.png")
    assert picture.getpixel((picture.width - 200, 200)) == fakes.PAINTS["blue"]
    sgeval("report", "run", "-o", "report.html")
    assert "by vlm" in Path("report.html").read_text(encoding="utf-8")


def test_extract_follows_its_reference(sgeval, world):
    command = ("extract", "outputs/images", "--reference", "graphs.jsonl", "-o", "found.jsonl")
    sgeval(*command, "--overlay", "overlays")
    assert [graph.nodes[0].attributes["attribute"] for graph in read_graphs(Path("found.jsonl"))] == [["red"], ["blue"]]
    assert "only what was looked for" in sgeval("match", "graphs.jsonl", "found.jsonl").stderr
    write_lines(Path("graphs.jsonl"), [WANTED, reference(["tray"]).model_copy(update={"id": "b"})])
    sgeval(*command)
    assert ([len(graph["nodes"]) for graph in read_lines(Path("found.jsonl"))], world.detected) == ([2, 1], 3)
    assert [len(graph.nodes) for graph in extract("outputs/images", reference="graphs.jsonl")] == [2, 1]
    write_lines(Path("graphs.jsonl"), [WANTED])
    assert "or several, for 1 image: b" in sgeval(*command, status=2).stderr


def test_a_reference_is_found_by_its_image_unless_two_fit(sgeval):
    def extracted(*images):
        graphs = [reference([name]).model_copy(update={"id": name, "image": image}) for name, image in images]
        return extract("outputs/images/a.png", reference=write_lines(Path("named.jsonl"), graphs))[0].nodes[0].label

    assert extracted(("tray", "outputs/images/a.png"), ("teapot", "other/a.png")) == "tray"
    with pytest.raises(InputError, match="or several"):
        extracted(("tray", "one/a.png"), ("teapot", "other/a.png"))
    assert len(extract("outputs/images", reference="suite")) == 2


class Fallback:
    def ask(self, queries):
        return [JudgeAnswer("vlm", "maybe") for _ in queries]


def test_the_graph_judge_settles_claims_in_any_words(world):
    cats = (Thing("cat", box, detected="cat") for box in (LEFT, RIGHT))
    world.paint(Thing("teapot", TOP, "red", says=("wood",)), *cats).save("scene.png")
    expected = {
        "Is there a red teapot?": "yes",
        "Is the teapot blue?": "no",
        "Is the teapot wooden?": "yes",
        "Is there a helmet?": "no",
        "Is there a mood?": "maybe",
        "Are there exactly two cats?": "yes",
        "Is there only one cat?": "no",
        "Is the teapot on the cat?": "yes",
        "Is the cat on the teapot?": "no",
        "Is it art?": "maybe",
    }
    judge = GraphJudge(world.ready(Settings(extraction="guided")), Fallback(), default_lexicon())
    answers = judge.ask([yes_no_query(question, Path("scene.png"), {}) for question in expected])
    assert dict(zip(expected, (answer.text for answer in answers), strict=True)) == expected


def audited(sgeval, world, *options):
    things = {"teapot": (TOP, "red"), "tray": (BOTTOM, "green")}, {"vat": (LEFT, "blue"), "urn": (RIGHT, "brown")}
    graphs = []
    for number, own in enumerate(things):
        world.paint(*(Thing(name, *rest) for name, rest in own.items())).save(f"{number}.png")
        nodes = [{"id": name, "label": name, "box": box, "attributes": [color]} for name, (box, color) in own.items()]
        edges = [dict(zip(("source", "target", "relation"), (*own, ("on", "left of")[number]), strict=True))]
        graphs.append({"id": str(number), "image": f"{number}.png", "nodes": nodes, "edges": edges})
    found = json.loads(sgeval("audit", "facts", write_lines(Path("human.jsonl"), graphs), "--json", *options).stdout)
    return {name: estimate["value"] for name, estimate in found["metrics"].items()}, found["counts"]


def test_the_audit_of_a_perfect_evaluator(sgeval, world):
    values, counts = audited(sgeval, world)
    assert {values[name] for name in ("scored", "g", "g_sides", "color_on_box", "true_colors", "true_relations")} == {1}
    assert {values[name] for name in ("g_grey", "g_other_photo", "swapped_colors", "swapped_roles")} == {0}
    assert counts == {"images": 2, "facts": 9, "swapped_colors": 4, "swapped_roles": 1, "color_on_box": 4}


def test_the_audits_controls_catch_an_evaluator_that_agrees_with_its_reference(sgeval, world, monkeypatch):
    def copied(self, images, plans):
        for name in images:
            plan = plans[name]
            values = {label: [value for own, _, value in plan.attributes if own == label] for label in plan.objects}
            relations = [(list(values).index(s), p, list(values).index(t)) for s, p, t in plan.relations]
            yield reference(values, dict(enumerate(values.values())), relations).model_copy(update={"id": name})

    monkeypatch.setattr("sgeval.extractors.guided.pipeline.GuidedExtractor.extract", copied)
    values, _ = audited(sgeval, world)
    assert {values[name] for name in ("g", "g_grey", "g_other_photo", "swapped_colors", "swapped_roles")} == {1}


def test_the_audit_counts_what_blind_extraction_cannot_score(sgeval, world):
    values, _ = audited(sgeval, world, "--extraction", "blind")
    assert (values["scored"], values["g"], "color_on_box" in values) == (0, 0, False)


@pytest.mark.parametrize("names", ["Teapot, cup,shark,teacup,desk", "names.txt"])
def test_a_vocabulary_adds_objects_to_blind_graphs(sgeval, world, monkeypatch, names):
    def ready(settings):
        extractor = Extractor(fakes.BlockSegmenter(), GeometricRelations(settings), world, settings, world)
        return as_loaded(extractor, settings, {})

    monkeypatch.setitem(LOADERS, "extract", ready)
    Path("names.txt").write_text('"Teapot";\r\ncup;\r\n\r\nteacup;desk\r\n', encoding="utf-8-sig")
    image = Image.open(fakes.paint(Path("photo.png"), vase=None))
    image.paste(fakes.PAINTS["blue"], (100, 10, 140, 70))
    image.save("photo.png")
    world._things = lambda _: [Thing("teapot", (100, 10, 140, 70), "blue"), Thing("teacup", fakes.PLACES["cup"], "red")]
    sgeval("extract", "photo.png", "--vocabulary", names, "-o", "found.jsonl")
    [graph] = read_graphs(Path("found.jsonl"))
    assert [node.label for node in graph.nodes] == ["teacup", "dining table", "teapot"]
    assert graph.nodes[2].attributes == {"primary_color": ["blue"]}
    assert "gone.txt" in sgeval("extract", "photo.png", "--vocabulary", "gone.txt", "-o", "x.jsonl", status=2).stderr
