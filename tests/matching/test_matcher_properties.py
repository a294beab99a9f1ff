from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perf.matcher_accuracy import perturbed_pairs, planted_cases, shortfall
from perf.optimum import most_facts
from perf.planting import SHAPES, muddled, plant, random_scene, uniform_scene
from sgcore.lexicon import default_lexicon
from sgeval.matching.refined import RefinedMatcher
from tests.support.graphs import graph, graphs

match = RefinedMatcher(default_lexicon()).match
randoms = st.integers(0, 1000).map(Random)


def rates(reference, generated):
    scores = match(reference, generated).scores
    return {(kind, name): getattr(scores[kind], name) or 0 for kind in scores for name in ("precision", "recall", "f1")}


def boxed(scene, random):
    nodes = [node.model_copy(update={"box": (x := random.random(), 0, x + 1, 1)}) for node in scene.nodes]
    return scene.model_copy(update={"nodes": nodes})


@given(graphs(8), randoms)
def test_a_shuffled_renamed_copy_scores_one(scene, random):
    assert match(scene, plant(scene, random).generated).scores["overall"].f1 == 1


@given(graphs(8), graphs(8), randoms)
def test_scores_depend_on_neither_order_nor_ids(reference, generated, random):
    assert rates(reference, generated) == rates(*(plant(scene, random).generated for scene in (reference, generated)))


@given(graphs(), graphs(), randoms)
def test_duplicated_nodes_and_edges_never_raise_a_score(reference, generated, random):
    """Rules out that repeats earn credit, or an option changes scores unseen."""
    reference, generated = boxed(reference, random), boxed(generated, random)
    copies = [node.model_copy(update={"id": f"{node.id}'"}) for node in generated.nodes]
    links = [
        edge.model_copy(update={"source": f"{edge.source}'", "target": f"{edge.target}'"}) for edge in generated.edges
    ]
    doubled = generated.model_copy(update={"nodes": generated.nodes + copies, "edges": generated.edges * 2 + links})
    before, after = rates(reference, generated), rates(reference, doubled)
    assert all(after[name] <= before[name] for name in before)


@pytest.mark.slow
@given(graphs(), graphs())
def test_deleting_a_generated_fact_never_raises_recall(reference, generated):
    nodes, edges = generated.nodes, generated.edges
    lesser = [(nodes, edges[:index] + edges[index + 1 :]) for index in range(len(edges))]
    for node in nodes:
        others = [other for other in nodes if other is not node]
        lesser.append((others, [edge for edge in edges if node.id not in (edge.source, edge.target)]))
        lesser.append(([*others, node.model_copy(update={"attributes": {}})], edges))
    whole = match(reference, generated).scores["overall"].recall
    for kept_nodes, kept_edges in lesser:
        part = generated.model_copy(update={"nodes": kept_nodes, "edges": kept_edges})
        assert match(reference, part).scores["overall"].recall <= whole


@pytest.mark.slow
@given(graphs(8), graphs(8), randoms)
def test_the_result_is_the_exact_optimum_with_or_without_boxes(reference, generated, random):
    results = match(reference, generated), match(boxed(reference, random), boxed(generated, random))
    assert {(result.scores["overall"].matched, result.optimal) for result in results} == {
        (most_facts(reference, generated), True)
    }


@pytest.mark.parametrize("seed", range(12))
def test_ambiguous_scenes_reach_the_exact_optimum(seed):
    random = Random(seed)
    reference = random_scene(random, 13, labels=2)
    generated = muddled(plant(reference, random, noise=1).generated, random)
    assert match(reference, generated).scores["overall"].matched == most_facts(reference, generated)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("predicate", ["behind", "beside"])
@pytest.mark.parametrize(("size", "noise"), [(72, 0), (24, 1)])
def test_identical_objects_are_aligned_by_their_shape(shape, predicate, size, noise):
    assert shortfall(plant(uniform_scene(SHAPES[shape](size).edges, predicate), Random(0), noise)) == 0


def test_a_search_that_runs_out_says_so_and_repeats(monkeypatch):
    monkeypatch.setattr("sgeval.matching.search.solver._WORK", 20_000_000)
    random = Random(0)
    case = plant(uniform_scene(SHAPES["regular"](100).edges, "beside"), random, noise=1)
    results = [match(plant(case.reference, random).generated, case.generated) for _ in range(2)]
    assert [result.optimal for result in results] == [False, False]
    assert results[0].scores == results[1].scores


def test_boxes_break_ties_and_nothing_else():
    def cars(**entries):
        scene = graph({name: ("car", color) for name, (color, _) in entries.items()})
        boxes = [(left, 0, left + 10, 10) for _, left in entries.values()]
        return scene.model_copy(
            update={"nodes": [n.model_copy(update={"box": b}) for n, b in zip(scene.nodes, boxes, strict=True)]}
        )

    three = cars(a=("red", 0), b=("red", 50), c=("red", 100))
    assert match(three, cars(x=("red", 95), y=("red", 3))).nodes == {"a": "y", "c": "x"}
    assert match(cars(a=("red", 0), b=("blue", 50)), cars(x=("blue", 0), y=("red", 50))).nodes == {"a": "y", "b": "x"}


@pytest.mark.slow
def test_planted_pairs(shared_data):
    families = planted_cases(shared_data.parent / "cases" / "matching" / "pairs.json")
    assert {name: sum(map(shortfall, cases)) for name, cases in families.items()} == dict.fromkeys(families, 0)


@pytest.mark.slow
def test_perturbed_real_graphs_reach_the_exact_optimum(shared_data):
    for pairs in perturbed_pairs(shared_data, seed=1).values():
        for pair in (next(pairs) for _ in range(25)):
            assert match(*pair).scores["overall"].matched == most_facts(*pair)
