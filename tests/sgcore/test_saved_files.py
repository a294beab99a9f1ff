"""Files as people save them give what clean ones give, or a message that names the cause."""

import csv
import gzip
import json
import shutil
import unicodedata
from pathlib import Path

import pytest

from sgcore.errors import InputError
from sgcore.graph import Graph
from sgcore.graph_files import image_path, read_graphs
from sgcore.ids import item_finder
from sgcore.images import find_images
from sgcore.io.csv_files import read_id, read_rows
from sgcore.io.journal import Journal, read_journal
from sgcore.io.text_files import read_text
from sgeval.pipeline.match import pair_by_id
from tests.support.fakes import paint
from tests.support.graphs import read_lines, write_lines
from tests.support.readers import READERS, SCENE
from tests.support.runs import CASES

APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X\x00\x81"


def litter(folder):
    for file in [path for path in folder.rglob("*") if path.is_file()]:
        (file.parent / "__MACOSX").mkdir(exist_ok=True)
        for name in (f"._{file.name}", f"~${file.name}", ".DS_Store", "Thumbs.db", f"__MACOSX/{file.name}"):
            (file.parent / name).write_bytes(APPLE_DOUBLE)


def rewritten(text, file):
    """As a spreadsheet or another program would write the same content."""
    if file.suffix == ".jsonl":
        return json.dumps(list(map(json.loads, text.splitlines())), indent=2)
    if file.suffix != ".csv":
        return text + "\n\n"
    header, *rows = csv.reader(text.splitlines(keepends=True))
    rows = [[cell.replace(".", ",") if cell.replace(".", "", 1).isdecimal() else cell for cell in row] for row in rows]
    with file.open("w", newline="", encoding="utf-8") as sheet:
        empty = [""] * len(header)
        csv.writer(sheet, delimiter=";").writerows([["Title"], empty, [f"{n.upper()} " for n in header], *rows, empty])
    return file.read_bytes().decode()


