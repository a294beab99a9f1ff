"""Attributes of one found object, each chosen among rivals on the object's own crop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from sgcore.facts import PASS_GRADE
from sgcore.graph import NO_KEY, UNREADABLE, Check
from sgcore.io.text_files import packaged_table
from sgcore.lexicon.concepts import DARK_SHADES, LIGHT_SHADES
from sgcore.lexicon.words import words
from sgcore.protocols import Choice, Floats, Vlm
from sgeval.extractors.attributes import COLOR_KEY, COLORS, KEYS, TEXT_TOKENS, color_shares, question_about, text_in
from sgeval.extractors.guided.asking import Asker, CropQuestion
from sgeval.extractors.guided.objects import Found
from sgeval.extractors.guided.plan import Plan, without_negation

_TABLE = packaged_table("sgeval.extractors", "guided")["attributes"]
_GROUPS: list[dict[str, Any]] = [
    *_TABLE["rivals"],
    *({"values": pair, "weak": kind == "weak"} for kind, pairs in _TABLE["opposites"].items() for pair in pairs),
]
# A colour on fewer of the crop's pixels is likelier the VLM's idea of the class than this object's.
_ENOUGH_PIXELS, _PIXEL_WEIGHT = 0.2, 0.5
# What a second or third colour needs, of the VLM's vote.
_FURTHER_COLOR = 0.05
_SURE_OF_SHADE = 0.75
# The share of its distance from a half that the confidence of a weak verdict keeps.
_WEAK = 0.4


@dataclass(frozen=True)
class AttributeReading:
    """`values` has what each option of the question means, and None for "nothing". With no question, a text is read.

    `gate` must be answered yes first. The `most` likeliest colours are kept, and `shade` is asked between two.
    `kind` is the option that the sought value is a kind of, as brass is of metal.
    """

    key: str
    sought: str
    question: CropQuestion | None
    values: Sequence[str | None] = ()
    gate: CropQuestion | None = None
    is_weak: bool = False
    most: int = 0
    shade: CropQuestion | None = None
    ask: str = ""
    kind: str | None = None


class AttributeReader:
    def __init__(self, asker: Asker, plan: Plan, found: Found) -> None:
        self._asker, self._found, self._lexicon = asker, found, plan.lexicon
        self._values = plan.lexicon.values
        self._name = found.source.name
        wanted = dict.fromkeys((key, value) for name, key, value in plan.attributes if name in found.names)
        self._readings = {
            (key, value): self._pose(
                key, without_negation(value)[0], max(plan.colors.get((name, key, value), 0) for name in found.names)
            )
            for key, value in wanted
        }

    def finish(self, vlm: Vlm) -> tuple[dict[str, dict[str, float]], list[Check]]:
        """For each key, the values that were seen with their probabilities."""
        seen: dict[str, dict[str, float]] = {}
        checks = []
        for (_, sought), reading in self._readings.items():
            values, check = self._settle(reading, vlm)
            if check.holds is None:
                check = check.model_copy(update={"sought": sought})
            elif sought != reading.sought:  # it was denied
                values |= {} if check.holds else {sought: check.confidence or 0}
                check = check.model_copy(update={"sought": sought, "holds": not check.holds})
            seen.setdefault(reading.key, {}).update(values)
            checks.append(check)
        return {key: values for key, values in seen.items() if values}, checks

    def _pose(self, key: str, value: str, colors: int) -> AttributeReading:
        keys, concept = self._lexicon.keys, self._values.concept(value)
        known = next((listed for listed in KEYS if keys.concept(listed) == keys.concept(key)), None)
        if known is None and _has_word(key, "text_keys") and not _has_word(key, "looks"):
            known = "text_visible"
        takes_colors = KEYS[known].get("options") == "colors" if known else not _has_word(key, "colorless_keys")
        if takes_colors and self._values.is_color(concept):
            return self._color(key, value, COLOR_KEY if key == NO_KEY else known, colors)
        if known in (None, COLOR_KEY) or (known == "surface_material" and self._group(value)):
            return self._among_rivals(key, value)
        assert known
        asked = question_about(known, self._name)
        is_new = not any(self._passes(value, option) for option in asked.values) and not _is_absence(value)
        asked = question_about(known, self._name, (value,)) if asked.values and is_new else asked
        crop = self._asker.around(self._found.box, detailed=True)
        gate = self._asker.ask(crop, asked.visible) if asked.visible else None
        if not asked.choices:
            return AttributeReading(key, value, None, gate=gate, ask=asked.ask)
        question = self._asker.ask(crop, *asked.choices)
        meanings = [*asked.values, *[None] * (len(question.options) - len(asked.values))]
        return AttributeReading(key, value, question, meanings, gate, is_weak=len(meanings) == 2)

    def _color(self, key: str, value: str, known: str | None, most: int) -> AttributeReading:
        ask, lead = self._wording(key)
        choice = question_about(known, self._name).choices[0] if known else Choice(ask, COLORS, lead)
        crop, concept, shade = self._asker.tight(self._found.box), self._values.concept(value), None
        if concept[0] in LIGHT_SHADES | DARK_SHADES:
            hue = " ".join(concept[1:])
            shades = Choice(choice.question, (f"dark {hue}", f"light {hue}"), choice.lead)
            shade = self._asker.ask(crop, shades)
        return AttributeReading(
            key,
            value,
            self._asker.ask(crop, choice),
            COLORS,
            most=max(most, 1),
            shade=shade,
        )

    def _among_rivals(self, key: str, value: str) -> AttributeReading:
        ask, lead = self._wording(key)
        if not (group := self._group(value)):
            # Nothing is known to exclude it, but for its own negation.
            said = f"{lead[0].lower()}{lead[1:]} {value}"
            question = self._asker.ask(self._asker.around(self._found.box, True), Choice(f"Is it true that {said}?"))
            return AttributeReading(key, value, question, (value, f"not {value}"), is_weak=True)
        options = tuple(sorted(group["values"]))
        choice = Choice(group.get("ask", "").format(name=self._name) or ask, options, lead)
        if "lead" in group:
            choice = Choice(choice.question, options, group["lead"].format(name=self._name))
        question = self._asker.ask(self._asker.around(self._found.box), choice)
        return AttributeReading(
            key, value, question, options, is_weak=group.get("weak", False), kind=group.get("stands_for")
        )

    def _group(self, value: str) -> dict[str, Any] | None:
        """`stands_for` is the one of its values that the sought value is, or is a kind of."""
        concept = self._values.concept
        line = self._values.lineage(concept(value))
        if len(line[0]) == 1 and line[0][0].isdecimal():
            number = int(line[0][0])
            return {"values": [str(n) for n in range(max(number - 4, 0), max(number + 5, 9))], "weak": True}
        listed = {"values": [" ".join(rival) for rival in self._values.group_of(line[0])]}
        for group in (*_GROUPS, listed):
            for option in group["values"]:
                if any(concept(word) in line for word in (option, *group.get("kinds", {}).get(option, ()))):
                    return group | {"stands_for": option}
        return None

    def _wording(self, key: str) -> tuple[str, str]:
        if key == NO_KEY:
            return f"Describe the {self._name}.", f"The {self._name} is"
        spoken = " ".join(key.replace("_", " ").lower().split())
        return f"What is the {spoken} of the {self._name}?", f"The {spoken} of the {self._name} is"

    def _settle(self, reading: AttributeReading, vlm: Vlm) -> tuple[dict[str, float], Check]:
        undecided = Check(
            kind="attribute", nodes=[self._found.id], sought=reading.sought, key=reading.key, by=UNREADABLE
        )
        if self._asker.is_undecided(reading.gate, reading.question, reading.shade):
            return {}, undecided
        visible = float(softmax(self._asker.evidence(reading.gate))[0]) if reading.gate else 1
        seen: dict[str | None, float]
        if reading.gate and visible < 0.5:
            seen, agreeing, shown = {None: 1 - visible}, None, reading.gate.shown
        elif reading.question is None:
            crop = self._asker.around(self._found.box, detailed=True)
            [reply] = vlm.chat([self._asker.questions.draw(crop)], [reading.ask], TEXT_TOKENS)
            if reply.fault:
                return {}, undecided
            seen, agreeing = {text_in(reply.text, self._name): visible}, None
            shown = {"box": crop.box, "question": reading.ask}
        else:
            chances = self._chances(reading, reading.question)
            seen, shown = self._chosen(reading, chances), reading.question.shown
            agreeing = float(chances[[self._agrees(reading, value) for value in reading.values]].sum())
            if reading.shade and not seen.keys() <= set(reading.values):
                shades = softmax(self._asker.evidence(reading.shade))
                agreeing *= float(shades[[self._passes(reading.sought, s) for s in reading.shade.options]].sum())
        holds = any(self._agrees(reading, value) for value in seen)
        confidence = max(seen.values()) if agreeing is None else agreeing if holds else 1 - agreeing
        if reading.is_weak:
            confidence = min(confidence, 0.5 + _WEAK * (confidence - 0.5))
        check = Check(
            kind="attribute",
            nodes=[self._found.id],
            sought=reading.sought,
            key=reading.key,
            holds=holds,
            confidence=min(max(confidence, 0), 1),
            by="vlm",
            answer=", ".join(filter(None, seen)) or None,
            **shown,
        )
        return {value or reading.sought: min(p, 1) for value, p in seen.items() if value or holds}, check

    def _chances(self, reading: AttributeReading, question: CropQuestion) -> Floats:
        evidence = self._asker.evidence(question)
        if reading.most:
            image, box = self._asker.questions.image, question.crop.box
            assert box
            mask = np.zeros(image.size[::-1], dtype=bool)
            mask[int(box[1]) : int(box[3]), int(box[0]) : int(box[2])] = True
            evidence = evidence + _PIXEL_WEIGHT * np.log(np.clip(color_shares(image, mask) / _ENOUGH_PIXELS, 0.05, 1))
        return np.asarray(softmax(evidence))

    def _chosen(self, reading: AttributeReading, chances: Floats) -> dict[str | None, float]:
        """ "Gray" and "silver" share their vote; they are not in doubt between them."""
        votes: dict[str | None, float] = {}
        for index in np.argsort(-chances, kind="stable"):
            value = reading.values[index]
            akin = (other for other in votes if other == value or (other and value and self._passes(other, value)))
            first = next(akin, value)
            votes[first] = votes.get(first, 0) + float(chances[index])
        best, *others = sorted(votes, key=lambda value: -votes[value])[: reading.most or 1]
        chosen = {value: votes[value] for value in (best, *(v for v in others if votes[v] >= _FURTHER_COLOR))}
        if reading.shade and (shades := softmax(self._asker.evidence(reading.shade))).max() >= _SURE_OF_SHADE:
            shade = reading.shade.options[shades.argmax()]
            return {shade if self._passes(shade, value) else value: p for value, p in chosen.items()}
        return chosen

    def _agrees(self, reading: AttributeReading, value: str | None) -> bool:
        return self._passes(reading.sought, value) or (value is not None and value == reading.kind)

    def _passes(self, sought: str, value: str | None) -> bool:
        if value is None:
            return _is_absence(sought)
        return self._values.grade(self._values.concept(sought), self._values.concept(value)) >= PASS_GRADE


def _has_word(key: str, listed: str) -> bool:
    return not set(words(key)).isdisjoint(_TABLE[listed])


def _is_absence(value: str) -> bool:
    return value.lower() in (*_TABLE["absent"], "0")
