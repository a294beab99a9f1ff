import pytest

from sgcore.lexicon import default_lexicon
from sgcore.protocols import JudgeRequest, Verdict
from sgeval.metrics.judging.judge import RulesThenModel

LIST_BREAKS = (", ", ". ", "\n", "\n- ", " / ", "; ", " ", " | ", " and ", "? ", "\u3001")


def grade(kind, question, gold, answer, *names):
    request = JudgeRequest(kind, question, tuple(gold.split("|")), answer, *names)
    return RulesThenModel(default_lexicon(), None).judge(request).grade


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        ("red", "RED.", 5),
        ("red", "The car is red in color.", 5),
        ("gray", "Grey", 5),
        ("red", "Crimson.", 4),
        ("dark green", "It is green.", 4),
        ("brown", "Golden brown", 5),
        ("black|white", "White", 5),
        ("black|white", "Black and white", 5),
        ("red", "Blue.", 0),
        ("red", "Multicolored", None),
        ("red", "It is not red.", 0),
        ("red", "It isn't red, it's blue.", 0),
        ("red", "Not blue but red.", 5),
        ("red", "No, it is red.", 5),
        ("red", "Blue rather than red", 0),
        ("red", "Neither red nor blue", 0),
        ("red", "Not blue", 0),
        ("red", "Red and white", 3),
        ("red", "Red or blue", 2),
        ("red", "red, green, blue, yellow", 1),
        ("red", "The car is blue and the bus is red.", None),
        ("red", "The car is red and the bus is blue.", None),
        ("red", "I cannot tell.", 0),
        ("red", "...", 0),
        ("3", "Three.", 5),
        ("3", "There are three windows.", 5),
        ("3", "13", 0),
        ("21", "twenty-one", 5),
        ("0", "There are no windows.", 5),
        ("open", "It is shut.", 0),
        ("open", "Not closed.", 5),
        ("open", "Not open.", 0),
        ("sitting", "Seated", 5),
        ("sitting", "standing up", 0),
        ("on", "The screen on the car is off.", None),
        ("on", "It is on.", 5),
        ("coffee", "Espresso", None),
        ("Main Street", "Elm Street", None),
        ("light blue", "Dark blue", 0),
        ("red", "The bus is red.", 0),
        ("red", "The car on the road is red.", 5),
        ("blue", "A light blue car", 4),
        ("coffee", "The coffee cup is empty.", None),
        ("closed", "It is not possible to tell if it is open.", 0),
        ("No parking", "It says no parking", 5),
        ("blue", "The car is navy blue.", 5),
        ("red", "The old rusty car near the gate is red.", 5),
        ("red", "It is a red sports car.", 5),
        ("red", "The color of the car is red", 5),
        ("green", "The car beside the green gate is red.", 0),
        ("red", "The woman drives a red vintage car.", None),
        ("black", "The car is white with black stripes.", None),
        ("black", "The car carries black luggage.", None),
        ("gray", "The car is on a road that is gray.", None),
        ("red", "Is it red? No.", 0),
        ("red", "Red? No.", 0),
        ("red", "Is it red? Yes.", 5),
        ("red", "Red?", 5),
        ("red", "Is it blue? No, it is red.", 5),
        ("red", "Red? Blue? Green?", 1),
        ("red", "red blue green white black gray pink brown orange", 0),
        ("open", "Open and closed", 2),
        ("yes", "Yes. No.", 2),
        ("2", "1, 2, 3", 1),
    ],
)
def test_attributes(gold, answer, expected):
    assert grade("attribute", "What is the value of the car?", gold, answer, "car") == expected


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        ("couch", "A sofa.", 5),
        ("dog", "Dogs", 5),
        ("person", "It is a woman in a chair.", 5),
        ("cat", "An orange cat.", 5),
        ("cup", "The object on the table is a mug.", 5),
        ("man", "A person", 4),
        ("cat", "A dog.", 0),
        ("dog", "A hot dog.", 0),
        ("bear", "Teddy bear", 0),
        ("dog", "It is not a dog.", 0),
        ("dog", "A cat or a dog", 2),
        ("dog", "cat, dog, horse, cow", 1),
        ("dog", "A dog bowl.", None),
        ("dog", "A cat beside a dog.", None),
        ("cup", "A saucer.", None),
        ("train", "A train station", None),
        ("train", "A train leaving a station", None),
        ("cup", "I don't know.", 0),
        ("bat", "The man in the cap is holding a bat.", None),
        ("cup", "There is a white cup on a saucer.", 5),
        ("cup", "A cup of coffee.", None),
        ("bike", "A dirt bike.", None),
        ("horse", "A pommel horse.", None),
        ("fish", "A fish-shaped plate.", None),
        ("dog", "A dog-themed clock.", None),
        ("woman in blue", "A woman", None),
        ("woman in blue", "A horse", 0),
        ("pizza", "Pizza dough.", None),
        ("cup", "A boy holds a beaker.", None),
    ],
)
def test_objects(gold, answer, expected):
    assert grade("object", "What is the object that is on the table?", gold, answer) == expected


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        ("on", "On.", 5),
        ("on", "On top of it.", 5),
        ("on", "The cat is sitting on the sofa in the picture.", 5),
        ("sitting on", "The cat is on the couch.", 3),
        ("on", "The couch is on the cat.", 0),
        ("on", "The cat is not on the couch.", 0),
        ("on", "The cat is under the couch.", 0),
        ("on", "The cat is on the left of the couch.", 0),
        ("in", "The cat is in front of the couch.", 0),
        ("in front of", "The couch is behind the cat.", 5),
        ("in front of", "The cat is behind the couch.", 0),
        ("beside", "The couch is next to the cat.", 5),
        ("beside", "The cat on a rug is beside the couch.", 5),
        ("on", "The cat on a rug is beside the couch.", 0),
        ("on", "The cat is on the floor.", 0),
        ("on", "The cat is on the furniture.", None),
        ("on", "On or under", 2),
        ("over", "Above and below it", 2),
        ("on", "Sleeping.", None),
        ("in front of", "The cat is standing in front of the couch.", 5),
        ("on", "The cat is standing in front of the couch.", 0),
        ("in", "The cat is sitting in the couch.", 5),
        ("sitting on", "The cat is sitting in the couch.", 4),
        ("beside", "The cat is standing on the left side of the couch.", 5),
        ("lying on", "The cat is lying down on the couch.", 5),
        ("lying on", "Lying on top of the couch.", 5),
        ("over", "Relative to the couch, the cat is above.", 5),
        ("over", "Relative to the couch the cat is below.", 0),
        ("over", "The couch is below.", 5),
        ("on", "The dog is on the couch.", 0),
        ("on", "The cat is in the middle of the couch.", 5),
        ("touching", "The cat is touching a rug and the couch.", 5),
        ("cover", "The cat covers the couch.", 5),
        ("on", "The cat in the hat is sleeping on the couch in the hall.", 5),
        ("on", "The couch has a cat on it.", None),
        ("on", "The couch has a cat on its arm.", None),
        ("biting", "It is gnawing on it.", None),
        ("on", "The cat wants to climb on the couch.", None),
        ("on", "The cat without a tail is on the couch.", None),
        ("left of", "It is behind the couch and to its left.", None),
        ("on", "On and looking at it", 3),
        ("on", "on, under, behind, beside", 1),
        ("on", "under on behind", 1),
    ],
)
def test_relations(gold, answer, expected):
    assert grade("relation", "Where is the cat, relative to the couch?", gold, answer, "cat", "couch") == expected


