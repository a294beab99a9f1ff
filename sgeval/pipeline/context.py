"""Those whom a benchmark can ask while it is scored: the judge, and the model under test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from sgcore.errors import ImageError, InputError
from sgcore.fact_table import SIDES
from sgcore.facts import Side
from sgcore.graph_files import image_path, read_graphs, relinked
from sgcore.ids import digest_json
from sgcore.io.json_files import read_entries
from sgcore.io.paths import locate
from sgcore.io.text_files import passing_over
from sgcore.protocols import NO_JUDGE, RECORDED, ImageJudge, ModelQuery
from sgcore.responses import ModelAnswer
from sgcore.run import RunFolder
from sgcore.suite import write_query_suite
from sgcore.traces import SideImages, Trace
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.protocol import BenchmarkResult, RunIdentity
from sgeval.benchmarks.scenegraph.outputs import answers_file, mixtures
from sgeval.judges.image import GRAPH, GraphJudge, load_image_judge
from sgeval.judges.recorded import RecordedReplies
from sgeval.judges.runner import ImageJudgeRunner
from sgeval.models.load import is_local
from sgeval.models.loaded import LoadedModel, on_cluster
from sgeval.models.settings import read_settings
from sgeval.pipeline.extract import recorded_in_run

# The model under test, as a benchmark sees it: queries go out in a suite, and answers come back in a file.

_UNASKED = Side.not_measured("it takes the model's answers to the run's suite (--answers)")


class ReturnedAnswers:
    def __init__(self, source: Path | None) -> None:
        self.path = answers_file(source) if source and source.is_dir() else source
        self._answers: dict[str, tuple[str, ModelAnswer]] = {}
        self.queries: list[ModelQuery] = []
        self.drawn: dict[str, Path] = {}
        self._unanswered = 0
        self._passed_over: list[str] = []
        for place, entry in read_entries(self.path, passing_over(self._passed_over)) if self.path else ():
            answer = ModelAnswer.parse(entry, place)
            if not answer.fact:
                raise InputError(f'{place}: names no query. Give it the "fact" of its line in queries.jsonl.')
            if self._answers.setdefault(answer.fact, (place, answer))[1].answer != answer.answer:
                raise InputError(f"{place}: a second, different answer to fact {answer.fact}. Keep one of them.")
        if len(models := self.models) > 1:
            raise InputError(f"{self.path}: mixes the answers of {some_of(models)}. Keep one model in each file.")

    @property
    def models(self) -> list[str]:
        return sorted({answer.model for _, answer in self._answers.values() if answer.model})

    @property
    def digest(self) -> str:
        return digest_json({fact: answer.answer for fact, (_, answer) in self._answers.items()})

    def begin(self) -> None:
        self.queries, self.drawn, self._unanswered = [], {}, 0

    def ask(self, queries: Sequence[ModelQuery]) -> list[Side]:
        self.queries += queries
        unanswered = sum(query.fact not in self._answers for query in queries)
        if unanswered == len(queries):
            return [_UNASKED] * len(queries)
        self._unanswered += unanswered
        return list(map(self._side, queries))

    def _side(self, query: ModelQuery) -> Side:
        place, answer = self._answers.get(query.fact, ("", None))
        if answer and answer.question not in (None, query.prompt.strip()):
            raise InputError(f"{place}: answers another question than the suite's for fact {query.fact}. Ask again.")
        if answer and answer.error:
            return Side(status="unscored", reason=answer.error)
        text = (answer.answer or "").strip() if answer else ""
        wants_text = query.wants == "text"
        if not text or not self.path:
            return Side.no_output(f"{(answer and answer.withheld) or 'no'}_{'answer' if wants_text else 'image'}")
        if not wants_text:
            self.drawn[query.fact] = locate(self.path.parent, text)
        try:
            score = query.scorer(text if wants_text else str(self.drawn[query.fact]))
        except ImageError:
            return Side.no_output("unreadable_image")
        return Side.scored(score, text, "wrong_answer" if wants_text else "wrong_drawing")

    def warnings(self, model: str) -> list[str]:
        """Once every query has been put."""
        strays = sorted(self._answers.keys() - {query.fact for query in self.queries})
        if self.path and len(strays) == len(self._answers):
            raise InputError(f"{self.path}: none of its answers is to a query of this run. Answer the run's suite/.")
        warnings = [
            f"the extra answers are by {name}, and are scored as {model}'s" for name in self.models if name != model
        ]
        if strays:
            warnings.append(f"ignored {count_of(len(strays), 'answer')} to no query of this run: {some_of(strays)}")
        if self._unanswered:
            warnings.append(f"{self.path} lacks {count_of(self._unanswered, 'answer')}, which score 0")
        return warnings + mixtures([answer for _, answer in self._answers.values()], []) + self._passed_over


# From the flags that `score` commands share to the judge and the model under test.


@dataclass
class ScoringContext:
    judge: ImageJudgeRunner
    model: ReturnedAnswers
    models: dict[str, dict[str, str]] = field(default_factory=dict)
    graph_judge: GraphJudge | None = None
    recording: RecordedReplies | None = None

    def extend(self, origin: RunIdentity) -> list[RunIdentity]:
        """The run's origin, and then that of the run which it completes with answers to the extra queries, if any."""
        signature = origin.signature | {"judge": self.judge.signature}
        unanswered = replace(origin, signature=signature | {"extra": "none"})
        if self.model.path is None:
            return [unanswered]
        inputs = origin.inputs | {"answers": self.model.digest}
        return [replace(origin, signature=signature | {"extra": "answered"}, inputs=inputs), unanswered]

    def begin(self, folder: RunFolder | None, force: bool) -> None:
        self.judge.begin(folder.judge_replies if folder else None, force)
        self.model.begin()
        if self.graph_judge and folder and folder.generated_graphs.is_file() and not force:
            for graph in read_graphs(folder.generated_graphs):
                self.graph_judge.graphs[graph.id] = graph.model_copy(
                    update={"image": str(image_path(graph, folder.path))}
                )

    def finish(self, scored: BenchmarkResult, benchmark: str, model: str, folder: RunFolder | None) -> None:
        scored.replies = list(self.judge.replies.values())
        scored.failures |= _unscored_facts(scored.table)
        scored.warnings += self.judge.warnings() + self.model.warnings(model)
        scored.warnings += self.recording.warnings(model) if self.recording else []
        for query in (query for query in self.model.queries if query.wants == "image"):
            # Its g comes from the image that the extra query asked for, and from no other.
            trace, drawn = scored.traces.get(query.fact, Trace()), SideImages.of(self.model.drawn.get(query.fact))
            scored.traces[query.fact] = trace._replace(generated=drawn._replace(regions=trace.generated.regions))
        if folder and self.model.queries:
            write_query_suite(folder.suite, benchmark, model, self.model.queries)
        if folder and self.graph_judge:
            scored.generated = [relinked(graph, Path(), folder.path) for graph in self.graph_judge.graphs.values()]


