from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgeval.cli import options
from sgeval.cli.audit.shared import audit_options, finish

if TYPE_CHECKING:
    from sgeval.audit.sampling import Half

_TITLES = {
    "agreement": "Agreement with people",
    "kappa": "Cohen's kappa",
    "right_accepted": "Right answers accepted",
    "wrong_refused": "Wrong answers refused",
    "accepted_without_copies": "Accepted without its own copies",
}
_PARTS = {"rules": "judged by rules", "model": "judged by the model", "unscored_as_zero": "unscored as refused"}


def _title(key: str) -> str:
    part, _, name = key.rpartition("/")
    if part == "blind":
        return f"U of a blind strategy: {name.replace('_', ' ')}"
    return _TITLES[name] + (f" ({_PARTS.get(part, part.replace('_', '/'))})" if part else "")


@click.command("judge")
@click.argument("data", type=options.EXISTING)
@options.answer_judge
@options.lexicon
@options.device
@audit_options
def command(
    data: Path,
    judge: str | None,
    lexicon_files: tuple[Path, ...],
    device: str | None,
    limit: int | None,
    half: "Half | None",
    as_json: bool,
) -> None:
    """How often the judge of answers agrees with people.

    DATA is NQ301's folder or its TSV file; a folder with VQAv2's questions.json and annotations.json; or your own CSV
    or JSONL file of question, gold, answer and verdict (yes or no). In a CSV file, put | between several gold answers.

    \b
    Examples:
      sgeval audit judge OpenQA-eval/data/
      sgeval audit judge vqav2/ --limit 200 --judge google/flan-t5-large
      sgeval audit judge verdicts.csv --json
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.audit.judge.measuring import audit_judge
    from sgeval.audit.judge.reading import read_cases
    from sgeval.audit.sampling import Sample
    from sgeval.judges import DEFAULT_JUDGE, prepare_judge

    cases = read_cases(data, Sample(half, limit))
    findings = audit_judge(cases, prepare_judge(judge or DEFAULT_JUDGE, device or "auto", load_lexicon(lexicon_files)))
    finish(findings, {key: _title(key) for key in findings.metrics}, as_json)
