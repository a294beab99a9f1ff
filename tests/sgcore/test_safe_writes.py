import os
from pathlib import Path

import pytest

from sgcore.errors import InputError, SgevalError
from sgcore.graph import Graph
from sgcore.io.atomic import atomic_write
from sgcore.io.journal import Journal, read_journal
from tests.support.fakes import paint
from tests.support.forked import contents, last_words, needs_posix, start
from tests.support.graphs import graph, read_lines, write_lines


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
    """Rules out that a stopped job starts again from nothing."""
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


@pytest.mark.slow
@needs_posix
def test_a_full_disk_leaves_the_earlier_run_whole(sgeval):
    Path("old.csv").write_text("g,u\n1,1\n")
    Path("new.csv").write_text("g,u\n0,1\n")
    sgeval("score", "table", "old.csv", "-o", "run")
    before = contents("run")
    process = start("score", "table", "new.csv", "-o", "run", "--force", prelude="fill_disk(3000)")
    assert "parquet: cannot be written (File too large). Free some space" in last_words(process, 1)
    assert contents("run") == before


@pytest.mark.slow
@needs_posix
def test_a_full_disk_leaves_whole_records_and_the_job_resumes(sgeval, segmenter):
    for number in range(3):
        paint(Path(f"photos/{number}.png"))
    sgeval("extract", "photos", "-o", "whole.jsonl")
    whole = Path("whole.jsonl").read_text()
    prelude = f"from tests.support import slow_fakes; slow_fakes.install(); fill_disk({len(whole) // 2})"
    process = start("extract", "photos", "-o", "graphs.jsonl", prelude=prelude, SGEVAL_CACHE="off")
    assert "graphs.jsonl: cannot be written" in last_words(process, 1)
    assert len(read_lines(Path("graphs.jsonl"))) == 1
    sgeval("extract", "photos", "-o", "graphs.jsonl")
    assert Path("graphs.jsonl").read_text() == whole


@needs_posix
def test_a_read_only_folder(sgeval, tmp_path):
    write_lines(Path("g.jsonl"), [graph({"c": "cup"})])
    write_lines(Path("kept/old.jsonl"), [graph({"c": "cat"})])
    before = contents("kept")
    tmp_path.chmod(0o755)
    Path("kept").chmod(0o555)
    prelude = "import sgeval.pipeline.convert, sgeval.support.console; lose_root()"
    process = start("convert", "g.jsonl", "-o", "kept/old.jsonl", "--force", prelude=prelude)
    assert "kept/old.jsonl: cannot be written (Permission denied). Choose a folder" in last_words(process, 1)
    assert contents("kept") == before
