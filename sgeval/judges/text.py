"""From the name of a judge of answers to a ready one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from sgcore.lexicon import Lexicon
from sgcore.protocols import Judge, JudgeRequest, Verdict
from sgeval.metrics.judging.judge import RulesThenModel
from sgeval.models.cache import CachedJudge, ReplyCache
from sgeval.models.served.chat import ChatJudge
from sgeval.models.served.endpoint import is_served
from sgeval.models.vlm import open_vlm
from sgeval.models.workers.pool import InProcess, WorkerFailure, Workers
from sgeval.models.workers.ray_cluster import current_cluster
from sgeval.support.console import progress

DEFAULT_JUDGE = "google/flan-t5-base"
RULES_ONLY = "rules"
# Raise this with any change to the rules, a judge's prompt or how its reply is read. It keys and signs verdicts.
REVISION = 4


@dataclass(frozen=True)
class ReadyJudge:
    judge: RulesThenModel
    signature: str
    models: dict[str, dict[str, str]]


class JudgeAtWork:
    """Judges many answers at once, and remembers the verdicts, failed ones too, for the rest of the job."""

    def __init__(self, workers: Workers[Judge], name: str) -> None:
        self._workers, self._name = workers, name
        self._verdicts: dict[JudgeRequest, Verdict] = {}

    def judge_batch(self, requests: Sequence[JudgeRequest]) -> None:
        waiting = [request for request in dict.fromkeys(requests) if request not in self._verdicts]
        with progress("Judging", len(waiting), quiet=len(waiting) == 1) as advance:
            for request, verdict in self._workers.map(_judge, waiting):
                self._verdicts[request] = (
                    Verdict(None, self._name, verdict.reason) if isinstance(verdict, WorkerFailure) else verdict
                )
                advance()

    def judge(self, request: JudgeRequest) -> Verdict:
        if request not in self._verdicts:
            self.judge_batch([request])
        return self._verdicts[request]


def _judge(judge: Judge, request: JudgeRequest) -> Verdict:
    return judge.judge(request)


def _local_judge(name: str, device: str) -> Judge:
    from sgeval.models.local.checkpoints import find_checkpoint
    from sgeval.models.local.devices import choose_placement
    from sgeval.models.local.text_judge import TextJudge

    checkpoint = find_checkpoint(name)
    return CachedJudge(
        TextJudge(checkpoint, choose_placement(device, "float32")), ReplyCache(str(checkpoint), REVISION)
    )


def prepare_judge(name: str, device: str, lexicon: Lexicon) -> ReadyJudge:
    """A local model's weights load only if some answer is beyond the rules. A served one needs no cluster."""
    if name == RULES_ONLY:
        return ReadyJudge(RulesThenModel(lexicon, None), f"{RULES_ONLY}-{REVISION}", {})
    workers: Workers[Judge]
    if is_served(name):
        served = open_vlm(name, device, "auto")
        signature, record = served.signature, served.record
        workers = InProcess(ChatJudge(served.vlm, signature), served.concurrency)
    else:
        from sgeval.models.local.checkpoints import find_checkpoint

        checkpoint, make = find_checkpoint(name), partial(_local_judge, name, device)
        signature, record = str(checkpoint), checkpoint.record
        cluster = current_cluster()
        workers = cluster.workers(make) if cluster else InProcess(make())
    model = JudgeAtWork(workers, signature)
    return ReadyJudge(RulesThenModel(lexicon, model), f"{RULES_ONLY}-{REVISION}+{signature}", {"judge": record})
