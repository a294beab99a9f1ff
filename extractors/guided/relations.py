"""Relations between found objects. The boxes decide position and direction, and the VLM decides actions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from scipy.special import softmax

from sgcore.graph import UNREADABLE, Check, Edge
from sgcore.io.text_files import packaged_table
from sgcore.lexicon import Lexicon
from sgcore.lexicon.words import Phrase, words
from sgcore.protocols import Choice
from sgeval.extractors.guided.asking import Asker, CropQuestion
from sgeval.extractors.guided.layouts import LAYOUTS, BoxLayout, PlacedBox, beside, larger, union
from sgeval.extractors.guided.objects import Found
from sgeval.extractors.guided.plan import Names, Plan, relation_identity, without_negation

_TABLE = packaged_table("sgeval.extractors", "guided")["relations"]
_AGENTS, _OTHERS = ("a person", "an animal"), ("a place", "a plant", "an object", "food")
# Beyond the number wanted, how many pairs the VLM is asked about.
_SPARE_PAIRS = 2
# Each wording's layout, and whether that is told from the other end.
_POSITIONS = {
    words(phrase): (LAYOUTS[name], table != "positions")
    for table in ("positions", "reversed_positions")
    for name, phrases in _TABLE[table].items()
    for phrase in phrases
}

Settled = tuple[Edge | None, Check]


@dataclass(frozen=True)
class Rule:
    """What a predicate asks for, in its active wording. The action is the first of `options`; a position has none.

    `is_flipped` says that the layout runs from the target to the subject, as in "hiding under".
    """

    layout: BoxLayout
    backwards: bool
    is_symmetric: bool = False
    options: tuple[str, ...] = ()
    is_posture: bool = False
    by_size: bool = False
    is_flipped: bool = False


def read_rule(predicate: str, lexicon: Lexicon, target_is_worn: bool = False) -> Rule:
    """A denied predicate has the rule of the affirmed one."""
    predicates, predicate = lexicon.predicates, without_negation(predicate)[0]
    concept, backwards = predicates.oriented(predicates.concept(predicate))
    # To the lexicon "near" is "beside", but a cup on a table is only near it.
    if spelled := _POSITIONS.get(_bare(predicate)):
        concept, backwards = _bare(predicate), False
    positions = {predicates.concept(" ".join(phrase)): way for phrase, way in reversed(_POSITIONS.items())}
    if target_is_worn and not backwards and concept == predicates.concept("in"):
        return Rule(LAYOUTS["wears"], False)
    if position := spelled or positions.get(concept):
        return Rule(position[0], backwards != position[1])
    if not concept or concept[0] in _TABLE["prepositions"] or concept[-1] == "than":
        return Rule(LAYOUTS["undecided"], backwards)
    spoken = " ".join(concept) if predicates.is_listed(concept) else _as_gerund(predicate, backwards)
    actions = {predicates.concept(phrase): entry for phrase, entry in _TABLE["actions"].items()}
    entry: dict[str, Any] = next((actions[kind] for kind in predicates.lineage(concept) if kind in actions), {})
    rivals = dict.fromkeys([*entry.get("rivals", _TABLE["rivals"]), *["wearing"] * target_is_worn])
    options = (spoken, *(r for r in rivals if not predicates.grade(predicates.concept(r), concept)))
    verb, _, rest = spoken.partition(" ")
    place, is_reversed = predicates.oriented(predicates.concept(rest)) if rest else ((), False)
    kinds = [(place, is_reversed), *((kind, False) for kind in predicates.lineage(concept)[1:])]
    layout, flipped = next(
        ((positions[k][0], way != positions[k][1]) for k, way in kinds if k in positions), (None, False)
    )
    is_idle = _is_among(verb, _TABLE["idle"], lexicon)
    own = next((group for group in _TABLE["postures"] if _is_among(verb, group, lexicon)), None)
    if layout and not entry and (is_idle or own):
        others = [f"{group[0]} {rest}" for group in _TABLE["postures"] if group is not own]
        options = (f"{own[0]} {rest}", *others) if own else ()
        return Rule(layout, backwards, True, options, is_posture=True, is_flipped=flipped)
    # "Looking at" and "playing with" say nothing of a place, as "hovering over" does.
    if layout and layout.predicate and not entry:
        return Rule(layout, backwards, options=options, is_flipped=flipped)
    layout = LAYOUTS[entry.get("layout", "anywhere")]
    return Rule(layout, backwards, predicates.is_symmetric(concept), options, by_size=entry.get("by_size", False))


def _is_among(verb: str, verbs: Sequence[str], lexicon: Lexicon) -> bool:
    return lexicon.predicates.concept(verb) in map(lexicon.predicates.concept, verbs)


def _bare(predicate: str) -> Phrase:
    phrase = words(predicate)
    return phrase[1:] if phrase[1:] and phrase[0] in ("is", "are") else phrase


def _as_gerund(predicate: str, is_passive: bool) -> str:
    """To follow "is": "hitting", for "hit", "hits" and "hit by"."""
    verb, *rest = _bare(predicate)
    if is_passive and rest:
        verb, rest = verb.removesuffix("ed"), rest[:-1]
    if not verb.endswith(("ing", "ed")) and (is_passive or verb not in _TABLE["participles"]):
        verb = re.sub(r"(?<!e)e$", "", re.sub(r"^([^aeiou]*[aeiou])([bdgmnpt])$", r"\1\2\2", verb)) + "ing"
    return " ".join((verb, *rest))


@dataclass(frozen=True)
class Trial:
    """`subject` does it to `target`, whichever the predicate names first. `fit` is the layout's."""

    sought: str
    rule: Rule
    subject: Found
    target: Found
    fit: float
    action: CropQuestion | None = None
    agents: tuple[bool | CropQuestion, ...] = ()


