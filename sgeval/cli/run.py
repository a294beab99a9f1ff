from pathlib import Path

import click

from sgeval.cli import options


@click.command("run")
@click.argument("suite", type=options.EXISTING_FOLDER)
@click.option("--model", required=True, metavar="MODEL", help="A transformers image-text model, by name or folder.")
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The outputs folder, for answers.jsonl.")
@click.option(
    "--ask-about",
    type=options.IMAGE_ROLES,
    help="Question the model on the reference image (the default), or on its own drawing in OUTPUT/images.",
)
@click.option("--max-tokens", type=click.IntRange(min=1), default=48, show_default=True, help="The longest answer.")
@click.option(
    "--no-tiling", is_flag=True, help="Show a model that cuts images into tiles one tile: faster, but coarser."
)
@options.device
@options.dtype
@options.force
@options.as_json
def command(
    suite: Path,
    model: str,
    output: Path,
    ask_about: str | None,
    max_tokens: int,
    no_tiling: bool,
    device: str | None,
    dtype: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Have a model answer a suite's questions.

    SUITE comes from sgeval build or sgeval score, or is an XTC-Bench bundle. A rerun asks only what is unanswered.
    Put the model's drawings of the prompts beside the answers, as images/<item>.png.

    \b
    Example:
      sgeval run suite/ --model HuggingFaceTB/SmolVLM-500M-Instruct -o outputs/
    """
    from sgeval.answering import prepare_examinee, sit_exam
    from sgeval.console import say, warn
    from sgeval.exams import open_exam

    exam = open_exam(suite, output, ask_about)
    for warning in exam.warnings:
        warn(warning)
    examinee = prepare_examinee(model, device or "auto", dtype or "auto", not no_tiling, max_tokens)
    report = sit_exam(exam, examinee, output, force)
    if as_json:
        options.print_json({"output": str(output), **vars(report)})
    else:
        say(f"{output}: {report.answered} answered, {report.skipped} already there.")
    options.exit_if_failed(report.failures)
