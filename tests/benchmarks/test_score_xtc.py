import json
import shutil
from pathlib import Path

import pytest

import sgeval as api
from tests.support.graphs import read_lines, write_lines

CASE = Path(__file__).parents[1] / "cases" / "xtc"
DRAWN = Path("coco/final_graphs_pt/januspro/ige_scored_januspro.jsonl")
ANSWERED = Path("coco/vqa_outputs/januspro/scored_januspro.jsonl")
MATCHED = Path("coco/final_graphs_pt/januspro/scene_graphs_matched.json")
QUESTIONS = Path("coco/vqa_questions/generated_questions.json")
RESCORE = ("--rescore", "--judge", "rules")


@pytest.fixture
def score(sgeval):
    shutil.copytree(CASE, "coco")

    def run(*options, model="januspro", status=0):
        result = sgeval(
            "score", "xtc", "coco", *options, "--model", model, "-o", "run", "--force", "--json", status=status
        )
        return result.stderr if status == 2 else json.loads(result.stdout)

    return run


def facts(**wanted):
    table = api.load_run("run").facts
    return table[(table[list(wanted)] == list(wanted.values())).all(axis=1)] if wanted else table


def warned(summary, text):
    return any(text in warning for warning in summary["warnings"])


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document, indent=2))


@pytest.mark.parametrize("model", ["januspro", "showo"])
def test_native_equals_the_reference_code_with_its_faults_mended(score, model):
    summary, expected = score(model=model), json.loads((CASE / "corrected.json").read_text())[model]
    for prefix, view in (("", "all_overlap"), ("matched/", "matched_only")):
        counts = {f"quadrant_counts/{name}": count for name, count in expected[view].pop("quadrant_counts").items()}
        wanted = expected[view] | counts
        assert {name: summary["native"][prefix + name] for name in wanted} == pytest.approx(wanted, abs=1e-6)
    assert warned(summary, f"{len(expected['falsely_matched_ids'])} facts would pass as matched")
    assert "judge:xtc-bench(invented-scores)" in summary["signature"]


def test_what_the_model_left_out_stays_in_the_denominator(score):
    summary = score(model="showo")
    assert [summary["facts"][name] for name in ("total", "paired", "unscored")] == [50, 49, 1]
    assert summary["metrics"]["u"]["value"] == pytest.approx(23.6 / 49)
    assert [summary[name]["node_coverage"] for name in ("native", "corrected")] == pytest.approx([12 / 14, 12 / 19])
    assert facts()["g_cause"].value_counts().to_dict() == {
        "no_image": 14, "missing_object": 3, "missing_attribute": 2, "wrong_attribute": 1, "reversed_relation": 1
    }  # fmt: skip


def test_two_wrong_answers_are_compared_with_each_other(score):
    write_lines(
        ANSWERED, [r | {"model_answer": "It is violet."} if r["qid"] == 30 else r for r in read_lines(ANSWERED)]
    )
    assert score()["metrics"]["sa"]["value"] == pytest.approx(30 / 48)
    compared = facts().dropna(subset="same_answer")
    assert dict(zip(compared["g_answer"], compared["same_answer"], strict=True)) == {
        "purple": True, "43": True, "parked on": False
    }  # fmt: skip


@pytest.mark.parametrize("options", [(), RESCORE])
def test_answers_renumbered_after_a_lost_image_are_repaired(score, options):
    status = 3 if options else 0
    kept = [row for row in read_lines(ANSWERED) if "205" not in row["image_file"]]
    write_lines(ANSWERED, kept)
    in_place = score(*options, status=status)
    write_lines(ANSWERED, [row | {"qid": number, "question_id": number} for number, row in enumerate(kept)][::-1])
    shifted = score(*options, status=status)
    assert (shifted["native"], shifted["metrics"]) == (in_place["native"], in_place["metrics"])
    assert warned(shifted, "23 rows had a shifted id")
    assert not warned(in_place, "shifted")


