"""From the flags that `score` commands share to a ready panel."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sgcore.errors import InputError
from sgcore.graph_files import image_path, read_graphs, relinked
from sgcore.queries import NO_JUDGE
from sgcore.query_suite import write_query_suite
from sgcore.run import RunFolder
from sgcore.traces import Trace, View
from sgeval import presets
from sgeval.benchmarks.protocol import Origin, Scored
from sgeval.panel.answers import ReturnedAnswers
from sgeval.panel.bench import Bench
from sgeval.panel.graph_judge import GRAPH, GraphJudge
from sgeval.panel.image_judges import prepare_image_judge
from sgeval.panel.recorded import RECORDED, RecordedReplies
from sgeval.resuming import recorded_in_run
from sgeval.scaling.ray_cluster import current_cluster
from sgeval.scaling.workers import InProcess
from sgeval.served.endpoint import is_served


@dataclass
class Panel:
    judge: Bench
    model: ReturnedAnswers
    models: dict[str, dict[str, str]] = field(default_factory=dict)
    graph_judge: GraphJudge | None = None
    recording: RecordedReplies | None = None

    def extend(self, origin: Origin) -> list[Origin]:
        """The run's origin, and then that of the run which it completes with answers to the extra queries, if any."""
        signature = origin.signature | {"judge": self.judge.signature or NO_JUDGE}
        unanswered = Origin(signature | {"extra": "none"}, origin.inputs)
        if self.model.path is None:
            return [unanswered]
        return [Origin(signature | {"extra": "answered"}, origin.inputs | {"answers": self.model.digest}), unanswered]

    def begin(self, folder: RunFolder | None, force: bool) -> None:
        self.judge.begin(folder.judge_replies if folder else None, force)
        self.model.begin()
        if self.graph_judge and folder and folder.generated_graphs.is_file() and not force:
            for graph in read_graphs(folder.generated_graphs):
                self.graph_judge.graphs[graph.id] = graph.model_copy(
                    update={"image": str(image_path(graph, folder.path))}
                )

    def finish(self, scored: Scored, benchmark: str, model: str, folder: RunFolder | None) -> None:
        scored.replies = list(self.judge.replies.values())
        scored.warnings += self.judge.warnings() + self.model.warnings(model)
        scored.warnings += self.recording.warnings(model) if self.recording else []
        for query in (query for query in self.model.queries if query.wants == "image"):
            # Its g comes from the picture that the extra query asked for, and from no other.
            trace, drawn = scored.traces.get(query.fact, Trace()), View.of(self.model.drawn.get(query.fact))
            scored.traces[query.fact] = trace._replace(generated=drawn._replace(regions=trace.generated.regions))
        if folder and self.model.queries:
            write_query_suite(folder.suite, benchmark, model, self.model.queries)
        if folder and self.graph_judge:
            scored.generated = [relinked(graph, Path(), folder.path) for graph in self.graph_judge.graphs.values()]


def open_panel(
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    config: Path | None = None,
    device: str | None = None,
    dtype: str | None = None,
    dry_run: bool = False,
    extraction: str | None = None,
    resumed: Path | None = None,
) -> Panel:
    """`resumed` is the run folder that is continued, whose graph judge keeps its method."""
    if extraction and judge != GRAPH:
        raise InputError(f"--extraction has no effect without --judge {GRAPH}. Leave it out.")
    if judge and replies:
        raise InputError("--judge and --replies each name the judge. Pass one of them.")
    returned = ReturnedAnswers(answers and Path(answers))
    if replies:
        recording = RecordedReplies(Path(replies))
        return Panel(Bench(InProcess(recording), RECORDED, dry_run), returned, recording=recording)
    if judge in (None, NO_JUDGE):
        return Panel(Bench(None, judge, dry_run), returned)

    flags = {"device": device, "dtype": dtype, "extraction": extraction}
    guided, recorded = (None, recorded_in_run(resumed)) if judge == GRAPH else (False, {})
    settings = presets.read_settings(config and Path(config), flags, guided, recorded)
    make = partial(prepare_image_judge, str(judge), settings)
    if (cluster := current_cluster()) and not is_served(str(judge)):
        workers = cluster.workers(make)
        signature, models = workers.ask(lambda made: (made.signature, made.models))
        return Panel(Bench(workers, signature, dry_run), returned, models)
    made = make()
    graph_judge = made.judge if isinstance(made.judge, GraphJudge) else None
    return Panel(Bench(InProcess(made, made.threads), made.signature, dry_run), returned, made.models, graph_judge)