def test_a_listed_compound_may_still_be_the_object_asked_about():
    question, answer = "Where is the computer, relative to the desk?", "The laptop computer is under the desk."
    assert grade("relation", question, "under", answer, "computer", "desk") is None
    assert grade("relation", question, "on", answer, "computer", "desk") == 0


def test_the_model_sees_only_what_the_rules_leave():
    class Model:
        def judge(self, request):
            return Verdict(4, "model", request.answer)

    def judged(model, answer):
        return RulesThenModel(default_lexicon(), model).judge(JudgeRequest("object", "What is it?", ("cup",), answer))

    assert judged(Model(), "A mug").judge == "rules"
    assert judged(Model(), "A beaker") == Verdict(4, "model", "A beaker")
    assert judged(None, "A beaker").grade is None


@pytest.mark.parametrize(
    ("question", "gold", "answer", "expected"),
    [
        ("What kind of sign is this?", "stop sign", "Stop", 5),
        ("What kind of sign is this?", "stop sign", "A sign", None),
        ("What is this?", "stop sign", "Stop", None),
        ("Why are her arms out?", "to balance", "Balance", 5),
        ("What is different?", "engine on", "Engine", None),
        ("Which corner?", "upper left corner", "Upper corner", None),
        ("Whose name is on it?", "John Quincy Adams", "John Adams", 4),
        ("What does it say?", "do not enter", "Do enter", None),
        ("Where is it?", "on the box", "In the box", None),
        ("Where is it?", "under the box", "The box", None),
        ("What is the cat doing to the dog?", "chasing the dog", "Dog chasing", None),
        ("Is it the left or right one?", "left door", "Door", None),
        ("What is beside the red bus?", "red car", "Car", None),
        ("What is beside the 2 cats?", "2 dogs", "Dogs", None),
        ("What does he wear?", "red shirt", "A shirt", 4),
        ("What does he wear?", "red shirt", "A crimson shirt", 4),
        ("What does he wear?", "red shirt", "A blue shirt", 0),
        ("What color is the no parking sign?", "red", "The no parking sign is red.", 5),
        ("What color is the no parking sign?", "red", "The no parking sign is not red.", 0),
        ("What color is the no parking sign?", "red", "I do not think the no parking sign is red.", None),
        ("Is the car not red?", "red", "It is not red.", 0),
    ],
)
def test_what_the_question_already_says(question, gold, answer, expected):
    assert grade("attribute", question, gold, answer) == expected