class RelationReader:
    def __init__(self, asker: Asker, plan: Plan, found: Sequence[Found]) -> None:
        self._asker, self._lexicon, self._names = asker, plan.lexicon, Names(plan.lexicon)
        self._placed = {one.id: self._place(one) for one in found}
        trials = {}
        for (source, predicate, target), count in plan.relations.items():
            rule = read_rule(predicate, plan.lexicon, self._names.is_worn(target) and not self._names.is_worn(source))
            ends = ([one for one in found if name in one.names] for name in (source, target))
            pairs = [(b, a) if rule.backwards else (a, b) for a, b in product(*ends) if a is not b]
            asked = 0
            for subject, other in sorted(pairs, key=lambda pair: -self._fit(rule, *pair) - self._near(*pair)):
                trial = Trial(predicate, rule, subject, other, self._fit(rule, subject, other))
                needs_vlm = bool(rule.options) and trial.fit > 0.5
                asked += needs_vlm
                if not needs_vlm or asked <= count + _SPARE_PAIRS:
                    identity = relation_identity(predicate, *self._ends(trial), plan.lexicon)
                    trials[identity] = self._posed(trial) if needs_vlm else trial
        self._trials = list(trials.values())

    def finish(self) -> tuple[list[Edge], list[Check]]:
        settled = list(map(self._settle, self._trials))
        edges = {relation_identity(e.relation, e.source, e.target, self._lexicon): e for e, _ in settled if e}
        return list(edges.values()), [check for _, check in settled]

    def _place(self, found: Found) -> PlacedBox:
        names, name = self._names, found.source.name
        is_cut_off = found.box[3] > 0.97 * self._asker.questions.image.height
        return PlacedBox(
            found.box,
            is_cut_off,
            names.is_region(name),
            names.is_worn(name),
            names.is_part(name),
            names.is_ground(name),
        )

    def _fit(self, rule: Rule, subject: Found, target: Found) -> float:
        ends = self._placed[subject.id], self._placed[target.id]
        return rule.layout.measure(*(ends[::-1] if rule.is_flipped else ends))

    def _near(self, subject: Found, target: Found) -> float:
        return beside(self._placed[subject.id], self._placed[target.id])

    @staticmethod
    def _ends(trial: Trial) -> tuple[str, str]:
        """In the order of the sought predicate."""
        return (trial.target.id, trial.subject.id) if trial.rule.backwards else (trial.subject.id, trial.target.id)

    def _posed(self, trial: Trial) -> Trial:
        subject, target = trial.subject.source.name, trial.target.source.name
        rule, is_agent = trial.rule, self._names.is_agent(subject)
        if rule.is_posture and is_agent is False:  # a cup that sits on a table is just on it
            return trial
        box = trial.subject.box if rule.is_posture else union(trial.subject.box, trial.target.box)
        crop = self._asker.around(box)
        agents: list[bool | CropQuestion] = []
        for name in (subject, target)[: 1 if rule.is_posture else 0 if rule.layout.predicate else 2]:
            known = self._names.is_agent(name)
            choice = Choice(f"What kind of thing is a {name}?", (*_AGENTS, *_OTHERS), f"A {name} is")
            agents.append(self._asker.ask(crop, choice) if known is None else known)
        # Asked what someone is doing with a thing, a small VLM nearly always says "holding".
        options = tuple(sorted(_with_target(option, trial) for option in rule.options))
        choice = Choice("Describe the picture in a few words.", options, f"A {subject}")
        return replace(trial, action=self._asker.ask(crop, choice), agents=tuple(agents))

    def _settle(self, trial: Trial) -> Settled:
        rule, subject, target = trial.rule, trial.subject, trial.target

        def verdict(holds: bool | None, confidence: float, instead: Edge | None = None, **shown: Any) -> Settled:
            source, end = self._ends(trial)
            if holds is not None and without_negation(trial.sought)[1]:
                holds, instead = not holds, None
            check = Check(
                kind="relation",
                nodes=[source, end],
                sought=trial.sought,
                holds=holds,
                confidence=None if holds is None else confidence,
                **{"by": "geometry"} | shown,
            )
            edge = Edge(source=source, target=end, relation=trial.sought, score=confidence) if holds else instead
            return edge, check

        reverse = self._fit(rule, target, subject) if rule.layout.predicate else 0
        if abs(trial.fit - 0.5) < rule.layout.doubt or 0.5 < trial.fit == reverse:
            return verdict(None, 0)
        if 0.5 < trial.fit < reverse:
            return verdict(False, _sureness(0.5 + reverse - trial.fit), self._instead(trial))
        if trial.fit <= 0.5:
            return verdict(False, _sureness(1 - trial.fit), self._instead(trial))
        if self._asker.is_undecided(trial.action, *trial.agents):
            return verdict(None, 0, by=UNREADABLE)
        agents = [self._is_agent(agent) for agent in trial.agents]
        if trial.action is None or (rule.is_posture and not agents[0]):
            return verdict(True, _sureness(trial.fit))
        if not (rule.is_symmetric or rule.layout.predicate or agents == [True, False]):
            ends = self._placed[subject.id], self._placed[target.id]
            sized = rule.by_size and agents != [False, True]
            if sized and larger(*ends[::-1]) == 1:
                return verdict(False, _sureness(0.75))
            if not (sized and larger(*ends) == 1):
                return verdict(None, 0)
        chances = dict(zip(trial.action.options, softmax(self._asker.evidence(trial.action)), strict=True))
        by_option = {option: float(chances[_with_target(option, trial)]) for option in rule.options}
        # A tie goes to the rival.
        best, sought = max(reversed(by_option), key=by_option.__getitem__), by_option[rule.options[0]]
        instead = Edge(source=subject.id, target=target.id, relation=best, score=by_option[best])
        holds = best == rule.options[0]
        confidence = min(sought, _sureness(trial.fit)) if holds else 1 - sought
        return verdict(holds, confidence, instead, by="geometry and vlm", answer=best, **trial.action.shown)

    def _is_agent(self, agent: bool | CropQuestion) -> bool:
        return agent if isinstance(agent, bool) else bool(self._asker.evidence(agent).argmax() < len(_AGENTS))

    def _instead(self, trial: Trial) -> Edge | None:
        """How the two do lie, if it is the other way round or side by side."""
        subject, target, layout = trial.subject, trial.target, trial.rule.layout
        if layout.predicate and (fit := self._fit(trial.rule, target, subject)) > 0.5:
            source, end = (subject, target) if trial.rule.is_flipped else (target, subject)
            return Edge(source=source.id, target=end.id, relation=layout.predicate, score=_sureness(fit))
        if (near := self._near(subject, target)) > 0.5:
            return Edge(source=subject.id, target=target.id, relation="beside", score=_sureness(near))
        return None


def _with_target(action: str, trial: Trial) -> str:
    name = trial.target.source.name
    return f"{action} {name}" if name.endswith("s") else f"{action} {'an' if name[0] in 'aeiou' else 'a'} {name}"


def _sureness(fit: float) -> float:
    """Boxes that fit a layout perfectly still give it wrongly about one time in ten."""
    return 0.5 + 0.8 * (fit - 0.5)
