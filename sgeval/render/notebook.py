"""A fact's explanation, as Python programs and notebooks see it."""

from base64 import b64encode
from html import escape
from typing import Any

from PIL.Image import Image

from sgcore.facts import PASS_SCORE
from sgcore.images import as_png
from sgeval.analysis.explanation import Explanation
from sgeval.render.explanation import as_json, check_lines, verdict
from sgeval.render.overlays import draw_explanation


class FactExplanation:
    """One fact and what lies behind its scores. `sgeval.explain` and `Evaluator.check` make these."""

    def __init__(self, explanation: Explanation, signature: str) -> None:
        self._explanation, self._row, self._signature = explanation, explanation.row, signature

    @property
    def statement(self) -> str:
        """The fact in words."""
        return str(self._row["statement"] or self._row["question"] or self._row["fact"])

    @property
    def kind(self) -> str:
        """Such as object, attribute, relation or count."""
        return str(self._row["kind"])

    @property
    def g(self) -> float | None:
        """The image's score, if it has one."""
        return None if self._row["g"] is None else float(self._row["g"])

    @property
    def u(self) -> float | None:
        """The answer's score, if it has one."""
        return None if self._row["u"] is None else float(self._row["u"])

    @property
    def failed(self) -> bool:
        """Whether either side failed. One with no score has not."""
        return any(score is not None and score < PASS_SCORE for score in (self.g, self.u))

    @property
    def cause(self) -> str | None:
        """Why it failed, such as `missing_object`. If both sides did, the image's cause."""
        return self._row["g_cause"] or self._row["u_cause"] or None

    def as_dict(self) -> dict[str, Any]:
        """What `sgeval explain --json` prints."""
        return as_json(self._explanation, self._signature)

    def image(self) -> Image:
        """The images, with the fact's objects marked."""
        return draw_explanation(self._explanation)

    def _verdicts(self) -> list[str]:
        return [verdict(self._row, side) for side in "gu" if self._row[f"{side}_status"] != "not_measured"]

    def __repr__(self) -> str:
        return f"<{self.statement} {'; '.join(self._verdicts())}>"

    def _repr_html_(self) -> str:
        lines = [*self._verdicts(), *(f"{title}: {text}" for title, text in check_lines(self._explanation))]
        return (
            f"<div><strong>{escape(self.statement)}</strong>{''.join(f'<div>{escape(line)}</div>' for line in lines)}"
            f'<img alt="The images of the fact" src="data:image/png;base64,{b64encode(as_png(self.image())).decode()}">'
            "</div>"
        )
