from pathlib import Path
from typing import Any

import click

from sgeval.cli import options


@click.command("eval")
@click.argument("suite", type=options.EXISTING_FOLDER)
@click.argument("outputs", type=options.EXISTING_FOLDER)
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The run folder.")
@click.option("--model", metavar="NAME", help="The model's name; by default the answers', or else the folder's.")
@click.option(
    "--judge",
    metavar="MODEL",
    help="The language model for answers beyond the rules (default: google/flan-t5-base), or 'rules' for none.",
)
@options.stated_ask_about
@options.lexicon
@options.overlay
@options.extractor_options
@options.force
@options.as_json
def command(
    suite: Path,
    outputs: Path,
    output: Path,
    model: str | None,
    judge: str | None,
    ask_about: str | None,
    lexicon_files: tuple[Path, ...],
    overlay: Path | None,
    config: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score a model's images and answers: G, U, CCTA and AW-CCTA.

    SUITE comes from sgeval build, or is an XTC-Bench bundle. OUTPUTS holds images/<item>.<ext> and answers.jsonl.
    If one of the two is absent, that side is not measured.

    \b
    Example:
      sgeval eval suite/ outputs/ -o run/
    """
    from benchmarks.scenegraph.outputs import read_outputs
    from sgcore.lexicon import load_lexicon
    from sgcore.run import RunFolder
    from sgeval.console import warn
    from sgeval.evaluation import Evaluation
    from sgeval.judges import DEFAULT_JUDGE, RULES_ONLY, prepare_judge
    from sgeval.presets import read_settings
    from sgeval.run_display import show_summary
    from sgeval.suites import open_suite

    loaded, settings, lexicon = open_suite(suite), read_settings(config, flags), load_lexicon(lexicon_files)
    found = read_outputs(outputs, loaded, ask_about)
    answerer = next((answer.model for answer in (found.answers or {}).values() if answer.model), None)
    evaluation = Evaluation(
        suite=loaded,
        suite_folder=suite,
        outputs=found,
        model=(model or "").strip() or answerer or outputs.resolve().name,
        extractor=None if found.images is None else options.announced_extractor(settings),
        judge=prepare_judge(RULES_ONLY if found.answers is None else judge or DEFAULT_JUDGE, settings.device, lexicon),
        lexicon=lexicon,
    )
    summary = evaluation.write(RunFolder(output), overlay, force)
    for warning in summary.warnings:
        warn(warning)
    if as_json:
        options.print_json(summary.model_dump(mode="json"))
    else:
        show_summary(summary)
    options.exit_if_failed(summary.failures)
