"""RealUnify behind the benchmark protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.fact_table import as_table
from sgcore.facts import Fact
from sgcore.protocols import ImageJudge, ResponseSource
from sgeval.benchmarks.chains import Ran
from sgeval.benchmarks.protocol import (
    Benchmark,
    BenchmarkResult,
    JudgeLoader,
    PaperTable,
    Plugin,
    RunIdentity,
    only_source,
)
from sgeval.benchmarks.realunify import CATEGORIES, DIRECT, GEU, NAME, STEP, UEG
from sgeval.benchmarks.realunify.data import ItemFile
from sgeval.benchmarks.realunify.geu import PROXY_TASK, WHY_PROXY, GeuFacts, score_choices
from sgeval.benchmarks.realunify.native import (
    accuracies,
    accuracy_table,
    denominator_warnings,
    gap_table,
    items_csv,
    measure_gap,
    scopes,
    sources_table,
    warn_of_choices,
    warn_of_polling,
    without_gaps,
)
from sgeval.benchmarks.realunify.results import FileScores, Results, Sheets
from sgeval.benchmarks.realunify.running import RUNNING
from sgeval.benchmarks.realunify.synergy import SYNERGY
from sgeval.benchmarks.realunify.ueg import FROM_ANSWERS, FROM_REWRITE, poll, ueg_facts

_U_SOURCES = {
    FROM_ANSWERS: "u is the model's answer to a text-only query",
    FROM_REWRITE: "u is the judge's reading of the stepwise run's rewritten request",
}


@dataclass(frozen=True)
class RealUnify:
    results: Results
    model: str
    judge: ImageJudge
    under_test: ResponseSource
    ran: Ran | None = None
    name: str = NAME

    def models(self) -> list[str]:
        return [self.model]

    def origin(self, model: str) -> RunIdentity:
        return self.results.origin()

    def score(self, model: str) -> BenchmarkResult:
        sheets = {slot: self._score(file, model) for slot, file in self.results.files.items()}
        _warn_of_mismatches(sheets)
        checks, u_source, traces = ueg_facts(self.results, sheets, self.judge, self.under_test, model)
        geu = GeuFacts(self.results, sheets, self.judge, model)
        native, corrected = accuracies(sheets)
        native = without_gaps(native, sheets, self.ran) if self.ran else native
        listed = list(scopes(sheets))
        gaps = {scope.name: gap for scope in listed if (gap := measure_gap(scope, sheets))}
        tables = [
            accuracy_table(listed, native, corrected),
            gap_table(gaps),
            sources_table(_sources(u_source, geu.facts)),
        ]
        of_sheets = [text for sheet in sheets.values() for text in (*denominator_warnings(sheet), *sheet.warnings)]
        return BenchmarkResult(
            as_table([*checks, *geu.facts]),
            warnings=[*self.results.warnings(), *of_sheets, *geu.warnings],
            failures=_stepwise_failures(sheets) | geu.failures,
            native=native,
            corrected=corrected,
            estimates={f"gap/{name}": gap.difference for name, gap in gaps.items()},
            analysis={"gap": {name: gap.as_json() for name, gap in gaps.items()}, "ueg_u_from": u_source},
            tables=[table for table in tables if table.rows],
            files={"items.csv": items_csv(self.results, sheets)},
            traces=traces | geu.traces,
        )

    def _score(self, file: ItemFile, model: str) -> FileScores:
        if file.axis == UEG:
            warn_of_polling(sheet := poll(file, self.results, self.judge, model))
        else:
            warn_of_choices(sheet := score_choices(file, self.results), self.results)
        return sheet


def _warn_of_mismatches(sheets: Sheets) -> None:
    for axis in CATEGORIES:
        if (direct := sheets.get((DIRECT, axis))) and (step := sheets.get((STEP, axis))):
            step.warn(
                (m for key, m in step.present.items() if key in direct.present and not direct.counterpart(m.item)),
                "asking something else than the direct item of the same index, and not paired with it",
            )


def _stepwise_failures(sheets: Sheets) -> dict[str, str]:
    """Stepwise images make no facts, so the fact table cannot list these."""
    step = sheets.get((STEP, UEG))
    return {
        f"UEG_step {item_score.item.name}": side.reason or ""
        for item_score in (step.present.values() if step else ())
        for side in item_score.sides
        if side.status == "unscored"
    }


def _sources(u_source: str | None, geu: Sequence[Fact]) -> dict[str, str]:
    pairings = {fact.pairing for fact in geu}
    sources = {
        "UEG": _U_SOURCES.get(u_source or ""),
        "GEU": "g is the judge's reading of the edit alone" if "derived" in pairings else None,
        PROXY_TASK: f"only a proxy: {WHY_PROXY}" if "proxy" in pairings else None,
    }
    return {facts: source for facts, source in sources.items() if source}


def load_benchmark(
    sources: Sequence[Path],
    model: str | None,
    judges: JudgeLoader,
    *,
    root: Path | str | None = None,
    data: Path | str | None = None,
    ran: Ran | None = None,
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    **judge_options: Any,
) -> Benchmark:
    folder = Path(only_source(sources))
    if root and not Path(root).is_dir():
        raise InputError(f"{root}: no such folder. Pass the one that the images' paths start from.")
    results = Results(folder, Path(root) if root else None, Path(data) if data else None, ran.data if ran else None)
    loaded, under_test = judges.for_images(judge=judge, replies=replies, answers=answers, **judge_options)
    name = (model or "").strip() or folder.resolve().name
    return RealUnify(results, name, loaded, under_test, ran)


_COLUMNS = {
    **dict(zip(("WK", "CR", "LR", "MR-I", "SR", "C2I"), (f"{UEG}/{task}" for task in CATEGORIES[UEG]), strict=True)),
    UEG: UEG,
    **dict(zip(("MR-II", "MT", "AF", "CN"), (f"{GEU}/{task}" for task in CATEGORIES[GEU]), strict=True)),
    GEU: GEU,
    "Total": "total",
}
_PAPER = PaperTable(
    "RealUnify accuracy (%)",
    {
        name: {header: f"{protocol}/{scope}" for header, scope in _COLUMNS.items()}
        for name, protocol in (("Direct", DIRECT), ("Stepwise", STEP))
    },
    "UEG is reasoning before drawing: world knowledge, commonsense, logical, mathematical and scientific reasoning, "
    "and code to image. GEU is editing before answering: mental reconstruction, mental tracking, attentional focusing "
    "and cognitive navigation. The benchmark divides by 100 items a category, however few were run.",
)
PLUGIN = Plugin(load_benchmark, synergy=SYNERGY, running=RUNNING, paper=_PAPER)
