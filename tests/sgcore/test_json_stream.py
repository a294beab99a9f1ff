import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore.errors import InputError
from sgcore.io.json_stream import read_members

plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5)
documents = st.recursive(
    plain, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=3), inner), max_leaves=8
)


@pytest.mark.slow
@given(documents, st.lists(documents, max_size=4), st.integers(1, 9), st.sampled_from([None, 1]))
def test_any_chunk_size_reads_what_json_loads_does(tmp_path_factory, other, members, chunk, indent):
    path = tmp_path_factory.getbasetemp() / "streamed.json"
    path.write_text(json.dumps({"before": other, "wanted": members, "after": other}, indent=indent), "utf-16")
    with patch("sgcore.io.json_stream._CHUNK", chunk):
        assert [value for _, value in read_members(path, "wanted")] == members


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"wanted": [1,\n2', "line 2"),
        ('{"wanted": [1], "wanted": [2]}', "appears twice"),
        ('{"other": []}', "is not one JSON object"),
        ('{"wanted": 3}', "is not one JSON object"),
        ('{"wanted": []} {"wanted": []}', "is not one JSON object"),
        ("", "is not one JSON object"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_members(tmp_path / "bad.json", "wanted"))
