"""Past a limit comes a quick refusal that names it."""

import json
import struct
import sys
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcore import limits
from sgcore.errors import ImageError, InputError
from sgcore.graph_files import read_graphs
from sgcore.images import load_image
from sgcore.io.json_files import MalformedEntry, read_entries
from sgcore.io.text_files import BoundedDecoder
from tests.support.fakes import paint
from tests.support.forked import ROOT, last_words, start
from tests.support.graphs import graph, write_lines

CAPPED = "import sgeval.pipeline.convert; cap(400, 10)"


def repeated(path, opening, piece, times, closing):
    with Path(path).open("w") as file:
        file.writelines([opening, *[piece * 1000] * (times // 1000), closing])


def hollow(path, size):
    with Path(path).open("wb") as file:
        file.write(b'{"nodes": [], "note": "')
        file.truncate(size)


def giant_png(path, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    whole = paint(Path(path)).read_bytes()
    Path(path).write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])


NODE, EDGE = '{"id":1,"label":"a"}', '{"source":1,"target":1,"relation":"on"}'
MASKED = {"nodes": [{"id": 1, "label": "a", "mask": {"size": [10**5, 10**5], "counts": "0"}}]}
TOO_LARGE = {
    "NODES": ("a.json", lambda path: repeated(path, '{"nodes":[', f"{NODE},", 300_000, f"{NODE}]}}")),
    "EDGES": ("a.json", lambda path: repeated(path, f'{{"nodes":[{NODE}],"edges":[', f"{EDGE},", 300_000, EDGE + "]}")),
    "NESTING": ("a.json", lambda path: repeated(path, '{"nodes":', "[", 1_000_000, "")),
    "LINE": ("a.jsonl", lambda path: hollow(path, 10**10)),
    "JSON_FILE": ("a.json", lambda path: hollow(path, 10**10)),
    "PIXELS": ("a.json", lambda path: write_lines(Path(path), [MASKED])),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps")
@pytest.mark.parametrize("limit", TOO_LARGE)
def test_a_refusal_fits_under_a_cap_on_memory_and_time(tmp_path, monkeypatch, limit):
    monkeypatch.chdir(tmp_path)
    name, write = TOO_LARGE[limit]
    write(name)
    message = last_words(start("convert", name, "-o", "out.jsonl", prelude=CAPPED), 2)
    Path(name).unlink()
    assert message.startswith(f"Error: {name}")
    assert f"limit of {getattr(limits, limit).default:,} " in message
    assert f"SGEVAL_MAX_{limit}" in message


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [13_000, 100_000])
def test_a_giant_image_is_refused_by_its_header(tmp_path, side):
    giant_png(tmp_path / "giant.png", side)
    with pytest.raises(ImageError, match=r"giant\.png.*SGEVAL_MAX_PIXELS"):
        load_image(tmp_path / "giant.png")


def test_an_image_over_the_limit_costs_only_itself(sgeval, segmenter):
    paint(Path("photos/small.png"))
    giant_png("photos/giant.png", 100_000)
    assert "SGEVAL_MAX_PIXELS" in sgeval("extract", "photos", "-o", "graphs.jsonl", status=3).stderr
    assert [found.id for found in read_graphs(Path("graphs.jsonl"))] == ["small"]


@pytest.mark.parametrize(("limit", "needed"), [("NODES", 3), ("EDGES", 2), ("NESTING", 5), ("PIXELS", 12), ("LINE", 0)])
def test_a_limit_is_exact_and_adjustable(tmp_path, monkeypatch, limit, needed):
    scene = graph({"a": ("cup", "red"), "b": "cup", "c": "cat"}, [("a", "on", "b"), ("b", "on", "c")])
    path = write_lines(tmp_path / "g.jsonl", [scene.model_copy(update={"width": 4, "height": 3})])
    needed = needed or len(path.read_text().strip())
    monkeypatch.setenv(f"SGEVAL_MAX_{limit}", str(needed))
    assert len(read_graphs(path)) == 1
    monkeypatch.setenv(f"SGEVAL_MAX_{limit}", str(needed - 1))
    with pytest.raises(InputError, match=f"line 1: .*SGEVAL_MAX_{limit}"):
        read_graphs(path)


def depth(value):
    children = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, children), default=0) if isinstance(value, dict | list) else 0


TRICKY = st.text('[]{}"\\a', max_size=5)


@given(st.recursive(TRICKY, lambda part: st.lists(part, max_size=3) | st.dictionaries(TRICKY, part, max_size=2)))
def test_brackets_in_strings_are_no_nesting(value):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SGEVAL_MAX_NESTING", str(depth(value) + 2))
        BoundedDecoder().decode(json.dumps([[value]]))
        with pytest.raises(limits.OverLimitError):
            BoundedDecoder().decode(json.dumps([[[value]]]))


def test_a_long_line_of_a_result_file_is_one_broken_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("SGEVAL_MAX_LINE", "20")
    path = write_lines(tmp_path / "log.jsonl", [{"n": 1}, {"n": "x" * 50}, {"n": 3}])
    assert [type(entry) for _, entry in read_entries(path, on_error="keep")] == [dict, MalformedEntry, dict]


def test_a_mistyped_limit_is_named(sgeval, monkeypatch):
    monkeypatch.setenv("SGEVAL_MAX_PIXELS", "lots")
    assert "SGEVAL_MAX_PIXELS is 'lots'" in sgeval("extract", ".", "-o", "g.jsonl", status=2).stderr


@pytest.mark.parametrize("limit", limits.LIMITS, ids=lambda limit: limit.variable)
def test_the_manual_states_each_limit(limit):
    assert f"| `{limit.variable}` | {limit.default:,} " in (ROOT / "docs/limits.md").read_text()


def test_merged_groups_are_refused_before_all_their_edges_are_made(tmp_path):
    boxes = [{"label": "person", "seg_ids": list(range(start, start + 500))} for start in (0, 500)]
    relation = {"subject_index": 0, "object_index": 1, "predicate": "beside"}
    write_lines(path := tmp_path / "a.json", [{"boxes": boxes, "relations": [relation]}])
    with pytest.raises(InputError, match=r"groups taken apart.*SGEVAL_MAX_EDGES"):
        read_graphs(path)