def test_twin_questions_keep_their_own_answers(score):
    before = score()["native"]

    def twinned(rows):
        return [row | {"question": "Which thing?"} if n in (19, 20, 21) else row for n, row in enumerate(rows)]

    edit_json(QUESTIONS, lambda document: document.update(questions=twinned(document["questions"])))
    for path in (DRAWN, ANSWERED):
        write_lines(path, twinned(read_lines(path))[::-1])
    assert score()["native"] == before
    assert list(facts(question="Which thing?")["g"]) == [1, 1, 0]


def test_two_candidate_score_files_are_named_and_one_can_be_picked(score):
    fixed = write_lines(ANSWERED.with_stem("scored_januspro_fix"), [row | {"score": 1} for row in read_lines(ANSWERED)])
    assert "scored_januspro.jsonl and scored_januspro_fix.jsonl" in score(status=2)
    assert score("--use", fixed)["native"]["u"] == 1
    assert "is no score file" in score("--use", QUESTIONS, status=2)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "line 50, column"),
        (lambda text: text.replace('"score":1.0', '"score":5', 1), "line 1: score is 5"),
        (lambda text: text.replace('"score":1.0', '"score":NaN', 1), "line 1: score is nan"),
        (lambda text: text.replace('"question":', '"q":'), "line 1: question is missing"),
        (lambda text: text.replace("000000000", "9"), "none of its rows"),
        (lambda text: "", "holds no score"),
        (lambda text: text.replace('"score":', '"other":'), "holds no score"),
    ],
)
def test_a_bad_score_file_is_refused(score, spoil, message):
    ANSWERED.write_text(spoil(ANSWERED.read_text()))
    assert message in score(status=2)
    assert not Path("run/summary.json").exists()


def test_a_wrong_model_or_folder_says_what_there_is(score, sgeval):
    assert "januspro, showo" in score(model="janus", status=2)
    assert "such as coco" in sgeval("score", "xtc", ".", status=2).stderr
    assert "given twice" in score("./coco", status=2)


def test_an_image_that_the_matcher_failed_on_is_not_blamed_on_the_model(score):
    edit_json(MATCHED, lambda document: document["per_image_results"].update({"538": None}))
    assert score()["facts"]["unscored"] == 7


def test_a_directory_without_its_bundle_or_match_file_scores_the_same(score):
    before = score()
    QUESTIONS.unlink()
    MATCHED.unlink()
    after = score()
    assert (after["metrics"], after["signature"]) == (before["metrics"], before["signature"])
    assert after["native"] == before["native"] | {"node_coverage": None}


def test_an_absent_side_is_not_measured(score):
    ANSWERED.unlink()
    summary = score()
    assert [summary["metrics"][name]["value"] for name in ("g", "u", "ccta")] == [pytest.approx(37 / 49), None, None]
    assert summary["native"]["ccta"] is None


def test_counting_questions_take_up_ids_and_nothing_else(score):
    before = score()["native"]
    count = {"image_id": "101", "question_type": "count_objects", "question": "How many?", "answer": 2}
    edit_json(QUESTIONS, lambda document: document["questions"].append(count))
    write_lines(ANSWERED, [*read_lines(ANSWERED), count | {"question_id": 50, "score": 1}])
    summary = score()
    assert (summary["native"], warned(summary, "1 counting"), warned(summary, "ignored")) == (before, True, False)


def test_every_model_gets_a_run_and_runs_can_be_compared(score, sgeval):
    runs = json.loads(sgeval("score", "xtc", "coco", "-o", "all", "--json").stdout)["runs"]
    assert [run["model"] for run in runs] == ["januspro", "showo"]
    compared = json.loads(sgeval("compare", "all/januspro", "all/showo", "--json").stdout)
    assert (compared["tests"][0]["facts"], compared["warnings"]) == (49, [])
    assert "1.0000" in sgeval("compare", "all/showo", "all/showo").stdout
    score("--ask-about", "generated")
    assert "ask is generated against unstated" in sgeval("compare", "run", "all/showo").stderr
    assert "different run" in sgeval("score", "xtc", "coco", "--model", "showo", "-o", "run", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), RESCORE])
