"""The model under test, as a benchmark sees it: queries go out in a suite, and answers come back in a file."""

from collections.abc import Sequence
from pathlib import Path

from sgcore.bounded import passing_over
from sgcore.errors import ImageError, InputError
from sgcore.facts import Side
from sgcore.hashing import digest_json
from sgcore.json_files import read_entries
from sgcore.paths import locate
from sgcore.queries import ModelQuery
from sgcore.responses import ModelAnswer
from sgcore.wording import count_of, some_of
from sgeval.benchmarks.scenegraph.credit import mixtures
from sgeval.benchmarks.scenegraph.outputs import answers_file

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
            score = query.mark(text if wants_text else str(self.drawn[query.fact]))
        except ImageError:
            return Side.no_output("unreadable_image")
        return Side.marked(score, text, "wrong_answer" if wants_text else "wrong_drawing")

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
