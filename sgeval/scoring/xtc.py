"""`sgeval score xtc`."""

from collections.abc import Sequence
from pathlib import Path

from sgcore.lexicon import load_lexicon
from sgcore.responses import check_ask_about
from sgeval.benchmarks.xtc.benchmark import XtcBench
from sgeval.benchmarks.xtc.directory import load_directories
from sgeval.judges.text import DEFAULT_JUDGE, RULES_ONLY, prepare_judge
from sgeval.pipeline.score import ScoringJob


def open_job(
    paths: Sequence[Path],
    model: str | None = None,
    *,
    rescore: bool = False,
    judge: str | None = None,
    ask_about: str | None = None,
    use: Sequence[Path] = (),
    lexicon: Sequence[Path] = (),
    device: str | None = None,
) -> ScoringJob:
    check_ask_about(ask_about)
    directories, words = load_directories(paths, use), load_lexicon(lexicon)
    ready = prepare_judge(judge or (DEFAULT_JUDGE if rescore else RULES_ONLY), device or "auto", words)
    return ScoringJob(XtcBench(directories, ready.judge, ready.signature, words, rescore, ask_about), ready.models)
