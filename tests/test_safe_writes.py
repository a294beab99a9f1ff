import os

import pytest

from sgcore.errors import InputError, SgevalError
from sgcore.graph import Graph
from sgcore.io.atomic import atomic_write
from sgcore.io.journal import Journal, read_journal
from tests.graphs import graph


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")

    def interrupted():
        with atomic_write(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result", "old")]


def test_an_unwritable_place_is_our_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SgevalError, match="cannot be written"), atomic_write(tmp_path / "file" / "inside"):
        pass


def test_a_journal_cut_at_any_byte_resumes(tmp_path):
    path = tmp_path / "graphs.jsonl"
    first, second, third = (graph({"n": "café"}, graph_id=name) for name in "abc")
    Journal(path).append(first)
    start = path.stat().st_size
    Journal(path).append(second)
    whole = path.read_bytes()
    for length in range(start, len(whole) + 1):
        path.write_bytes(whole[:length])
        Journal(path).append(third)
        survivors = [first, second, third] if length >= len(whole) - 1 else [first, third]
        assert list(read_journal(path, Graph)) == survivors


def test_someone_elses_last_line_is_reported_not_dropped(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my only copy")
    with pytest.raises(InputError, match="not valid JSON"):
        list(read_journal(path, Graph))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"), atomic_write(pipe, replace=True):
        pass
    assert pipe.is_fifo()
