"""From the name of a judge to a ready one."""

from dataclasses import dataclass

from metrics.judge import RulesThenModel
from sgcore.lexicon import Lexicon
from sgcore.protocols import ChatModel, Judge

DEFAULT_JUDGE = "google/flan-t5-base"
RULES_ONLY = "rules"


@dataclass(frozen=True)
class ReadyJudge:
    judge: Judge
    signature: str
    models: dict[str, dict[str, str]]


def prepare_judge(name: str, device: str, lexicon: Lexicon) -> ReadyJudge:
    """The model's weights load only if some answer is beyond the rules."""
    if name == RULES_ONLY:
        return ReadyJudge(RulesThenModel(lexicon, None), RULES_ONLY, {})
    from sgeval.backends.checkpoints import find_checkpoint
    from sgeval.backends.devices import choose_placement
    from sgeval.backends.text_judge import TextJudge

    checkpoint = find_checkpoint(name)
    return ReadyJudge(
        RulesThenModel(lexicon, TextJudge(checkpoint, choose_placement(device, "float32"))),
        f"{RULES_ONLY}+{checkpoint}",
        {"judge": {"name": checkpoint.name, "revision": checkpoint.revision}},
    )


def prepare_vlm(name: str, device: str, dtype: str) -> tuple[ChatModel, str, dict[str, dict[str, str]]]:
    """A judge that sees images, with its signature and its entry for the run's record."""
    from sgeval.backends.checkpoints import find_checkpoint
    from sgeval.backends.devices import choose_placement
    from sgeval.backends.vlm import LocalVlm

    checkpoint = find_checkpoint(name)
    models = {"judge": {"name": checkpoint.name, "revision": checkpoint.revision}}
    return LocalVlm(checkpoint, choose_placement(device, dtype)), str(checkpoint), models
