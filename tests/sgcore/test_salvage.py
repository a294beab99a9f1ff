import json

import pytest

from sgcore.io.csv_files import salvage_rows
from sgcore.io.json_files import MalformedEntry, read_entries

ENTRIES = [{"n": n, "text": "é\u2028", "list": [{"deep": n}]} for n in range(3)]


def numbers(found):
    return [None if isinstance(entry, MalformedEntry) else int(entry["n"]) for _, entry in found]


def test_a_cut_line_costs_only_itself(tmp_path):
    lines = [json.dumps(entry, ensure_ascii=False).encode() for entry in ENTRIES]
    (tmp_path / "a").write_bytes(b"\n".join([b"", lines[0][:19], lines[1], b"\r", lines[2][:-5]]))
    found = list(read_entries(tmp_path / "a", on_error="keep"))
    assert numbers(found) == [None, 1, None]
    assert (found[2][0][-6:], found[2][1].text[:7]) == ("line 5", '{"n": 2')


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_cut_list_keeps_its_whole_entries(tmp_path, indent):
    (tmp_path / "a").write_text(json.dumps(ENTRIES, indent=indent))
    assert [entry for _, entry in read_entries(tmp_path / "a", on_error="keep")] == ENTRIES
    (tmp_path / "a").write_text(json.dumps(ENTRIES, indent=indent).rpartition("text")[0])
    assert numbers(read_entries(tmp_path / "a", on_error="keep")) == [0, 1, None]


def test_a_spoilt_entry_inside_an_indented_list(tmp_path):
    (tmp_path / "a").write_text(json.dumps(ENTRIES, indent=2).replace('"n": 1,', '"n": 1'))
    assert numbers(read_entries(tmp_path / "a", on_error="keep")) == [0, None, 2]


def test_a_cut_row_does_not_swallow_the_next(tmp_path):
    (tmp_path / "a").write_text('n,text,end\n0," a\nb",x\n1,"cut\nshort\n2,"c",x\n\nn,text,end\n3,d,x\n4,"cut')
    found = list(salvage_rows(tmp_path / "a", ["n"]))
    assert (numbers(found), found[0][1]["text"]) == ([0, None, 2, 3, None], " a\nb")


@pytest.mark.parametrize(("text", "cell"), [('n, text\n0, "a,b"\n', "a,b"), ("n,text\n0, a\n", " a")])
def test_spaces_after_commas_follow_the_header(tmp_path, text, cell):
    (tmp_path / "a").write_text(text)
    assert [row for _, row in salvage_rows(tmp_path / "a", ["n"])] == [{"n": "0", "text": cell}]
