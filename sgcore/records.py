"""The base of every stored record: validated, immutable and versioned."""

import difflib
import gc
import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from sgcore.errors import InputError


def unless_nan(value: object) -> object:
    """Null for NaN, a data frame's empty cell, and for infinity. The word "nan" is text, and stays."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _refuse_nan(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"is {value}, where text is needed. Fill it in, or remove what it belongs to")
    return value


def _without_gaps(values: object) -> object:
    return [value for value in values if unless_nan(value) is not None] if isinstance(values, list) else values


def _holds_text(annotation: object) -> bool:
    return annotation is str or any(map(_holds_text, get_args(annotation)))


def _whole_number_as_text(value: object) -> object:
    """Ids 7, 7.0 and "7" are one id: spreadsheets and data frames turn each into the others."""
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else _refuse_nan(value)


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_whole_number_as_text)]
# As `Text`, for a field that is taken as it stands.
Id = Annotated[str, BeforeValidator(_whole_number_as_text)]
# As `str`, which would make the word "nan" of NaN.
Words = Annotated[str, BeforeValidator(_refuse_nan)]
WordList = Annotated[list[str], BeforeValidator(_without_gaps)]
Score = Annotated[float, Field(ge=0, le=1)]


def check_format(found: object, expected: str) -> None:
    if found == expected:
        return
    name, _, version = str(found).partition("/")
    expected_name, _, expected_version = expected.partition("/")
    if name == expected_name and version.isdecimal() and int(version) > 0:
        if int(version) < int(expected_version):
            return
        raise ValueError(f"its format, {found}, is newer than this sgeval reads ({expected}). Upgrade sgeval")
    raise ValueError(f"its format is {found!r}, where {expected} is needed. Check that this is the right file")


def whole_characters(text: str) -> str:
    """A reply that was cut off in the middle of an emoji is still an answer."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class Row(BaseModel):
    """An entry of another tool's file, checked at little cost. Fields that we have no use for are passed over."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, data: object, place: str) -> Self:
        """Validate, and turn a fault into an error that names `place` and the field."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{place}: {_describe(error)}") from None


class Record(Row):
    model_config = ConfigDict(extra="allow")

    # Other tools' names for our fields. Passed over as unknown fields, they would silently empty a record.
    foreign_names: ClassVar[dict[str, str]] = {}
    # Where a format has grown. The default of `format` stays the first version, which stored digests leave out.
    newest_format: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _check_format_and_names(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = cls.__pydantic_fields__
        if "format" in fields and "format" in data:
            check_format(data["format"], cls.newest_format or fields["format"].default)
        for name in data.keys() - fields.keys():
            absent = [field for field in fields if field not in data]
            spelling = cls.foreign_names.get(name.strip().lower(), name.strip().lower())
            if meant := difflib.get_close_matches(spelling, absent, n=1, cutoff=0.85):
                raise ValueError(f"unknown field {name!r}. Rename it to {meant[0]!r}")
        # Writers differ on whether they leave an optional field out or set it to null.
        return {
            name: value
            for name, value in data.items()
            if name not in fields or not cls._is_null(name, value) or fields[name].is_required()
        }

    @classmethod
    def _is_null(cls, name: str, value: object) -> bool:
        """NaN in place of text is an empty cell. In place of a number it is a fault, and is refused."""
        if unless_nan(value) is not None:
            return False
        field = cls.__pydantic_fields__.get(name)
        return value is None or (field is not None and _holds_text(field.annotation))


def _describe(error: ValidationError) -> str:
    fault = error.errors()[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    if fault["type"] == "missing":
        text = f"{field} is missing. Add it"
    elif fault["type"] == "value_error":
        text = f"{field}: {fault['ctx']['error']}" if field else str(fault["ctx"]["error"])
    else:
        wanted = "Input should be a JSON object" if fault["type"] == "model_type" else fault["msg"]
        text = f"{field or 'this entry'} is {fault['input']!r:.60}. {wanted}"
    others = error.error_count() - 1
    return f"{text}." + (f" ({others} more in this entry.)" if others else "")


# Building many small objects at once.

T = TypeVar("T", bound=Hashable)


@lru_cache(maxsize=1 << 16, typed=True)
def _first_seen(value: Hashable) -> Hashable:
    return value


def shared(value: T) -> T:
    """An equal value that is already in memory, if there is one: `sys.intern` for tuples."""
    return cast(T, _first_seen(value))


@contextmanager
def collection_paused() -> Iterator[None]:
    """Rows hold no cycles, yet the garbage collector would walk all of them again and again as they pile up."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
