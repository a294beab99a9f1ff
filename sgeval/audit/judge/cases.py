"""Answers whose right verdict is known."""

from dataclasses import dataclass

from sgcore.protocols import JudgeRequest


@dataclass(frozen=True)
class Case:
    """`unit` names the question, and `place` the case. Each `group` gets figures of its own.

    A `probe` has no verdict from people: it is reported apart, and enters no agreement.
    """

    unit: str
    place: str
    request: JudgeRequest
    right: bool
    group: str = ""
    probe: bool = False
    question_type: str = ""
    commonest: str = ""

    @property
    def family(self) -> str:
        """Questions of one family have like answers."""
        return self.question_type or self.request.kind

    @property
    def usual(self) -> str:
        return self.commonest or self.request.gold[0]
