"""A language model's wording of prompts and questions, kept only where it says just what ours did."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sgcore.english import PREPOSITIONS, is_plural, read_predicate
from sgcore.graph import Graph
from sgcore.lexicon import Lexicon
from sgcore.lexicon.concepts import Link
from sgcore.lexicon.words import Phrase, words
from sgcore.packed import Packed
from sgcore.suite import Suite, SuiteFact
from sgeval.benchmarks.scenegraph.things import things_of

_ASK_PROMPT = (
    "Reword this description of an image as a fluent caption. Keep every object, quality and relation, and add none. "
    "Reply with the caption alone.\n\n{}"
)
_ASK_QUESTION = (
    "Reword this question about an image so that it sounds natural. Keep its meaning and any options that it names, "
    "and do not answer it. Reply with the question alone.\n\n{}"
)
# These state no fact.
_IDLE = frozenset(
    words(
        "is are be being there also and that which while it its them they their this image picture photo scene "
        "show shows shown see seen can you do does visible located positioned placed situated kind type sort of "
        "tell me please both"
    )
)
_RESTS = frozenset(words("sit sitting rest resting stand standing lie lying"))
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|, (?:and|while) (?=(?:an?|the) [^,.]{1,60} (?:is|are|has|have) )")


@dataclass
class _Reading:
    """A text's things, what it says of each, and its relations with the things that may be their subject."""

    things: set[Phrase] = field(default_factory=set)
    qualities: set[tuple[Phrase, Phrase | None]] = field(default_factory=set)
    relations: list[tuple[Link, frozenset[Phrase], Phrase | None]] = field(default_factory=list)


def says_the_same(ours: str, theirs: str, graph: Graph, lexicon: Lexicon) -> bool:
    """Strict: a faithful text that moves far from ours is dropped too, which costs only its polish."""
    first, second = (_read(text, graph, lexicon) for text in (ours, theirs))
    is_same = (first.things, first.qualities) == (second.things, second.qualities)
    # Things are told apart by name alone, so what is said of two namesakes could be swapped unseen.
    uses = Counter(lexicon.labels.concept(node.label) for node in graph.nodes)
    if any(uses[thing] > 1 for thing in first.things):
        return words(ours) == words(theirs)
    # Words are compared in the singular.
    plurals = [{words(word) for word in re.findall(r"\w+", text) if is_plural(word)} for text in (ours, theirs)]
    is_same &= {
        p for p in plurals[0] ^ plurals[1] if any(lexicon.labels.concept(p[0])[-1:] == t[-1:] for t in first.things)
    } == set()
    return is_same and _covers(first, second) and _covers(second, first)


def _covers(text: _Reading, other: _Reading) -> bool:
    def is_said(link: Link, subjects: frozenset[Phrase], target: Phrase | None) -> bool:
        return any(
            (found == link and end == target and (not subjects or not subjects.isdisjoint(starts)))
            or (
                found[0] == link[0]
                and (found[1] != link[1] or link[0] == ("beside",))
                and end in subjects
                and target in starts
            )
            for found, starts, end in text.relations
        )

    return all(is_said(*relation) for relation in other.relations)


