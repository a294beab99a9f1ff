import json

import pytest

from sgcore.io.text_files import packaged_table
from sgcore.lexicon import default_lexicon
from sgcore.lexicon.vocabulary import CLASSES, PREDICATES, STUFF, SUPERCATEGORIES, THINGS, attribute_keys
from sgcore.lexicon.words import words
from sgeval.extractors.attributes import questions_for
from sgeval.extractors.relations.proposals import MaskLayout, plausible

LEXICON = default_lexicon()


def test_every_class_has_one_supercategory():
    assert (len(THINGS), len(STUFF), len(set(PREDICATES))) == (80, 53, 56)
    assert sorted(label for labels in SUPERCATEGORIES.values() for label in labels) == sorted(CLASSES)


def test_order_is_that_of_psg(shared_data):
    published = json.loads((shared_data / "psg-vocabulary" / "classes.json").read_text())
    assert list(CLASSES) == published["thing_classes"] + published["stuff_classes"]
    assert list(PREDICATES) == published["predicate_classes"]


def test_every_key_can_be_extracted_and_phrased():
    keys = {key for label in CLASSES for key in attribute_keys(label)}
    assert keys == {question.key for label in CLASSES for question in questions_for(label)}
    assert keys <= set(packaged_table("sgeval.benchmarks", "phrasing")["keys"])


def test_every_predicate_can_be_proposed_by_a_cue_that_exists():
    rules = {rule for subject in CLASSES for target in CLASSES for rule in plausible(subject, target)}
    assert {predicate for predicate, _, _ in rules} == set(PREDICATES)
    assert all(hasattr(MaskLayout, cue) for _, cue, _ in rules)


def test_the_stuff_table_names_real_classes():
    table = packaged_table("sgeval.extractors", "stuff")
    assert {label for labels in table["groups"].values() for label in labels} <= set(STUFF) == set(table["names"])


def test_only_the_two_tables_share_a_meaning():
    assert len({LEXICON.labels.concept(label) for label in CLASSES}) == len(CLASSES) - 1
    assert len({LEXICON.predicates.concept(predicate) for predicate in PREDICATES}) == len(PREDICATES)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The Dogs.", "a dog"),
        ("buses", "bus"),
        ("knives", "knife"),
        ("benches", "bench"),
        ("horses", "horse"),
        ("vases", "vase"),
        ("ties", "tie"),
        ("giraffes", "giraffe"),
        ("frisbees", "frisbee"),
        ("people", "person"),
        ("Twenty-one", "21"),
        ("1,000", "1000"),
        ("GREY", "gray"),
        ("café", "cafe"),
        ("dining_table", "dining  table"),
    ],
)
def test_spellings_of_one_thing(first, second):
    assert words(first) == words(second)


@pytest.mark.parametrize(
    ("first", "second"), [("glasses", "glass"), ("2.5", "25"), ("A", "the"), ("猫", "犬"), ("+", "-")]
)
def test_spellings_of_two_things(first, second):
    assert words(first) != words(second)


@pytest.mark.parametrize(
    ("sort", "gold", "given", "grade"),
    [
        ("labels", "couch", "sofa", 5),
        ("labels", "table-merged", "dining table", 5),
        ("labels", "person", "girl", 5),
        ("labels", "man", "person", 4),
        ("labels", "car", "sports car", 5),
        ("labels", "man", "woman", 0),
        ("labels", "cat", "dog", 0),
        ("labels", "dog", "hot dog", 0),
        ("labels", "bear", "teddy bear", 0),
        ("labels", "light", "traffic light", 0),
        ("labels", "person", "tennis player", 5),
        ("labels", "person", "dvd player", 0),
        ("labels", "car", "toy car", 0),
        ("labels", "plant", "potted plant", 5),
        ("labels", "animal", "puppy", 5),
        ("labels", "dog", "animal", 0),
        ("labels", "base", "bases", 5),
        ("values", "full", "half full", 0),
        ("predicates", "sit on", "sit on top of", 5),
        ("predicates", "stand next to", "standing beside", 5),
        ("predicates", "beside", "parked by", 5),
        ("predicates", "beside", "hit by", 0),
        ("predicates", "beside", "partially covered by", 0),
        ("predicates", "off", "of", 0),
        ("predicates", "on", "hang on", 5),
        ("values", "red", "crimson", 4),
        ("values", "dark green", "green", 4),
        ("values", "navy", "sky blue", 3),
        ("values", "red", "blue", 0),
        ("values", "red", "not red", 0),
        ("predicates", "on", "standing on", 5),
        ("predicates", "standing on", "on", 3),
        ("predicates", "riding", "eating", 0),
        ("predicates", "in front of", "behind", 0),
        ("predicates", "over", "under", 0),
        ("predicates", "left of", "right of", 0),
        ("predicates", "on", "not on", 0),
        ("predicates", "over", "on", 5),
        ("predicates", "on", "over", 0),
        ("predicates", "left of", "beside", 0),
        ("predicates", "sitting on", "standing on", 0),
        ("predicates", "sitting on", "sit on", 5),
        ("predicates", "riding", "ride", 5),
        ("predicates", "feeding", "feed", 5),
        ("predicates", "carrying", "carry", 5),
        ("predicates", "parked on", "park on", 5),
        ("predicates", "covering", "covers", 5),
        ("predicates", "beside", "stand next to", 5),
        ("predicates", "beside", "covered by", 0),
        ("predicates", "hovering over", "on", 3),
    ],
)
def test_grades(sort, gold, given, grade):
    concepts = getattr(LEXICON, sort)
    assert concepts.grade(concepts.concept(gold), concepts.concept(given)) == grade
