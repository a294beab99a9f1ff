"""What the model under test gave: its answers, and the records of its generated images."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator, JsonValue, PositiveInt, model_validator

from sgcore.errors import InputError
from sgcore.ids import digest_json
from sgcore.protocols import Withheld
from sgcore.records import Record, Text, unless_nan, whole_characters

# Telling whether one model, under the same settings, made two answers or drawings.

Settings = Mapping[str, JsonValue]

PYTHON_OBJECT, OBJECT_SETTINGS, SAMPLING_SEED = "python_object", "object_settings", "sampling_seed"
IMAGE_SIDE, SEVERAL_IMAGES = "image_side", "several_images"
# Where the answer is an image: the settings of the model that drew it.
EDITED_BY = "edited_by"
# Stored outputs may have none of these, and then fit any value of them.
_OPTIONAL = (PYTHON_OBJECT, OBJECT_SETTINGS, SAMPLING_SEED, IMAGE_SIDE)


def required_part(settings: Settings) -> dict[str, JsonValue]:
    return {name: value for name, value in settings.items() if name not in _OPTIONAL}


def fits(stored: Settings, wanted: Settings) -> bool:
    return stored == wanted or stored == required_part(wanted)


def distinct(makers: Iterable[Settings]) -> list[Settings]:
    """Each once, and without those that only say less than another."""
    found = {digest_json(maker): maker for maker in makers}
    lesser = {digest_json(part) for maker in found.values() if (part := required_part(maker)) != maker}
    return [maker for digest, maker in found.items() if digest not in lesser]


def differences(makers: Iterable[Settings]) -> list[str]:
    """The names of the settings that are not the same in all."""
    first, *others = makers
    names = {name for maker in (first, *others) for name in maker}
    return sorted(name for name in names if any(other.get(name) != first.get(name) for other in others))


ANY_MODEL = "*"
# The setting of answers for which the model was shown grey.
NO_IMAGE = "no_image"


def check_ask_about(image: str | None) -> None:
    if image not in (None, "reference", "generated"):
        raise InputError(f"ask_about is {image!r}. Choose reference or generated.")


def _without_half_characters(answer: object) -> object:
    return whole_characters(answer) if isinstance(answer, str) else answer


class ModelAnswer(Record):
    """Tied to its question by `fact`, or by `item` and `question`.

    A null `answer` means that the model gave none; with `error`, that it could not be asked.
    """

    foreign_names: ClassVar = {"fact_id": "fact", "image_id": "item", "response": "answer", "model_answer": "answer"}

    format: str = "sgeval-answer/1"
    fact: Text | None = None
    item: Text | None = None
    question: Text | None = None
    answer: Annotated[str | None, BeforeValidator(_without_half_characters)]
    error: str | None = None
    withheld: Withheld | None = None
    truncated: bool = False
    model: Text | None = None
    image_sha256: str | None = None
    settings: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _read_gaps(cls, data: Any) -> Any:
        """NaN is a data frame's empty cell, and an error needs no answer."""
        if not isinstance(data, dict):
            return data
        fields = {name: unless_nan(value) for name, value in data.items()}
        return {"answer": None, **fields} if fields.get("error") else fields

    @property
    def maker(self) -> dict[str, JsonValue]:
        """What all answers of one job have in common."""
        return {"model name": self.model} | {name: v for name, v in self.settings.items() if name != EDITED_BY}


class GivenAnswer(NamedTuple):
    """What is scored of a `ModelAnswer`, in a tenth of its memory.

    Its model and settings are those of `like`, which all answers by the same maker share.
    """

    answer: str | None
    error: str | None = None
    withheld: Withheld | None = None
    truncated: bool = False
    like: ModelAnswer = ModelAnswer(answer=None)


class DrawingRecord(Record):
    """How one image was drawn; or, as in `ModelAnswer`, why there is none.

    `drawn_for` is the answering model that --draw paired it with, or `ANY_MODEL` where none was named.
    """

    format: str = "sgeval-drawing/1"
    item: Text
    prompt: str
    model: Text
    seed: int | None = None
    run_seed: int | None = None
    samples: PositiveInt = 1
    settings: dict[str, JsonValue] = {}
    image_sha256: str | None = None
    drawn_for: str | None = None
    revised_prompt: str | None = None
    withheld: Withheld | None = None
    error: str | None = None

    @property
    def maker(self) -> dict[str, JsonValue]:
        """What all drawings of one job have in common. `run_seed` is the --seed that each `seed` comes from."""
        return {"model": self.model, **self.settings} | ({} if self.run_seed is None else {"run_seed": self.run_seed})

    def fulfils(self, order: "DrawingRecord") -> bool:
        is_same = (self.prompt, self.model, self.seed) == (order.prompt, order.model, order.seed)
        return is_same and fits(self.settings, order.settings)


# Inside a benchmark's results, the folder of what is sgeval's and not the authors'.
OWN_FILES = "sgeval"


class CallRecord(Record):
    """A finished call of a benchmark's run. `key` is a hash of its `name`, prompt, images and length limit."""

    format: str = "sgeval-call/1"
    key: str
    name: str
    text: str = ""
    truncated: bool = False
    withheld: Withheld | None = None
    image: str | None = None
    image_sha256: str | None = None