@pytest.mark.parametrize("name", READERS)
def test_each_reader(tmp_path, name):
    folder, reader = tmp_path / "Résultats [2]", READERS[name]
    file = reader.lay_out(folder)
    text, clean = file.read_text("utf-8"), reader.read(folder)
    saved = {encoding: text.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")}
    saved |= {"crlf": text.replace("\n", "\r\n").encode(), "rewritten": rewritten(text, file).encode()}
    for how, content in saved.items():
        file.write_bytes(content)
        assert reader.read(folder) == clean, how
    file.rename(file.with_suffix(file.suffix.upper()))
    litter(folder)
    assert reader.read(folder) == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "Excel workbook"),
        (gzip.compress(b"g,u", mtime=0), "compressed"),
        ("g,u,item\n1,0,Ђорђе".encode("cp1251"), "not UTF-8"),
        ("g,u,item\n1,0,コップ、皿".encode("shift_jis"), "not UTF-8"),
        (b"g;u;image_id\n1;0;1,23457E+11", "line 2: image_id is '1,23457E\\+11'. A spreadsheet has rounded"),
    ],
)
def test_what_cannot_be_read_surely_is_named(tmp_path, content, cause):
    (tmp_path / "in.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        READERS["table"].read(tmp_path)


@pytest.mark.parametrize(
    "name", ["photos\\café.png", "Photos/CAFÉ.PNG", "C:\\me\\photos\\café.png", "/x/photos/café.png"]
)
def test_image_paths_from_other_machines(tmp_path, name):
    stored = tmp_path / unicodedata.normalize("NFD", "photos/café.png")
    paint(stored)
    assert image_path(Graph(id=1, image=name, nodes=[]), tmp_path).samefile(stored)


def test_links_in_an_image_folder(tmp_path):
    for name in ("photos/a.png", "elsewhere/b.png"):
        paint(tmp_path / name)
    for link, target in {"loop": "photos", "up": ".", "more": "elsewhere"}.items():
        (tmp_path / "photos" / link).symlink_to(tmp_path / target)
    assert list(find_images([tmp_path / "photos"])) == ["a", "b"]


def test_padded_ids_are_paired_unless_that_is_ambiguous():
    def paired(*sides):
        pairs = pair_by_id(*(iter([Graph(id=name, nodes=[]) for name in side.split()]) for side in sides))
        return [tuple(graph and graph.id for graph in pair) for pair in pairs]

    assert paired("7 08 9", "8 007 90") == [("7", "007"), ("08", "8"), ("9", None), (None, "90")]
    assert paired("7 07", "07 7") == [("7", "7"), ("07", "07")]
    for sides in (("7 8", "07 007"), ("7 07", "07 8"), ("07 007", "7 8")):
        with pytest.raises(InputError, match="could both be the partner"):
            paired(*sides)


def test_a_journal_that_an_editor_saved_can_grow(tmp_path):
    path = tmp_path / "graphs.jsonl"
    path.write_text(json.dumps(SCENE) + "\r\n", "utf-16")
    Journal(path).append(Graph(id=8, nodes=[]))
    assert list(read_journal(path, Graph)) == read_graphs(path) == [Graph(**SCENE), Graph(id=8, nodes=[])]


def test_case_and_spaces_in_labels(sgeval):
    untidy = json.dumps(SCENE).replace('"cup"', '" CUP "').replace('"on"', '"On "').replace('"red"', '"Red"')
    Path("a.json").write_text(json.dumps(SCENE))
    Path("b.json").write_text(untidy.replace("primary_color", "Primary Color "))
    sgeval("match", "a.json", "b.json", "--embedder", "none", "-o", "matches.jsonl")
    [match] = read_lines(Path("matches.jsonl"))
    assert ([fact["score"] for fact in match["matched"]], match["missing"], match["extra"]) == ([1] * 4, [], [])
    for name in "ab":
        sgeval("build", f"{name}.json", "-o", name)
    clean, built = ([q["question"] for q in read_lines(Path(f"{name}/questions.jsonl"))] for name in "ab")
    assert built == clean


def test_outputs_from_another_machine(sgeval, segmenter):
    for name in ("7", "café"):
        paint(Path(f"photos/{name}.png"))
    sgeval("extract", "photos", "-o", "graphs.jsonl")
    sgeval("build", "graphs.jsonl", "-o", "suite")
    for name in ("000007.PNG", unicodedata.normalize("NFD", "café.png")):
        paint(Path("out/Images") / name)
    answers = [
        {"item": q["item"].zfill(3), "question": q["question"], "answer": q["gold"][0]}
        for q in read_lines(Path("suite/questions.jsonl"))
    ]
    write_lines(Path("out/Answers.json"), answers)
    litter(Path("out"))
    summary = json.loads(sgeval("eval", "suite", "out", "-o", "run", "--judge", "rules", "--json").stdout)
    assert (summary["metrics"]["aw_ccta"]["value"], summary["facts"]["paired"], summary["warnings"]) == (1, 10, [])
    paint(Path("out/Images/7.jpg"))
    assert (
        "both the image of item '7'" in sgeval("eval", "suite", "out", "-o", "x", "--judge", "rules", status=2).stderr
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("benchmark", "arguments", "status"),
    [
        ("realunify", "results/toy --replies judge_replies.json", 3),
        ("unison", "Inference_Pipeline/result/Toy-Edit-7B --data data --replies judge_replies.json", 3),
        ("xtc", ". --model=showo", 0),
    ],
)
def test_results_that_went_through_other_machines(sgeval, benchmark, arguments, status):
    def figures(home):
        given = [word if word.startswith("--") else home / word for word in arguments.split()]
        summary = json.loads(sgeval("score", benchmark, *given, "--json", status=status).stdout)
        return [summary[key] for key in ("facts", "metrics", "native", "corrected")]

    moved = Path(shutil.copytree(CASES / benchmark, Path("Données [2]", benchmark)))
    for file in [path for path in moved.rglob("*") if path.is_file() and path.name != "judge_replies.json"]:
        if file.suffix in (".json", ".jsonl", ".csv", ".txt"):
            file.write_text(file.read_text("utf-8"), "utf-16", newline="\n" if file.suffix == ".csv" else "\r\n")
        file.rename(file.with_suffix(file.suffix.upper()))
    litter(moved)
    assert figures(moved) == figures(CASES / benchmark)


def test_two_xtc_graphs_of_one_image(tmp_path):
    READERS["xtc questions"].lay_out(tmp_path / "case")
    folder = tmp_path / "case/sg_with_attributes"
    shutil.copy(folder / "scene-graph_205.json", folder / "scene-graph_000101.json")
    with pytest.raises(InputError, match="are both of image 101"):
        READERS["xtc questions"].read(tmp_path / "case")


def test_a_quoted_header_with_the_delimiter_shifts_no_column(tmp_path):
    (path := tmp_path / "in.csv").write_text('"note, free",g,u,spare\nx,1,0,0.5\n')
    assert [(row["g"], row["u"]) for _, row in read_rows(path, ["g", "u"])] == [("1", "0")]


@pytest.mark.parametrize("grouped", ["12,000", "12.000"])
def test_twelve_thousand_is_not_twelve(grouped):
    assert list(map(item_finder({"12"}), [grouped, "12,0", "012.000000"])) == [None, "12", "12"]
    with pytest.raises(InputError, match="reformatted as a number"):
        read_id({"id": grouped}, "id", "here")


def test_attribute_keys_that_differ_by_a_space_keep_their_values():
    [node] = Graph(id=1, nodes=[{"id": 1, "label": "cup", "attributes": {"color": "red", "color ": "blue"}}]).nodes
    assert node.attributes == {"color": ["red", "blue"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("start", ['[\n    {\n        "id": "1"', "# " + "-" * 30 + "\n", "#" * 25])
def test_a_start_that_looks_like_no_language(tmp_path, encoding, start):
    text = start + "café,1,0\n" * 41
    (tmp_path / "in.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "in.txt") == read_text(tmp_path / "in.txt", may_be_cut=True) == text
