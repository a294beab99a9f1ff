"""Whose the answers and drawings of an outputs folder are."""

from collections.abc import Collection, Iterable

from sgcore.makers import OBJECT_SETTINGS, PYTHON_OBJECT, differences, distinct
from sgcore.responses import ANY_MODEL, DrawingRecord, ModelAnswer
from sgcore.wording import some_of


def model_name(answers: Collection[ModelAnswer], drawings: Collection[DrawingRecord]) -> str:
    """Empty where no record names one."""
    answering, drawing = _names(answers), _names(drawings)
    if answering and drawing and answering != drawing:
        return f"{drawing} (draws) + {answering} (answers)"
    return answering or drawing


def mixtures(answers: Collection[ModelAnswer], drawings: Collection[DrawingRecord]) -> list[str]:
    """Warnings, where the folder is not the work of one model."""
    warnings = []
    own = [answer for answer in answers if answer.settings]
    for what, makers in (("answers", [a.maker for a in own]), ("drawings", [d.maker for d in drawings])):
        if len(found := distinct(makers)) > 1:
            warnings.append(
                f"the {what} are of several models or settings, and are pooled (they differ in "
                f"{some_of(differences(found))}). Keep each job in its own folder"
            )
    answerer = next((answer for answer in (*own, *answers) if answer.model), None)
    if answerer and (other := next((drawing for drawing in drawings if _is_unasked_pair(drawing, answerer)), None)):
        unlike = "" if other.model != answerer.model else f" (they differ in {some_of(_unlike(other, answerer))})"
        warnings.append(
            f"{other.model} drew the images and {answerer.model} answered{unlike}, so G and U are not of one model. "
            "If that is not meant, give each model its own folder"
        )
    return warnings


def _names(records: Iterable[ModelAnswer | DrawingRecord]) -> str:
    return ", ".join(sorted({record.model for record in records if record.model}))


def _is_unasked_pair(drawing: DrawingRecord, answer: ModelAnswer) -> bool:
    if drawing.drawn_for in (ANY_MODEL, answer.model):
        return False
    return drawing.model != answer.model or bool(_unlike(drawing, answer))


def _unlike(drawing: DrawingRecord, answer: ModelAnswer) -> list[str]:
    """Two Python objects may share a name."""
    if PYTHON_OBJECT not in drawing.settings or PYTHON_OBJECT not in answer.settings:
        return []
    names = (PYTHON_OBJECT, OBJECT_SETTINGS, "revision")
    return [name for name in names if drawing.settings.get(name) != answer.settings.get(name)]
