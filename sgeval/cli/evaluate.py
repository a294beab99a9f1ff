from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options, scale

if TYPE_CHECKING:
    from sgeval.scaling.shards import Shard


@click.command("eval")
@click.argument("suite", type=options.EXISTING_FOLDER)
@click.argument("outputs", type=options.EXISTING_FOLDER)
@click.option("-o", "--output", required=True, type=options.FOLDER, help="The run folder.")
@click.option("--model", metavar="NAME", help="The model's name; by default the recorded one, or else the folder's.")
@options.answer_judge
@options.stated_ask_about
@click.option("--samples", type=click.IntRange(min=1), help="Drawings of each prompt, if sgeval run did not make them.")
@options.lexicon
@options.overlay
@options.extraction
@options.extractor_options
@scale.ray
@scale.shard
@scale.dry_run
@options.force
@options.as_json
def command(
    suite: Path,
    outputs: Path,
    output: Path,
    model: str | None,
    judge: str | None,
    ask_about: str | None,
    samples: int | None,
    lexicon_files: tuple[Path, ...],
    overlay: Path | None,
    config: Path | None,
    ray: str | None,
    shard: "Shard | None",
    dry_run: bool,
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
    from sgcore.errors import InputError
    from sgcore.lexicon import load_lexicon
    from sgcore.run import RunFolder
    from sgeval.benchmarks.scenegraph.outputs import read_outputs, samples_in
    from sgeval.console import warn
    from sgeval.evaluation import Evaluation
    from sgeval.judges import DEFAULT_JUDGE, RULES_ONLY, prepare_judge
    from sgeval.presets import read_settings
    from sgeval.resuming import recorded_in_run
    from sgeval.run_display import show_summary
    from sgeval.scaling.ray_cluster import connected
    from sgeval.scaling.shards import stored_shard
    from sgeval.suites import open_suite

    whole, lexicon = open_suite(suite), load_lexicon(lexicon_files)
    settings = read_settings(config, flags, None, recorded_in_run(output))
    options.with_markers(config)
    if part := stored_shard(outputs):
        part.refuse_half_merged(outputs)
    if part and (part.shard != shard or not part.complete):
        remedy = f"Pass --shard {part.shard}, or join the shards with sgeval merge" if part.complete else "Finish it"
        raise InputError(f"{outputs}: holds only shard {part.shard}. {remedy}.")
    loaded = whole.only(shard.pick(graph.id for graph in whole.graphs)) if shard else whole
    loaded = loaded.with_samples(samples or samples_in(outputs))
    found = read_outputs(outputs, loaded, ask_about)
    judge = RULES_ONLY if found.answers is None else judge or DEFAULT_JUDGE
    with connected(ray):
        evaluation = Evaluation(
            suite=loaded,
            suite_folder=suite,
            outputs=found,
            model=(model or "").strip() or found.model or outputs.resolve().name,
            judge=prepare_judge(judge, settings.device, lexicon),
            extractor=None if found.images is None else options.announced_extractor(settings),
            lexicon=lexicon,
            shard=shard,
        )
        if dry_run:
            scale.show_calls(evaluation.count_calls(RunFolder(output)), as_json)
            return
        summary = evaluation.write(RunFolder(output), overlay, force)
    for warning in summary.warnings:
        warn(warning)
    if as_json:
        options.print_json(summary.model_dump(mode="json"))
    else:
        show_summary(summary)
    options.exit_if_failed(summary.failures)
