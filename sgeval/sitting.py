"""`sgeval run` as a job: the model under test draws, and then answers."""

from dataclasses import dataclass, field
from pathlib import Path

from sgcore.errors import InputError
from sgcore.hashing import digest_json
from sgcore.journal import read_journal
from sgcore.locking import exclusive
from sgcore.makers import required_part
from sgcore.query_suite import is_query_suite, read_query_suite
from sgcore.responses import DrawingRecord, ModelAnswer
from sgcore.suite import Suite
from sgcore.wording import count_of, some_of
from sgeval.answering import AnsweringJob
from sgeval.benchmarks.scenegraph.credit import mixtures
from sgeval.benchmarks.scenegraph.outputs import ANSWERS, read_drawings, samples_in
from sgeval.console import note
from sgeval.examinees import Artist, Examinee
from sgeval.exams import Exam, exam_of, exam_of_queries
from sgeval.painting import PaintingJob
from sgeval.scaling.shards import Shard, ShardMark
from sgeval.suites import open_suite


@dataclass
class SittingReport:
    """`skipped` counts the answers that were already there, and `kept` the drawings. `cached` are among `answered`."""

    answered: int = 0
    skipped: int = 0
    cached: int = 0
    drawn: int = 0
    kept: int = 0
    warnings: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)


class Sitting:
    def __init__(
        self, folder: Path, outputs: Path, ask_about: str | None, samples: int | None, seed: int, shard: Shard | None
    ) -> None:
        self._folder, self._outputs, self._seed, self._shard = folder, outputs, seed, shard
        self._ask_about, self._samples = ask_about or "reference", samples or samples_in(outputs)
        self._suite: Suite | None = None
        if is_query_suite(folder):
            if ask_about or samples:
                raise InputError(f"{folder}: its queries name their own images. Leave out --ask-about and --samples.")
            queries = read_query_suite(folder)
            self._items, self._digest = (
                list({q.item: None for q in queries}),
                digest_json([q.model_dump() for q in queries]),
            )
        else:
            whole = open_suite(folder)
            self._items, self._digest = [graph.id for graph in whole.graphs], whole.digest
            self._suite = whole.only(self._own_items)

    @property
    def _own_items(self) -> set[str]:
        return self._shard.pick(self._items) if self._shard else set(self._items)

    def count_calls(self, examinee: Examinee | None, artist: Artist | None, force: bool) -> dict[str, int]:
        """Those that the cache holds are counted too."""
        painting = self._painting(artist, force)
        calls = {"drawings": len(painting.waiting) if painting else 0, "questions": 0}
        if examinee and self._suite and calls["drawings"] and self._ask_about == "generated":
            calls["questions"] = self._suite.with_samples(self._samples).record.questions
        elif examinee:
            calls["questions"] = len(AnsweringJob(self._exam(), examinee, self._outputs, force).waiting)
        return calls

    def run(self, examinee: Examinee | None, artist: Artist | None, force: bool) -> SittingReport:
        # Shards that were stored without the optional settings must still merge. Their records tell the rest.
        roles = [role and (role.name, required_part(role.settings)) for role in (examinee, artist)]
        job = digest_json([self._digest, roles, self._ask_about, self._samples, self._seed])
        report = SittingReport()
        with exclusive(self._outputs, note):
            mark = ShardMark(self._outputs, "outputs", self._shard, self._items, job, force)
            painting = self._painting(artist, force)
            if examinee and self._ask_about == "reference":
                AnsweringJob(self._exam(), examinee, self._outputs, force)  # any refusal comes before the drawing
            mark.begin()
            if force and examinee:
                self._give_up_answers(examinee)
            if painting:
                painted = painting.run()
                report.drawn, report.kept, report.failures = painted.drawn, painted.skipped, painted.failures
                if withheld := [f"{item} ({why})" for item, why in painted.withheld.items()]:
                    report.warnings.append(
                        f"the model gave no image for {count_of(len(withheld), 'prompt')}: {some_of(withheld)}"
                    )
            exam = self._exam() if examinee else Exam([])
            if examinee:
                answers = AnsweringJob(exam, examinee, self._outputs, force).run()
                report.answered, report.skipped, report.cached = answers.answered, answers.skipped, answers.cached
                report.failures, report.warnings = answers.failures | report.failures, report.warnings + exam.warnings
            drawings = list(read_drawings(self._outputs).values())
            report.warnings += self._doubts(examinee, artist, drawings)
            mark.finish(report.failures, answers=len(exam.questions), drawings=len(drawings))
        return report

    def _give_up_answers(self, examinee: Examinee) -> None:
        """Before the drawing, or a job that is stopped there and then resumed would keep them."""
        if examinee.cache:
            examinee.cache.start_afresh()
        (self._outputs / ANSWERS).unlink(missing_ok=True)

    def _doubts(self, examinee: Examinee | None, artist: Artist | None, drawings: list[DrawingRecord]) -> list[str]:
        """Of whose the folder's outputs are. Answers that this job did not touch are left to eval."""
        answers = list(read_journal(self._outputs / ANSWERS, ModelAnswer)) if examinee else []
        doubts = mixtures(answers, drawings)
        for role, what, records in ((examinee, "answer", answers), (artist, "drawing", drawings)):
            unstated = [names for r in records if role and (names := role.settings.keys() - r.settings.keys())]
            if role and unstated:
                doubts.append(
                    f"{count_of(len(unstated), what)} stored with no {' or '.join(sorted(unstated[0]))}, and taken as "
                    "this model's. If that is wrong, pass --force"
                )
        return doubts

    def _painting(self, artist: Artist | None, force: bool) -> PaintingJob | None:
        if artist is None or self._suite is None:
            return None
        return PaintingJob(self._suite.with_samples(self._samples), artist, self._outputs, self._seed, force)

    def _exam(self) -> Exam:
        if self._suite is None:
            return exam_of_queries(self._folder, self._own_items)
        suite = self._suite.with_samples(self._samples) if self._ask_about == "generated" else self._suite
        return exam_of(suite, self._folder, self._outputs, self._ask_about)