def test_directories_pool_although_their_ids_collide(score, options):
    status = 3 if options else 0
    alone = score(*options, status=status)
    shutil.copytree("coco", "vg")
    twice = score("vg", *options, status=status)
    assert (twice["facts"]["total"], twice["facts"]["scenes"], warned(twice, "50 facts also")) == (100, 5, True)
    for path in Path("vg").rglob("*.json*"):
        path.write_text(path.read_text().replace('"question":"', '"question":"Look. '))
    pooled = score("vg", *options, status=status)
    assert (pooled["facts"]["total"], pooled["facts"]["scenes"]) == (100, 10)
    assert pooled["native"]["ccta"] == pytest.approx(alone["native"]["ccta"])
    assert pooled["by"]["task"]["vg"]["metrics"]["g"] == pytest.approx(alone["metrics"]["g"])


def test_rescoring_mends_what_the_published_matcher_loses(score):
    score()
    before = facts().set_index("fact")
    summary = score(*RESCORE, status=3)
    after = facts().set_index("fact").loc[before.index]
    gained = after[after["g"] > before["g"]]
    # "table-merged" is a dining table, and "lying on" is on.
    assert {"dining table: which primary color?", "dog (black) to grass: which relation?"} <= set(gained["question"])
    assert after.loc[after["gold"] == "catching", "g"].item() == 0
    assert "matcher:refined" in summary["signature"]
    assert len(read_lines(Path("run/matches.jsonl"))) == 5


@pytest.mark.parametrize("model", ["januspro", "showo"])
def test_rescoring_needs_only_the_stages_and_the_raw_answers(score, model):
    before = score(*RESCORE, model=model, status=3)["metrics"]
    for folder in ("final_graphs_pt", "sg_with_attributes"):
        shutil.rmtree(Path("coco") / folder)
    Path(f"coco/vqa_outputs/{model}/scored_{model}.jsonl").unlink()
    [chunk] = Path(f"coco/vqa_outputs/{model}").rglob("*_answers*")
    write_lines(chunk, [row | {"question": row["question"] + " Be brief."} for row in read_lines(chunk)])
    assert score(*RESCORE, model=model, status=3)["metrics"] == before
    assert "--rescore" in score(model=model, status=2)


def test_groups_of_facts_have_their_own_metrics(score, sgeval):
    summary = score()
    rows = [
        json.loads(line) for line in sgeval("facts", "run", "--by", "kind", "--format", "jsonl").stdout.splitlines()
    ]
    [row] = [row for row in rows if (row["kind"], row["metric"]) == ("relation", "ccta")]
    assert {name: row[name] for name in ("value", "low", "high")} == summary["by"]["kind"]["relation"]["metrics"][
        "ccta"
    ]
    assert row["value"] == pytest.approx(0.733, abs=0.001)
    listing = sgeval("facts", "run", "--by", "predicate", "--matched", "--balanced").stdout
    assert "looking at" in listing
    assert "|facts:matched|weights:balanced" in listing


def test_another_models_file_is_taken_only_when_picked(score):
    stray = ANSWERED.rename(ANSWERED.with_stem("scored_januspro2"))
    assert "named after another model" in score(status=2)
    assert score("--use", stray)["native"]["u"] == 0.6875


def test_rescoring_reads_the_picked_answers(score):
    shutil.copy(ANSWERED, ANSWERED.with_stem("merged_januspro"))
    right = [row | {"model_answer": row["gt_answer"]} for row in read_lines(ANSWERED)]
    picked = write_lines(ANSWERED.with_stem("scored_januspro_fix"), right)
    assert score(*RESCORE, "--use", picked)["metrics"]["u"]["value"] > 0.98


def test_rescoring_signs_its_reference_graphs(score):
    before = score(*RESCORE, status=3)
    shutil.rmtree("coco/sg_with_attributes")
    Path("coco/5_attributes_gt/attributes.jsonl").unlink()
    Path("coco/5_attributes_gt/attributes.json").write_text("[]")
    after = score(*RESCORE, status=3)
    assert (after["signature"] != before["signature"], warned(after, "lack the attributes")) == (True, True)


def test_a_match_file_of_another_run_is_noticed(score):
    before = score()["metrics"]
    edit_json(MATCHED, lambda found: found["per_image_results"]["317"]["matched_node_pairs"].append(["1", "13421772"]))
    after = score()
    assert (after["metrics"], warned(after, "3 generation rows found no object")) == (before, True)
