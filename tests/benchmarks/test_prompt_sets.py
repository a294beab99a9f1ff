"""`sgeval build` on prompts, and on the field's sets of them. All rows are invented."""

import json
from pathlib import Path

import pytest

from sgcore.suite import read_suite
from tests.extractors.test_text import facts_in
from tests.support.graphs import graph, write_lines
from tests.support.mock_server import prompt_of, serving


def built(sgeval, name, text, *flags, status=0):
    Path(name).write_bytes(text.encode())
    result = sgeval("build", name, "-o", "suite", *flags, status=status)
    return read_suite(Path("suite")), result.stderr


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("p.txt", "A  red cup!\r\n\r\nA  red cup!\r\n", ["0", "1"]),
        ("p.jsonl", '{"prompt": "A  red cup!"}\n{"prompt": "A  red cup!", "id": 7}', ["0", "7"]),
        ("p.csv", "ID;Prompt\nx;A  red cup!\ny;A  red cup!\nx;A  red cup!\n", ["x", "y"]),
    ],
)
def test_prompts_stay_word_for_word(sgeval, name, text, ids):
    suite, _ = built(sgeval, name, text)
    assert [(prompt.item, prompt.prompt) for prompt in suite.prompts] == [(item, "A  red cup!") for item in ids]
    assert ({facts_in(scene) for scene in suite.graphs}, len({fact.fact for fact in suite.facts})) == ({"red cup"}, 4)


def test_one_id_for_two_prompts_is_refused(sgeval):
    Path("p.csv").write_text("id,prompt\n1,a cup\n1,a cat\n")
    assert "line 3: id '1' was already used" in sgeval("build", "p.csv", "-o", "suite", status=2).stderr


def test_a_prompt_with_no_fact_is_reported_and_keeps_its_number(sgeval):
    suite, warnings = built(sgeval, "p.txt", "best quality, 8k\nno dogs\n")
    assert "1 prompt with no fact" in warnings
    assert [(fact.item, fact.statement, fact.question) for fact in suite.facts] == [
        ("1", "There are no dogs.", "How many dogs are there?")
    ]


def test_corrected_graphs_keep_their_prompts(sgeval):
    built(sgeval, "p.txt", "a shiny cup\n")
    graphs = Path("suite/graphs.jsonl")
    graphs.write_text(graphs.read_text().replace('"label":"cup"', '"label":"mug"'))
    sgeval("build", graphs, "-o", "corrected")
    suite = read_suite(Path("corrected"))
    assert (suite.prompts[0].prompt, suite.facts[0].gold) == ("a shiny cup", ["mug"])


def test_only_a_stated_number_is_a_count(sgeval):
    scenes = [graph({"a": "cup", "b": "cup"}, graph_id="photo"), graph({"s": ("goats", {"attribute": "3"})})]
    sgeval("build", write_lines(Path("g.jsonl"), scenes), "-o", "suite")
    suite = read_suite(Path("suite"))
    assert [(f.item, f.key, f.gold) for f in suite.facts if f.kind != "object"] == [("scene", "goat", ["3"])]
    assert suite.prompts[1].prompt == "Three goats."


GENEVAL = [
    {
        "tag": "counting",
        "include": [{"class": "cup", "count": 2}],
        "exclude": [{"class": "cup", "count": 3}],
        "prompt": "x",
    },
    {
        "tag": "position",
        "include": [
            {"class": "bed", "count": 1},
            {"class": "kite", "count": 1, "color": "red", "position": ["above", 0]},
        ],
        "prompt": "y",
    },
]
GENEVAL2 = {
    "prompt": "z",
    "vqa_list": [
        ["How many mice are in the image?", "two"],
        ["Are the mice spotted?", "Yes"],
        ["Are there any mice in the image?", "Yes"],
        ["Are the mice playing with the cat?", "Yes"],
        ["How many cats are in the image?", "one"],
        ["Why?", "Yes"],
    ],
}
TUPLES = (
    *("entity - whole (boy_1)", "entity - part (boy_1's hat)", "other - count (kites, ==2)", "global - - (sketch)"),
    *("relation - spatial (kites, boy_1, above)", "relation - action (boy_1, wave)", "attribute - color (kites, red)"),
)
DSG = "item_id,text,tuple\n" + "".join(f'draw_4,"w, v","{text}"\n' for text in TUPLES)
TIFA = [
    {"id": "coco_1", "caption": "A red bus.", "element": e, "element_type": t}
    for e, t in (("red", "color"), ("driver", "animal/human"), ("city", "location"))
]


@pytest.mark.parametrize(
    ("name", "text", "benchmark", "expected"),
    [
        (
            "a.jsonl",
            "\n".join(map(json.dumps, GENEVAL)),
            "geneval",
            [("0", "counting", "cup; cup; #cup 2", None), ("1", "position", "bed; red kite; kite above bed", None)],
        ),
        (
            "a.jsonl",
            json.dumps(GENEVAL2),
            "geneval2",
            [("0", None, "spotted mouse; spotted mouse; cat; mouse playing with cat; #mouse 2; #cat 1", ["Why?"])],
        ),
        (
            "a.csv",
            DSG,
            "dsg",
            [
                (
                    "draw_4",
                    "draw",
                    "waving boy; hat; red kite; red kite; boy has hat; kite above boy; #kite 2",
                    [TUPLES[3]],
                )
            ],
        ),
        ("a.json", json.dumps(TIFA), "tifa", [("coco_1", "coco", "red bus; driver", ["city"])]),
        ("shape_val.txt", "a round bag\r\n", "t2i-compbench", [("0", "shape", "round bag", None)]),
    ],
)
def test_a_set_is_told_by_its_content_and_gives_its_own_facts(sgeval, name, text, benchmark, expected):
    suite, warnings = built(sgeval, name, text)
    assert [(scene.id, scene.category, facts_in(scene), scene.unused) for scene in suite.graphs] == expected
    assert (suite.benchmark, "became no fact" in warnings) == (benchmark, any(row[3] for row in expected))


def test_a_language_model_parses_once_and_the_grammar_never_stands_in(sgeval):
    def respond(body):
        return '{"objects": [{"name": "cup"}]}' if prompt_of(body).endswith('cup"') else "Sure!"

    with serving(respond) as server:
        for _ in range(2):
            suite, warnings = built(sgeval, "p.txt", "a cup\na cat\n", "--parser", server.model, status=3)
    assert (suite.items, suite.parsed_by, len(server.requests)) == (["0"], "served/mock", 2)
    assert "failed: 1: the parser failed" in warnings
