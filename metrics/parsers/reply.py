"""The final answer in a model's raw reply: without an echoed prompt, thoughts, end tokens and invented turns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, NamedTuple, Self

from pydantic import ConfigDict, StringConstraints, model_validator

from sgcore.ids import digest_json
from sgcore.records import Record

# Raise this with any change to what this module or a parser reads from a reply. It is in the signature.
REVISION = 1
UNFINISHED_THOUGHT = "unfinished_thought"

_Marker = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Markers(Record):
    """`thoughts` and `answers` are pairs of an opening and a closing marker. `ends` end a turn."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    thoughts: tuple[tuple[_Marker, _Marker], ...] = ()
    answers: tuple[tuple[_Marker, _Marker], ...] = ()
    ends: tuple[_Marker, ...] = ()

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if same := [opening for opening, closing in self.thoughts + self.answers if opening == closing]:
            raise ValueError(f"{same[0]!r} both opens and closes. Give two different markers")
        return self


def _tags(names: str) -> tuple[tuple[str, str], ...]:
    return tuple((f"<{name}>", f"</{name}>") for name in names.split())


_KNOWN = Markers(
    thoughts=(
        *_tags("think thinking thought reasoning analysis scratchpad seed:think"),
        *(("◁think▷", "◁/think▷"), ("[THINK]", "[/THINK]"), ("<|begin_of_thought|>", "<|end_of_thought|>")),
        *(("<|START_THINKING|>", "<|END_THINKING|>"), ("<|channel>thought", "<channel|>")),
        *(("<unused94>", "<unused95>"), ("Here is my thought process:", "Here is my response:")),
    ),
    answers=(
        *_tags("answer final_answer conclusion response"),
        *(("<|begin_of_box|>", "<|end_of_box|>"), ("<|begin_of_solution|>", "<|end_of_solution|>")),
    ),
    ends=(
        *("</s>", "<eos>", "[EOS]", "<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eot|>"),
        *("<|end|>", "<|return|>", "<end_of_utterance>", "<end_of_turn>", "<turn|>", "<|END_OF_TURN_TOKEN|>"),
        *("<\uff5cend\u2581of\u2581sentence\uff5c>", "<|extra_204|>"),
    ),
)
_added = Markers()

_SPECIAL = re.compile(r"<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>|<(?:s|bos|pad|unk)>")
# gpt-oss's channels, with their tokens or as they read where special tokens are skipped.
_CHANNEL = re.compile(
    r"(?:<\|end\|>\s{0,4})?(?:<\|start\|>assistant\s{0,4})?<\|channel\|>(\w{1,20})(?:[^<]|<\|constrain\|>){0,80}<\|message\|>"
    r"|\A\s{0,4}(analysis|final)(?=[A-Z\d\"])|assistant(final)"
)


def _role(names: str, labels: str) -> str:
    """A turn's header, in any chat template. Without its special tokens it is a line of its own, or a label."""
    return (
        rf"(?:<\|(?:im_start|start|start_header_id|header_start)\|>|<start_of_turn>|<\|turn>)(?:{names})\b"
        rf"|<[|\uff5c](?i:{names})[|\uff5c]>:?|(?m:^(?:{names})\r?$)"
        rf"|(?:(?m:^)(?:### ?)?(?:{labels}|(?i:{names}))|\b(?:{names.upper()})):"
    )


