"""An over-long answer never raises a score, and never costs the other answers."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sgcore.facts import Side
from sgcore.lexicon import default_lexicon
from sgcore.limits import TOO_LONG
from sgcore.protocols import JudgeRequest
from sgeval import load_run
from sgeval.benchmarks.verdicts import about_text
from sgeval.metrics.judging.judge import RulesThenModel
from sgeval.metrics.parsers.choice import read_yes_no
from tests.support.graphs import graph, read_lines, write_lines
from tests.support.mock_server import serving

OVERFLOW = (400, {"error": {"message": "This model's maximum context length is 4096 tokens"}})


def evaluate(sgeval, colour, judge="rules", status=0):
    """Two questions, of which the object's is answered rightly."""
    write_lines(Path("g.jsonl"), [graph({"c": ("cup", "red")})])
    sgeval("build", "g.jsonl", "-o", "suite")
    asked = read_lines(Path("suite/questions.jsonl"))
    answers = [{"fact": q["fact"], "answer": "cup" if q["kind"] == "object" else colour} for q in asked]
    write_lines(Path("outputs/answers.jsonl"), answers[::-1])
    warnings = sgeval("eval", "suite", "outputs", "--judge", judge, "-o", "run", status=status).stderr
    return load_run("run"), warnings


@pytest.mark.parametrize(("variable", "cause"), [("ANSWER", "overlong_answer"), ("LINE", "no_answer")])
def test_an_answer_over_a_limit_scores_zero(sgeval, monkeypatch, variable, cause):
    monkeypatch.setenv(f"SGEVAL_MAX_{variable}", "2000")
    run, warnings = evaluate(sgeval, "Red." + " " * 3000 + "Or so.")
    assert (list(run.facts["u"]), run.facts["u_cause"][1]) == ([1, 0], cause)
    assert f"SGEVAL_MAX_{variable}" in warnings
    assert ("max-answer:2000" in run.signature) == (variable == "ANSWER")


def test_an_answer_that_overflows_the_judge_stays_in_the_denominator(sgeval):
    with serving(lambda body: OVERFLOW) as server:
        run, warnings = evaluate(sgeval, "hmm " * 1000, server.model)
    assert (run.summary["metrics"]["u"]["value"], "longer than the judge can read" in warnings) == (0.5, True)


def test_a_judge_that_no_answer_fits_is_our_failure(sgeval):
    with serving(lambda body: OVERFLOW) as server:
        run, _ = evaluate(sgeval, "hmm", server.model, status=3)
    assert run.facts["u_status"][1] == "unscored"


def test_other_benchmarks_give_zero_too(monkeypatch):
    assert about_text(Side(status="unscored", reason=f"{TOO_LONG}: HTTP 400"), "so " * 1000).score == 0
    monkeypatch.setenv("SGEVAL_MAX_ANSWER", "10")
    assert (read_yes_no("Yes."), read_yes_no("Yes. Well, I think so.")) == (True, None)


@pytest.mark.parametrize("loop", ["the red cup is on the table. ", "red coffee cup on table holding "])
@pytest.mark.parametrize(("kind", "gold"), [("object", "cup"), ("attribute", "red"), ("relation", "on")])
def test_the_rules_read_a_looping_answer_in_linear_steps(loop, kind, gold):
    judge = RulesThenModel(default_lexicon(), None)

    def steps(times):
        count = 0

        def trace(frame, event, argument):
            nonlocal count
            count += 1
            return trace

        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            judge.judge(JudgeRequest(kind, "Where?", (gold,), loop * times, "cup", "table"))
        finally:
            sys.settrace(earlier)
        return count

    steps(1)
    assert steps(200) < 4.2 * steps(50)


def test_an_answer_beyond_a_local_judges_context_scores_zero():
    from sgeval.models.local.text_judge import TextJudge

    judge = TextJudge("judge", None)
    judge._tokenizer, judge._encode = SimpleNamespace(model_max_length=512), str.split
    verdict = judge.judge(JudgeRequest("object", "What?", ("cup",), "hmm " * 600))
    assert (verdict.grade, verdict.reply.startswith(TOO_LONG)) == (0, True)