@pytest.mark.parametrize(
    ("kind", "gold", "answer", "expected"),
    [
        ("attribute", "left", "Left or right", 2),
        ("attribute", "tennis", "It is golf, or maybe tennis.", 2),
        ("attribute", "playing tennis", "Playing golf or playing tennis", 2),
        ("attribute", "to balance", "Balance or fun", 2),
        ("attribute", "tennis", "It could be golf, tennis, or squash.", 1),
        ("attribute", "in the kitchen", "kitchen, bathroom, bedroom", 1),
        ("attribute", "tennis|golf", "Tennis or golf", 5),
        ("attribute", "red", "Red or crimson", 5),
        ("attribute", "red", "It is red, shiny and new.", 5),
        ("attribute", "red", "Blue or striped", 0),
        ("attribute", "3", "Three or so", 5),
        ("attribute", "coffee", "Coffee, hot and black", 3),
        ("attribute", "trick or treat", "It says trick or treat", 5),
        ("object", "dog", "A dog or a wolf", 2),
        ("object", "dog", "A dog or puppy", 5),
        ("object", "dog", "A black or brown dog", 5),
        *(("object", "vase", between.join(("Ladle", "Vase", "Trowel", "Whisk")), 1) for between in LIST_BREAKS),
        ("object", "vase", "1. ladle 2. vase 3. trowel", 1),
        ("object", "vase", "It is a ladle. It is a vase. It is a trowel.", 1),
        ("object", "vase", "ladle, trowel, whisk", 0),
        ("object", "vase", "Ladle. Vase.", 2),
        ("object", "vase", "Vase. It is used for holding cut flowers.", 5),
        ("object", "vase", "A tall antique porcelain vase", 5),
        ("relation", "milking", "brushing; milking; shoeing", 1),
        ("relation", "milking", "brushing or milking", 2),
        ("relation", "left of", "It is behind the fence and left of it, a few steps away", 3),
        ("attribute", "1912", "1066 1492 1776 1912", 1),
        ("attribute", "1912", "15 April 1912", 5),
        ("attribute", "Austin", "Austin, Texas, USA", 5),
    ],
)
def test_hedges_and_lists_of_unlisted_words_bind_the_model_too(kind, gold, answer, expected):
    class Lenient:
        def judge(self, request):
            return Verdict(5, "model", "")

    request = JudgeRequest(kind, "What is it?", tuple(gold.split("|")), answer)
    assert RulesThenModel(default_lexicon(), Lenient()).judge(request).grade == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Answer: red", 5),
        ("**Final answer:** Red", 5),
        ('{"answer": "blue"}', 0),
        ("Red. No.", None),
        ("Is it red", None),
    ],
)
def test_a_label_is_passed_over_and_what_is_no_claim_is_left_to_the_model(answer, expected):
    request = JudgeRequest("attribute", "What color is the cup?", ("red",), answer, "cup")
    assert RulesThenModel(default_lexicon(), None).judge(request).grade == expected