def _read(text: str, graph: Graph, lexicon: Lexicon) -> _Reading:
    reading, names = _Reading(), {lexicon.labels.concept(node.label) for node in graph.nodes}
    topic: Phrase | None = None
    for sentence in _SENTENCE_END.split(text):
        said = words(sentence) if any(map(str.isalnum, sentence)) else ()
        nouns = {m.start: m for m in lexicon.labels.mentions(said, names) if m.concept in names}
        waiting, previous, place = list[Phrase](), None, 0
        subject = topic if said[:1] in (("it",), ("they",)) else None
        link: tuple[Link, frozenset[Phrase]] | None = None
        is_open = False
        while place < len(said):
            if noun := nouns.get(place):
                reading.things.add(noun.concept)
                reading.qualities |= {(quality, noun.concept) for quality in waiting}
                if link:
                    reading.relations.append((*link, noun.concept))
                waiting, previous, place, is_open = [], noun.concept, noun.end, False
                subject = subject or noun.concept
                continue
            end = min([len(said), *(start for start in nouns if start > place)])
            is_still = bool(subject) and not things_of(lexicon).is_being(subject or ())
            if found := _predicate(said[place:end], is_still, lexicon):
                reading.qualities |= {(quality, subject) for quality in waiting}
                if link and is_open:
                    reading.relations.append((*link, None))
                link = lexicon.predicates.oriented(found[0]), frozenset(filter(None, (subject, previous)))
                waiting, place, is_open = [], place + found[1], True
            else:
                waiting += [] if said[place] in _IDLE else [lexicon.values.concept(said[place])]
                place += 1
        reading.qualities |= {(quality, subject) for quality in waiting}
        if link and is_open:
            reading.relations.append((*link, None))
        topic = subject or topic
    return reading


def _predicate(said: Phrase, is_still: bool, lexicon: Lexicon) -> tuple[Phrase, int] | None:
    """The predicate that these words start with, and its length. A cup that "sits on" a table is just on it."""
    known = lexicon.predicates
    if is_still and said[0] in _RESTS and said[1:] and (found := _predicate(said[1:], False, lexicon)):
        return found[0], found[1] + 1
    for length in range(min(5, len(said)), 0, -1):
        text = " ".join(said[:length])
        if said[0] not in _IDLE and known.is_listed(concept := known.concept(text)):
            return concept, length
    is_verb = (
        said[0] not in _IDLE
        and said[1:2]
        and said[1] in PREPOSITIONS - {"of"}
        and read_predicate(said[0]).text.endswith("ing")
    )
    return (known.concept(" ".join(said[:2])), 2) if is_verb and not lexicon.values.is_listed(said[:1]) else None


@dataclass(frozen=True)
class Rewritten:
    suite: Suite
    counts: Counter[str]


def rewrite_suite(
    suite: Suite, lexicon: Lexicon, ask: Callable[[Sequence[str]], Mapping[str, str]], model: str
) -> Rewritten:
    """`ask` gives the model's answer to each request. A user's own prompts, and lettered options, stay as they are."""
    graphs, counts = {graph.id: graph for graph in suite.graphs}, Counter[str]()
    requests = [_ASK_PROMPT.format(prompt.prompt) for prompt in suite.prompts if not graphs[prompt.item].prompt]
    replies = ask(requests + [_ASK_QUESTION.format(_stem(fact)) for fact in suite.facts if fact.question])

    def best(what: str, ours: str, request: str, item: str) -> str:
        theirs = " ".join(replies[request.format(ours)].split()).strip('"')
        is_fit = theirs.endswith("?") == ours.endswith("?") and theirs.count("?") == ours.count("?")
        is_kept = is_fit and says_the_same(_plain(ours), _plain(theirs), graphs[item], lexicon)
        counts[f"{what}s_{'unchanged' if theirs == ours else 'rewritten' if is_kept else 'dropped'}"] += 1
        return theirs if is_kept else ours

    def reworded(fact: SuiteFact) -> SuiteFact:
        stem = _stem(fact)
        question = best("question", stem, _ASK_QUESTION, fact.item) + (fact.question or "").removeprefix(stem)
        return fact.model_copy(update={"question": question})

    prompts = [
        p if graphs[p.item].prompt else p.model_copy(update={"prompt": best("prompt", p.prompt, _ASK_PROMPT, p.item)})
        for p in suite.prompts
    ]
    facts = Packed(reworded(fact) if fact.question else fact for fact in suite.facts)
    return Rewritten(replace(suite, prompts=prompts, facts=facts, rewritten_by=model), counts)


def _stem(fact: SuiteFact) -> str:
    return (fact.question or "").partition("\n")[0]


def _plain(text: str) -> str:
    return re.sub(r"(?i)\bin th(?:e|is) (?:image|picture|photo|scene)\b", "", text)