_USER = re.compile(_role("user|human", "Instruction") + r"|\[INST\]")
_ASSISTANT = re.compile(
    _role("assistant", "Response") + r"|\[/INST\]|(?:<start_of_turn>|<\|turn>|(?m:^))model\r?\n|\bAssistant:"
)
_SYSTEM = re.compile(_role("system", "System") + r"|A chat between|You are an? ")
_QUESTION, _ANSWER = re.compile(r"(?m:^)(?:Question|Q): "), re.compile(r"\b(?:Short answer|Answer):|(?m:^)A: ")
_OPENING = re.compile(
    r"(?:\s|</?s>|<bos>|<pad>|<image>|<[|\uff5c](?:begin.of.(?:text|sentence)|startoftext)[|\uff5c]>)*+"
)
_INSTRUCTION = re.compile(
    r"\s*(?:(?:(?:Answer|Reply) (?:briefly|with|the question)|Use three words|Name the relations)[^.\n]{0,60}\.)?"
)
_LABEL = re.compile(r"\w+:")
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BRACE = re.compile(r"[{}]")
_STYLE = re.compile(r"\\(?:text|textbf|textit|textrm|mathbf|mathrm|mathit|mathsf|boldsymbol) ?\{([^{}]{0,200})\}")
_MATH = re.compile(r"\\[()\[\]]")
_STATES = re.compile(r"(?i)\banswer(?: is|:)|\\boxed")
_PREAMBLE = re.compile(
    r"Let|First|To |I need|I will|I'll|We |Sure|Okay|OK\b|Certainly|Of course|Hmm|Well|Alright|.*:\Z"
)
_SETTING = re.compile(r"(?:The|This) (?:image|picture|figure|chart|puzzle) (?:shows|contains|depicts)")
_BARE_WORDS = 3
_SHORT_ANSWER = 120
_BOXES_TRIED = 8


class FinalAnswer(NamedTuple):
    """`turn` is all that the model said in its own turn, and `text` its last box or answer tag, if it has one."""

    text: str
    turn: str
    is_unfinished: bool = False


class _Patterns(NamedTuple):
    thought: re.Pattern[str]
    answer: re.Pattern[str]
    end: re.Pattern[str]


@contextmanager
def added_markers(markers: Markers) -> Iterator[None]:
    """They hold in all threads, since every parser reads replies and jobs call parsers from their own."""
    global _added
    before, _added = _added, markers
    try:
        yield
    finally:
        _added = before


def reader_signature() -> str:
    return str(REVISION) + ("" if _added == Markers() else f"+{digest_json(_added.model_dump())[:8]}")


@cache
def _patterns(added: Markers) -> _Patterns:
    def either(markers: list[str]) -> str:
        return "|".join(map(re.escape, sorted(markers, key=len, reverse=True)))

    def paired(pairs: tuple[tuple[str, str], ...]) -> re.Pattern[str]:
        """Its group is set for a closing marker."""
        return re.compile(f"({either([b for _, b in pairs])})|{either([a for a, _ in pairs])}", re.IGNORECASE)

    return _Patterns(
        paired(_KNOWN.thoughts + added.thoughts),
        paired(_KNOWN.answers + added.answers),
        re.compile(either([*_KNOWN.ends, *added.ends])),
    )


def read_reply(reply: str, question: str = "") -> FinalAnswer:
    """With the `question`, an echo is known even where it has no headers. Takes time linear in the reply."""
    patterns = _patterns(_added)
    text = _as_thoughts(_without_echo(reply, question.strip()))
    pieces, is_open = _outside_thoughts(patterns.end.split(text, maxsplit=1)[0], patterns.thought, question.strip())
    said = [piece for piece in pieces if _SPECIAL.sub("", piece).strip()]
    tagged = [piece for piece in said if patterns.answer.search(piece) or _BOX.search(piece)]
    # What comes before a thought that never ends is a preamble, unless it states an answer.
    said = [piece for piece in said if _STATES.search(piece) or _is_bare(piece)] if is_open else said
    turn = (tagged or said or [""])[-1]
    stated = _tagged(turn, patterns.answer)
    return FinalAnswer(_plain(_boxed(stated) or stated), _plain(patterns.answer.sub(" ", turn)), is_open and not turn)


def without_thoughts(reply: str) -> str:
    """What a server that splits off the thoughts would have sent."""
    return next(
        filter(str.strip, reversed(_outside_thoughts(_as_thoughts(reply), _patterns(_added).thought, None)[0])), ""
    )


def is_marker(token: str) -> bool:
    patterns = _patterns(_added)
    return bool(patterns.thought.fullmatch(token) or patterns.answer.fullmatch(token))


