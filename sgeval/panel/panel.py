"""From the flags that `score` commands share to a ready panel."""

from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.protocol import Origin, Scored
from sgcore.errors import InputError
from sgcore.graph_files import image_path, image_reference, read_graphs
from sgcore.lexicon import default_lexicon
from sgcore.queries import NO_JUDGE
from sgcore.query_suite import write_query_suite
from sgcore.run import RunFolder
from sgeval.panel.answers import ReturnedAnswers
from sgeval.panel.bench import Bench
from sgeval.panel.graph_judge import GRAPH, GraphJudge
from sgeval.panel.recorded import RECORDED, RecordedReplies
from sgeval.panel.vlm_judge import VlmJudge


@dataclass
class Panel:
    judge: Bench
    model: ReturnedAnswers
    models: dict[str, dict[str, str]] = field(default_factory=dict)
    graph_judge: GraphJudge | None = None

    def extend(self, origin: Origin) -> Origin:
        answered = self.model.path is not None
        signature = {"judge": self.judge.signature or NO_JUDGE, "extra": "answered" if answered else "none"}
        return Origin(
            origin.signature | signature, origin.inputs | ({"answers": self.model.digest} if answered else {})
        )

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
        if folder and self.model.queries:
            write_query_suite(folder.suite, benchmark, model, self.model.queries)
        if folder and self.graph_judge:
            scored.generated = [
                graph.model_copy(update={"image": image_reference(Path(graph.image or ""), folder.path)})
                for graph in self.graph_judge.graphs.values()
            ]


def open_panel(
    judge: str | None = None,
    replies: Path | None = None,
    answers: Path | None = None,
    config: Path | None = None,
    device: str | None = None,
    dtype: str | None = None,
) -> Panel:
    if judge and replies:
        raise InputError("--judge and --replies each name the judge. Pass one of them.")
    returned = ReturnedAnswers(answers and Path(answers))
    if replies:
        return Panel(Bench(RecordedReplies(Path(replies)), RECORDED), returned)
    if judge in (None, NO_JUDGE):
        return Panel(Bench(None, judge), returned)
    from sgeval import judges, presets

    settings = presets.read_settings(config and Path(config), {"device": device, "dtype": dtype})
    if judge != GRAPH:
        vlm, name, models = judges.prepare_vlm(str(judge), settings.device, settings.dtype)
        return Panel(Bench(VlmJudge(vlm, name), name), returned, models)
    ready = presets.prepare_extractor(settings)
    vlm, name, models = judges.prepare_vlm(settings.vlm, settings.device, settings.dtype)
    graph_judge = GraphJudge(ready.extractor, VlmJudge(vlm, name), default_lexicon())
    signature = f"{GRAPH}({ready.fingerprint},{default_lexicon().digest[:12]})+{name}"
    return Panel(Bench(graph_judge, signature), returned, ready.models | models, graph_judge)
