"""`answers.jsonl`, joined to a suite's questions."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from sgcore.bounded import passing_over
from sgcore.errors import InputError
from sgcore.ids import item_finder
from sgcore.json_files import read_entries
from sgcore.responses import ModelAnswer
from sgcore.suite import Suite, SuiteFact
from sgcore.wording import some_of


def read_answers(
    path: Path, suite: Suite, drawn: Mapping[str, str], ask_about: str | None, warnings: list[str]
) -> dict[str, ModelAnswer]:
    # Another shard's answers are checked like ours, and then dropped.
    whole = suite.whole.with_samples(suite.samples)
    find_item = item_finder({graph.id for graph in suite.whole.graphs})
    asked = {fact.fact: fact for fact in whole.facts if fact.question}
    by_text: dict[tuple[str | None, str | None], list[SuiteFact]] = defaultdict(list)
    for known in asked.values():
        by_text[known.item, known.question].append(known)
    answers: dict[str, ModelAnswer] = {}
    strays = []
    for place, entry in read_entries(path, passing_over(warnings)):
        answer = ModelAnswer.parse(entry, place)
        if not (answer.fact or (answer.item and answer.question)):
            raise InputError(f'{place}: names no question. Give it "fact", or both "item" and "question".')
        item = answer.item and (find_item(answer.item) or answer.item)
        # A bundle may put one question twice.
        twins = [] if answer.fact else by_text[item, answer.question]
        fact = twins[0] if twins else asked.get(answer.fact or "")
        shown = drawn if answer.settings.get("ask_about") == "generated" else suite.image_digests
        if fact is None:
            strays.append(place.rpartition(", ")[2])
        elif answer.question not in (None, fact.question) or item not in (None, fact.item):
            raise InputError(
                f"{place}: answers another question than the suite's for fact {fact.fact} "
                f"({fact.question!r}, of item {fact.item!r}). Ask the model again with this suite."
            )
        elif answer.image_sha256 not in (None, shown.get(fact.item, answer.image_sha256)):
            raise InputError(f"{place}: is about another image than item {fact.item!r} now has. Ask the model again.")
        elif answers.setdefault(fact.fact, answer).answer != answer.answer:
            raise InputError(f"{place}: a second, different answer to fact {fact.fact}. Keep one of them.")
        answers |= {twin.fact: answer for twin in twins}
    if strays and not answers:
        raise InputError(f"{path}: none of its answers belongs to a question of this suite. Check the suite's path.")
    if len(models := sorted({answer.model for answer in answers.values() if answer.model})) > 1:
        raise InputError(f"{path}: mixes the answers of {some_of(models)}. Keep one model in each outputs folder.")
    if strays:
        warnings.append(f"answers that belong to no question were ignored: {some_of(strays)} of {path.name}")
    asked = {fact.fact: fact for fact in suite.facts if fact.question}
    if ask_about != "generated" and not any(a.settings.get("ask_about") == "generated" for a in answers.values()):
        # One answer about the reference image serves every drawing of it.
        answers = {name: answers[first] for name in asked if (first := name.partition("~")[0]) in answers} | answers
    answers = {name: answer for name, answer in answers.items() if name in asked}
    if withheld := Counter(answer.withheld for answer in answers.values() if answer.withheld):
        warnings.append("replies with no text: " + ", ".join(f"{count} {why}" for why, count in withheld.items()))
    if unanswered := len(asked) - sum(bool(a.answer or a.error) for a in answers.values()):
        warnings.append(f"{unanswered} of {len(asked)} questions have no answer, and score u = 0")
    if cut := sum(answer.truncated for answer in answers.values()):
        warnings.append(
            f"{cut} of {len(answers)} answers were cut off at the token limit (--max-tokens), "
            "and are judged as they stand"
        )
    return answers
