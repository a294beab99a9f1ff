"""Reading a pickle of plain containers and numeric arrays, without calling anything that the file names.

Not even numpy's own loader is called, as it trusts the file with object arrays and their pointers. The calls that
the file asks for are noted, and the arrays are then made from their bytes.
"""

import pickle
import re
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sgcore.errors import InputError

_NUMPY_NAMES = re.compile(
    r"numpy\.(ndarray|dtype|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))"
    # Protocols before 3 spell bytes with these two.
    r"|_codecs\.encode|__builtin__\.bytes"
)
_NUMBER_TYPE = re.compile(r"[biuf]\d")


class _RefusedError(Exception):
    pass


class _Call:
    def __init__(self, name: str, *arguments: Any) -> None:
        self.name, self.arguments = name, arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if _NUMPY_NAMES.fullmatch(f"{module}.{name}"):
            return partial(_Call, name)
        raise _RefusedError(f"{module}.{name}")


def read_plain_pickle(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return _plain(_Unpickler(file, encoding="latin1").load())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except _RefusedError as error:
        raise InputError(
            f"{path}: holds {error}, which is not loaded, since that could run code. "
            "Save it again with plain containers and numeric numpy arrays only."
        ) from None
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{path}: is cut short or is no pickle ({error}). Make or download it again.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, _Call):
        return _made(value)
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(map(_plain, value))
    if value is None or isinstance(value, str | bytes | bytearray | int | float):
        return value
    raise _RefusedError(f"a {type(value).__name__}")


def _made(call: _Call) -> Any:
    match call.name, call.arguments, call.state:
        case "_reconstruct", _, (_, shape, kind, by_column, content):
            return _numbers(content, kind).reshape(shape, order="F" if by_column else "C")
        case "_frombuffer", (content, kind, shape, "C" | "F" as order), None:
            return _numbers(content, kind).reshape(shape, order=order)
        case "_frombuffer", (content, kind, shape, "K", axes), None:
            return _numbers(content, kind).reshape(shape).transpose(axes)
        case "scalar", (kind, content), None:
            return _numbers(content, kind).item()
        case "encode", (str(text), "latin1"), None:
            return text.encode("latin1")
        case "bytes", (), None:
            return b""
    raise _RefusedError(f"an unusual call of {call.name}")


def _numbers(content: Any, kind: _Call) -> Any:
    code, byte_order = kind.arguments[0], kind.state[1]
    if not _NUMBER_TYPE.fullmatch(code) or byte_order not in tuple("<>|="):
        raise _RefusedError(f"an array of type {code}")
    content = _made(content) if isinstance(content, _Call) else content
    # Python 2 wrote bytes as text.
    return np.frombuffer(content.encode("latin1") if isinstance(content, str) else content, byte_order + code)