def _unscored_facts(table: pd.DataFrame) -> dict[str, str]:
    lost = (table.loc[table[f"{s}_status"] == "unscored", ["task", "item", "fact", f"{s}_reason"]] for s in SIDES)
    return {f"{task} {item} ({fact})": why for rows in lost for task, item, fact, why in rows.to_numpy()}


def load_context(
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    config: Path | None = None,
    device: str | None = None,
    dtype: str | None = None,
    dry_run: bool = False,
    extraction: str | None = None,
    resumed: Path | None = None,
    log: ImageJudge | None = None,
) -> ScoringContext:
    """`resumed` is the run folder that is continued, whose graph judge keeps its method. `log` stands for `replies`."""
    if extraction and judge != GRAPH:
        raise InputError(f"--extraction has no effect without --judge {GRAPH}. Leave it out.")
    if judge and replies:
        raise InputError("--judge and --replies each name the judge. Pass one of them.")
    returned = ReturnedAnswers(answers and Path(answers))
    recording = RecordedReplies(Path(replies)) if replies else None
    if replayed := recording or log:
        runner = ImageJudgeRunner(LoadedModel(replayed, RECORDED, RECORDED, {}), is_dry=dry_run)
        return ScoringContext(runner, returned, recording=recording)
    if judge is None or judge == NO_JUDGE:
        return ScoringContext(ImageJudgeRunner(None, judge == NO_JUDGE, dry_run), returned)
    flags = {"device": device, "dtype": dtype, "extraction": extraction}
    guided, recorded = (None, recorded_in_run(resumed)) if judge == GRAPH else (False, {})
    load = partial(load_image_judge, judge, read_settings(config and Path(config), flags, guided, recorded))
    loaded = on_cluster(load) if is_local(judge) else load()
    graph_judge = loaded.model if isinstance(loaded.model, GraphJudge) else None
    return ScoringContext(ImageJudgeRunner(loaded, is_dry=dry_run), returned, loaded.models, graph_judge)


open_panel = load_context  # its name in release 0.1