def _is_bare(text: str) -> bool:
    return len(text.split()) <= _BARE_WORDS and not _PREAMBLE.match(text.strip())


def _as_thoughts(text: str) -> str:
    return _CHANNEL.sub(lambda channel: "</think>" if "final" in channel.groups() else "<think>", text)


def _without_echo(reply: str, question: str) -> str:
    text = reply[_match_end(_OPENING, reply) :]
    if header := _ASSISTANT.match(text):
        return text[header.end() :]
    if (user := _USER.search(text)) and (user.start() == 0 or _SYSTEM.match(text)):
        # Earlier turns of the prompt, such as examples, have replies too.
        header = _ASSISTANT.search(text, max(user.end(), text.find(question)))
        # "Human" can be an answer too. An echo with no reply holds the question, or a chat template's tokens.
        is_echo = (question and question in text) or "?" in text or user.start() or user[0].startswith(("<", "["))
        return text[header.end() :] if header else "" if is_echo else text[_match_end(_LABEL, text) :] or text
    if asked := _QUESTION.match(text):
        label = _ANSWER.search(text)
        if label and "\n\n" not in text[: label.start()]:
            return text[label.end() :]
        text = text[asked.end() :]
    if question and text[: len(question)].casefold() == question.casefold():
        text = text[_match_end(_INSTRUCTION, text, len(question)) :].lstrip()
        return text[_match_end(_ASSISTANT, text) :]
    return text


def _match_end(pattern: re.Pattern[str], text: str, start: int = 0) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _outside_thoughts(text: str, markers: re.Pattern[str], question: str | None) -> tuple[list[str], bool]:
    """The pieces between thoughts, and whether the last is still open. Given a `question`, up to an invented turn."""
    pieces, start, is_open = list[str](), 0, False
    for marker in (*markers.finditer(text), None):
        closes = bool(marker and marker[1])
        if closes and not is_open:  # the chat template wrote the opening marker
            pieces.clear()
        elif not is_open:
            piece = text[start : marker.start() if marker else None]
            if question is not None and (end := _next_turn(piece, question, not pieces)) is not None:
                return [*pieces, piece[:end]], False
            pieces.append(piece)
        if marker:
            start, is_open = marker.end(), not closes
    return pieces, is_open


def _next_turn(text: str, question: str, is_first: bool) -> int | None:
    user = _USER.search(text)
    starts = [user.start()] if user and not (is_first and user[0] == text.strip()) else []
    # Working may restate the question. A further one comes after an answer, or after a short statement.
    if asked := _QUESTION.search(text):
        before = text[: asked.start()].strip()
        is_restated = bool(question) and text.startswith(question.partition("\n")[0], asked.end())
        is_answer = 0 < len(before) <= _SHORT_ANSWER and not _PREAMBLE.match(before) and not _SETTING.match(before)
        if _STATES.search(before) or (is_answer and (not is_restated or _is_bare(before))):
            starts.append(asked.start())
    return min(starts, default=None)


def _tagged(text: str, markers: re.Pattern[str]) -> str:
    """The last pair that holds something. A stop word may have taken the closing marker."""
    stated, start = None, None
    for marker in markers.finditer(text):
        if marker[1] and start is not None:
            stated = text[start : marker.start()].strip() or stated
        start = None if marker[1] else marker.end()
    return (start is not None and text[start:].strip()) or stated or markers.sub(" ", text)


def _boxed(text: str) -> str | None:
    for box in reversed(list(_BOX.finditer(text))[-_BOXES_TRIED:]):
        depth = 1
        for brace in _BRACE.finditer(text, box.end()):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                if inner := text[box.end() : brace.start()].strip():
                    return inner
                break
    return None


def _plain(text: str) -> str:
    text = _MATH.sub("", _STYLE.sub(r"\1", _STYLE.sub(r"\1", _SPECIAL.sub(" ", text))))
    return re.sub(r"\\boxed ?\{([^{}]{0,200})\}", r"\1", text).strip()
