"""Each reader of a user's file, with a small folder that it reads and the file in it that tests may change."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sgcore.graph import Graph
from sgcore.graph_files import read_graphs
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.extensions import extended
from sgcore.suite import read_suite
from sgeval.audit.judge_cases import read_labelled
from sgeval.benchmarks.realunify.data import read_folder
from sgeval.benchmarks.scenegraph.build import build_suite
from sgeval.benchmarks.scenegraph.outputs import read_answers
from sgeval.benchmarks.table.benchmark import ScoreTable
from sgeval.benchmarks.table.facts import read_cells
from sgeval.benchmarks.unig2u.correlations import read_profiles
from sgeval.benchmarks.unig2u.data import read_extras
from sgeval.benchmarks.unig2u.logs import find_logs
from sgeval.benchmarks.unig2u.ratings import find_rating_files, read_rating_files
from sgeval.benchmarks.unig2u.results import read_task
from sgeval.benchmarks.unison.data import digest_data, read_data
from sgeval.benchmarks.unison.results import read_results
from sgeval.benchmarks.xtc.bundle import read_bundle
from sgeval.benchmarks.xtc.directory import RunDirectory
from sgeval.benchmarks.xtc.questions import read_questions
from sgeval.benchmarks.xtc.results import join, read_rows
from sgeval.models.settings import read_settings
from tests.sgcore.test_formats import CLASSES, HAT, MAN, PSG_IMAGE, XTC
from tests.support.runs import CASES

CUP = {"id": "1", "label": "cup", "box": [1, 2, 3, 4], "score": 0.5, "attributes": {"primary_color": ["red"]}}
MASK = {"size": [2, 2], "counts": "13"}
SCENE = {
    "id": "7",
    "nodes": [CUP, {"id": "2", "label": "café table", "mask": MASK}],
    "edges": [{"source": "1", "target": "2", "relation": "on"}],
}


@dataclass(frozen=True)
class Reader:
    """`read` takes the folder, and gives what was read in a form that can be compared."""

    file: str
    read: Callable[[Path], object]
    case: str | None = None
    texts: dict[str, str] = field(default_factory=dict)

    def lay_out(self, folder):
        if self.case:
            shutil.copytree(CASES / self.case, folder)
        folder.mkdir(exist_ok=True)
        for name, text in self.texts.items():
            (folder / name).write_text(text, "utf-8")
        return folder / self.file


def _lines(*entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def _only(folder):
    [file] = folder.glob("in.*")
    return file


def _alone(suffix, text, read):
    return Reader(f"in.{suffix}", lambda folder: read(_only(folder)), texts={f"in.{suffix}": text})


def _graphs(folder):
    return [
        (graph, [node.mask.to_mask().tolist() for node in graph.nodes if node.mask]) for graph in read_graphs(folder)
    ]


def _graph_folder(document, **beside):
    texts = {f"{name}.json": _lines(content) for name, content in {"in": document, **beside}.items()}
    return Reader("in.json", _graphs, texts=texts)


@cache
def _suite():
    return build_suite([Graph(**SCENE)], default_lexicon())


def _suite_folder(file):
    parts = {"graphs.jsonl": _suite().graphs, "prompts.jsonl": _suite().prompts, "questions.jsonl": _suite().facts}
    texts = {
        name: _lines(*(record.model_dump(mode="json", exclude_none=True) for record in records))
        for name, records in (parts | {"suite.json": [_suite().record]}).items()
    }
    return Reader(file, lambda folder: read_suite(folder).digest, texts=texts)


def _answers(path):
    return {fact: given.answer for fact, given in read_answers(path, _suite(), {}, None, []).items()}


def _table(path):
    return ScoreTable(read_cells(path), "m", None, "", default_lexicon()).score("m").table.to_json()


def _xtc_scores(folder):
    path = RunDirectory(folder, "xtc").understanding_scores("showo")
    return join(read_rows(path), read_questions(folder / "vqa_questions/generated_questions.json"), path).score_rows


def _unison_calls(folder):
    return {task: (results.whole, len(results.broken)) for task, results in read_results(folder).items()}


def _unig2u_samples(folder):
    return [(log.stated_score, log.rows_run, read_task(log).samples) for log in find_logs(folder, "base")[0]]


def _realunify_items(folder):
    return [file.items for file in read_folder(folder).values()]


def _ratings(path):
    return read_rating_files(find_rating_files(path.parent, required=True), lambda key: True).scores


_ASKED = [{"item": 7, "question": fact.question, "answer": "café"} for fact in _suite().facts if fact.question]
_WEARS = {"predicate": "wears", "subject_id": 1, "object_id": 2}
_GQA = {"1": {"name": "cup", "attributes": ["red"], "relations": [{"name": "on", "object": "2"}]}, "2": {"name": "mat"}}
_THING = {"category": 0, "bbox": [1, 2, 3, 4]}
_PANOPTIC = {
    "images": [{"id": 7, "file_name": "7.jpg"}],
    "annotations": [{"image_id": 7, "segments_info": [{"id": 5, "category_id": 1, "bbox": [1, 2, 3, 4]}]}],
    "categories": [{"id": 1, "name": "cup"}],
}
_CHARTS = "unig2u/logs/base/chartqa100"
_STAMPED = "toylab__Base-VL-2B/20260412_100100"

READERS = {
    "graphs": _alone("jsonl", _lines(SCENE, SCENE | {"id": "8"}), _graphs),
    "xtc": _graph_folder(XTC),
    "openpsg": _graph_folder({"data": [PSG_IMAGE], **CLASSES}),
    "vg": _graph_folder([{"image_id": 7, "objects": [MAN, HAT], "relationships": [_WEARS]}]),
    "gqa": _graph_folder({"7": {"objects": _GQA}}),
    "vrd": _graph_folder(
        {"7.jpg": [{"predicate": 0, "subject": _THING, "object": _THING}]}, objects=["cup"], predicates=["on"]
    ),
    "coco-panoptic": _graph_folder(_PANOPTIC),
    "node-link": _graph_folder({"directed": True, "nodes": SCENE["nodes"], "links": SCENE["edges"]}),
    "factual": _alone(
        "csv", 'region_id,scene_graph\n7,"( cup , is , red ) , ( cup , in , café )"\n8,( cat )\n', _graphs
    ),
    "suite": _suite_folder("suite.json"),
    "questions": _suite_folder("questions.jsonl"),
    "prompts": _suite_folder("prompts.jsonl"),
    "answers": _alone("jsonl", _lines(*_ASKED), _answers),
    "settings": _alone(
        "toml",
        'preset = "cpu"\nvlm = "café"\nfair_psg_python = "python -s"\nthing_threshold = 0.5\n',
        lambda path: read_settings(path, {}),
    ),
    "vocabulary": _alone("txt", "café table\nplate\n", lambda path: read_settings(None, {"vocabulary": path})),
    "lexicon": _alone(
        "toml",
        '[labels]\nsynonyms = [["café", "bistro"]]\n[predicates.inverses]\nabove = "beneath"\n',
        lambda path: extended(packaged_table("sgcore", "lexicon"), path),
    ),
    "table": _alone("csv", "item,kind,statement,g,u\n101,object,A café.,1,0.5\n102,object,A cup.,0.25,1\n", _table),
    "verdicts": _alone(
        "csv",
        "question,gold,answer,verdict\nWhere is it?,café|bar,A café,yes\nWhat colour?,red,blue,no\n",
        lambda path: [(case.request, case.right) for case in read_labelled(path)],
    ),
    "profiles": _alone("csv", "run,base,chartqa100\ncafé,,50.5\nb,café,60.25\n", read_profiles),
    "xtc questions": Reader("vqa_questions/generated_questions.json", lambda f: read_bundle(f).digest, "xtc"),
    "xtc prompts": Reader("6_prompt_generation/prompts.json", lambda f: read_bundle(f).digest, "xtc"),
    "xtc scores": Reader("vqa_outputs/showo/scored_showo.jsonl", _xtc_scores, "xtc"),
    "realunify UEG": Reader("UEG_direct.json", _realunify_items, "realunify/results/judge_failures"),
    "realunify GEU": Reader("GEU_direct.json", _realunify_items, "realunify/results/partial"),
    "unison results": Reader("UGG/UGG_bagel_results.csv", _unison_calls, "unison/Inference_Pipeline/result/bagel"),
    "unison edits": Reader("Und_Guided_Gen/UGG.csv", lambda f: digest_data(read_data(f, [])), "unison/data"),
    "unison prompts": Reader(
        "Internal_Consistency/prompts.txt", lambda f: digest_data(read_data(f, [])), "unison/data"
    ),
    "unig2u samples": Reader(f"{_STAMPED}_samples_chartqa100.jsonl", _unig2u_samples, _CHARTS),
    "unig2u results": Reader(f"{_STAMPED}_results.json", _unig2u_samples, _CHARTS),
    "unig2u data": _alone("json", (CASES / "unig2u/gold.json").read_text("utf-8"), read_extras),
    "unig2u ratings": _alone("csv", (CASES / "unig2u/ra_al.csv").read_text("utf-8"), _ratings),
}
