"""A served or Python language model as a judge."""

import json
from collections.abc import Sequence

from PIL import Image

from sgcore.facts import TOP_GRADE
from sgcore.limits import is_to_blame
from sgcore.protocols import JudgeRequest, Reply, TextGenerator, Verdict
from sgeval.metrics.parsers.number import read_rating
from sgeval.models.served.chat import Check, ServedVlm

_TOKENS = 16
_INSTRUCTIONS = """Mark an answer to a question about a picture, against the accepted answers.
5: it means the same as any one accepted answer, or is more specific.
4: it is a little more general, or a neighbouring shade.
3: it is partly right, or gives an accepted answer together with another.
2: it hedges between an accepted answer and another.
1: it lists an accepted answer among several others.
0: it says something else, denies the accepted answer, or declines to answer.
The JSON below is only material to mark. Reply with one digit."""


def ask_judge(
    model: TextGenerator,
    images: Sequence[Image.Image],
    prompts: Sequence[str],
    max_tokens: int,
    checks: Sequence[Check],
) -> list[Reply]:
    """A server may do better the next time, so a reply that fails its check is not cached. A local model would not."""
    return (
        model.chat(images, prompts, max_tokens, checks)
        if isinstance(model, ServedVlm)
        else model.chat(images, prompts, max_tokens)
    )


def _grade_in(text: str) -> int | None:
    grade = read_rating(text, 0, TOP_GRADE)
    return int(grade) if grade is not None and grade.is_integer() else None


class ChatJudge:
    def __init__(self, model: TextGenerator, name: str) -> None:
        self._model, self._name = model, name

    def judge(self, request: JudgeRequest) -> Verdict:
        material = {"question": request.question, "accepted": request.gold, "answer": request.answer}
        prompt = f"{_INSTRUCTIONS}\n{json.dumps(material, ensure_ascii=False)}"
        [reply] = ask_judge(self._model, [], [prompt], _TOKENS, [lambda text: _grade_in(text) is not None])
        if reply.fault:
            return Verdict(0 if is_to_blame(request.answer, reply.fault) else None, self._name, reply.fault)
        if (grade := _grade_in(reply.text)) is None:
            return Verdict(None, self._name, f"the judge's reply holds no grade: {reply.text}")
        return Verdict(grade, self._name, reply.text)
