"""An image-text model as judge."""

from collections.abc import Sequence
from itertools import groupby

from PIL.Image import Image

from sgcore.errors import ImageError, SgevalError
from sgcore.images import load_image
from sgcore.protocols import ChatModel, Choice
from sgcore.queries import JudgeAnswer, JudgeQuery


class VlmJudge:
    def __init__(self, vlm: ChatModel, name: str, fills_forms: bool = True) -> None:
        """A served model cannot be held to a form, and is large enough to follow the prompt."""
        self._vlm, self._name, self._fills_forms = vlm, name, fills_forms

    def ask(self, queries: Sequence[JudgeQuery]) -> list[JudgeAnswer]:
        alike = groupby(queries, lambda query: (query.images, query.max_tokens, query.form))
        return [answer for _, batch in alike for answer in self._ask_alike(list(batch))]

    def _ask_alike(self, queries: list[JudgeQuery]) -> list[JudgeAnswer]:
        first, images = queries[0], []
        for path in first.images:
            try:
                images.append(load_image(path))
            except ImageError as error:
                return [JudgeAnswer(self._name, error=str(error), unreadable_image=path)] * len(queries)
        try:
            if first.form and self._fills_forms:
                return [JudgeAnswer(self._name, self._fill_in(query, images)) for query in queries]
            replies = self._vlm.chat(images, [query.prompt for query in queries], first.max_tokens)
        except SgevalError:
            raise
        except Exception as error:  # one odd picture must not end the run
            return [JudgeAnswer(self._name, error=f"the judge failed ({type(error).__name__}: {error})")] * len(queries)
        return [JudgeAnswer(self._name, None if reply.fault else reply.text, reply.fault) for reply in replies]

    def _fill_in(self, query: JudgeQuery, images: list[Image]) -> str:
        lines: list[str] = []
        for start, endings in query.form:
            chances = self._vlm.choose(images, Choice(query.prompt, endings, lead="\n".join([*lines, start])))
            lines.append(f"{start} {endings[int(chances.argmax())]}".strip())
        return "\n".join(lines)
