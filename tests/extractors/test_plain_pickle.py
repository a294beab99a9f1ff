import pickle
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest

from sgcore.errors import InputError
from sgeval.extractors.relations.plain_pickle import read_plain_pickle

ARRAYS = [
    np.arange(6, dtype=np.float32).reshape(2, 3),
    np.arange(6).reshape(2, 3).T,
    np.arange(24).reshape(2, 3, 4).transpose(1, 0, 2),
    np.arange(6, dtype=">i2")[::2],
    np.zeros((0, 57)),
    np.array(True),
]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_containers_and_arrays_come_back(tmp_path, protocol):
    plain = {"id": "7", "rest": (None, 1.5, [b"\xff"]), "scalar": np.int64(3), "table": OrderedDict(a=1)}
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([plain, *ARRAYS], protocol))
    found, *arrays = read_plain_pickle(tmp_path / "a.pkl")
    assert found == plain
    for array, original in zip(arrays, ARRAYS, strict=True):
        np.testing.assert_array_equal(array, original)
        assert array.shape == original.shape


def test_the_names_of_numpy_1(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(ARRAYS[0], 3).replace(b"numpy._core", b"numpy.core"))
    assert np.array_equal(read_plain_pickle(tmp_path / "a.pkl"), ARRAYS[0])


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_that_the_file_names_is_called(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps([{"img_id": Touches(tmp_path / "touched")}]))
    with pytest.raises(InputError, match=r"a\.pkl: holds pathlib.*could run code"):
        read_plain_pickle(tmp_path / "a.pkl")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(np.array([1, None])), "an array of type O"),
        (pickle.dumps(np.save), "holds numpy.save"),
        (pickle.dumps(ARRAYS)[:-30], "cut short"),
        (b"", "cut short"),
        (b'{"a": 1}', "no pickle"),
    ],
    ids=["objects", "a function of numpy", "cut", "empty", "json"],
)
def test_anything_else_is_refused(tmp_path, content, message):
    (tmp_path / "a.pkl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_plain_pickle(tmp_path / "a.pkl")
