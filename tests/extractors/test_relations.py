import pytest
from PIL import Image

from sgcore.protocols import Relation, Segment
from sgeval.extractors.questions import QuestionBatch
from sgeval.extractors.relations.proposals import GeometricRelations
from sgeval.extractors.relations.verification import apply_exclusivity, plan_checks
from sgeval.extractors.settings import FITTED_BARS, Settings
from tests.support.fakes import believing, block

IMAGE = Image.new("RGB", (200, 140))


def segments(*entries):
    """Earlier entries hide later ones."""
    taken, result = block(0, 0, 0, 0), []
    for label, box in entries:
        result.append(Segment(label, block(*box) & ~taken, 1))
        taken = taken | block(*box)
    return result


def best_proposal(found):
    best = max(GeometricRelations(Settings()).propose(IMAGE, found), key=lambda relation: relation.score)
    return found[best.source].label, best.predicate, found[best.target].label


@pytest.mark.parametrize(
    ("subject", "predicate", "target"),
    [
        (("cup", (80, 50, 100, 80)), "on", ("dining table", (20, 70, 180, 130))),
        (("person", (85, 10, 110, 80)), "riding", ("horse", (50, 55, 150, 130))),
        (("cow", (60, 50, 120, 100)), "standing on", ("grass-merged", (0, 80, 200, 140))),
        (("sky-other-merged", (0, 0, 200, 60)), "over", ("sea", (0, 60, 200, 140))),
        (("kite", (90, 20, 110, 40)), "in", ("sky-other-merged", (0, 0, 200, 100))),
        (("person", (80, 40, 110, 130)), "in front of", ("bus", (20, 10, 180, 100))),
        (("person", (60, 20, 100, 130)), "holding", ("umbrella", (100, 40, 130, 70))),
        (("roof", (50, 20, 150, 50)), "on", ("house", (55, 50, 145, 130))),
        (("tree-merged", (80, 50, 120, 135)), "in front of", ("house", (30, 20, 170, 120))),
        (("sky-other-merged", (0, 0, 200, 30)), "over", ("tree-merged", (80, 100, 110, 130))),
        (("car", (70, 95, 130, 130)), "in front of", ("bus", (40, 20, 160, 85))),
    ],
)
def test_geometry_and_labels_give_the_predicate_and_its_direction(subject, predicate, target):
    found = segments(subject, target)
    assert best_proposal(found) == best_proposal(found[::-1]) == (subject[0], predicate, target[0])


def test_distant_things_are_no_pair():
    found = segments(("person", (0, 90, 20, 130)), ("horse", (170, 100, 200, 130)))
    assert GeometricRelations(Settings()).propose(IMAGE, found) == []


def test_pairs_grow_with_the_crowd_not_with_its_square():
    found = segments(*(("sheep", (x, y, x + 18, y + 18)) for x in range(0, 200, 20) for y in range(0, 80, 20)))
    pairs = {frozenset((r.source, r.target)) for r in GeometricRelations(Settings()).propose(IMAGE, found)}
    assert set().union(*pairs) == set(range(len(found)))
    assert len(pairs) <= Settings().pairs_per_segment * len(found)


def verified(candidates, odds, otherwise, labels=("person", "horse")):
    survey = QuestionBatch(IMAGE, segments((labels[0], (20, 10, 60, 90)), (labels[1], (60, 50, 150, 130))))
    [check] = plan_checks(survey, candidates, Settings(yes_weight=1, caption_weight=0, **FITTED_BARS))
    QuestionBatch.conduct([survey], believing(odds, otherwise))
    winner = check.winner(0.5)
    return winner and (winner.source, winner.predicate)


RIVALS = [Relation(0, 1, "riding", 0.4), Relation(0, 1, "feeding", 0.3)]


def test_a_vlm_that_says_yes_to_everything_confirms_nothing():
    assert verified(RIVALS, {}, otherwise=5) is None


def test_the_vlm_can_prefer_a_rival_that_geometry_ranks_lower():
    assert verified(RIVALS, {"person feeding horse": 5}, otherwise=2) == (0, "feeding")


def test_a_no_overrules_geometry():
    assert verified([Relation(0, 1, "riding", 0.9)], {"person riding horse": -2}, otherwise=-4) is None


def test_a_candidate_falls_if_its_reverse_is_better_liked():
    odds = {"person in front of horse": 2, "horse in front of person": 4}
    assert verified([Relation(0, 1, "in front of", 0.9)], odds, otherwise=-3) is None


def test_two_of_one_class_are_told_apart_by_place():
    both_ways = [Relation(0, 1, "looking at", 0.3), Relation(1, 0, "looking at", 0.3)]
    odds = {"right dog looking at left dog": 3}
    assert verified(both_ways, odds, otherwise=0.1, labels=("dog", "dog")) == (1, "looking at")


def test_one_exclusive_claim_survives_for_each_object():
    held, eaten = Relation(0, 9, "holding", 0.7), Relation(1, 9, "eating", 0.8)
    others = [Relation(2, 9, "looking at", 0.6), Relation(3, 9, "looking at", 0.6), Relation(0, 8, "holding", 0.5)]
    assert apply_exclusivity([held, eaten, *others]) == [eaten, *others]
