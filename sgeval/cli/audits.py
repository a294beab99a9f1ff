"""The commands that check sgeval against people: audit and review."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sgcore.formats.names import READABLE
from sgeval.benchmarks.spec import EXISTING, EXISTING_FILE, EXISTING_FOLDER, FILE
from sgeval.cli import options

if TYPE_CHECKING:
    from sgeval.audit.findings import Findings, Half
    from sgeval.audit.review.labels import Reviewable


# The options and the ending of every audit.

images_option = click.option("--images", type=EXISTING_FOLDER, help="The photos, if they are not in the usual place.")


def audit_options(command: options.F) -> options.F:
    for option in (
        options.as_json,
        click.option("--half", type=click.Choice(["fit", "report"]), help="One half of the data: tune on fit alone."),
        click.option("--limit", type=click.IntRange(min=1), help="At most this many images or questions."),
    ):
        command = option(command)
    return command


def finish(findings: "Findings", titles: Mapping[str, str], as_json: bool) -> None:
    """A metric without a title is shown by its key."""
    from sgcore.wording import as_score
    from sgeval.analysis.summary import as_interval
    from sgeval.support.console import say, show_table, warn

    warn(*findings.warnings)
    if as_json:
        options.print_json(findings.model_dump(mode="json"))
    else:
        rows = [(titles.get(key, key), as_score(e.value), as_interval(e)) for key, e in findings.metrics.items()]
        show_table(("Measure", "Value", "95% interval"), rows)
        counts = ", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in findings.counts.items())
        say(counts.capitalize() + (f", seconds an image: {findings.seconds:.1f}." if findings.seconds else "."))
        say(f"Signature: {findings.signature}", "dim")
    options.exit_if_failed(findings.failures)


@click.group("audit")
def audit() -> None:
    """Measure the evaluator against labels that people gave.

    \b
    Examples:
      sgeval audit segmenter coco/annotations/panoptic_val2017.json --limit 100
      sgeval audit judge NQ301_human.tsv
    """


@audit.command("facts")
@click.argument("data", type=EXISTING)
@images_option
@audit_options
@options.lexicon
@options.extraction
@options.extractor_options
def audit_facts_command(
    data: Path,
    images: Path | None,
    half: "Half | None",
    limit: int | None,
    as_json: bool,
    lexicon_files: tuple[Path, ...],
    config: Path | None,
    **flags: Any,
) -> None:
    """G of photos against their human graphs, beside controls.

    DATA holds the graphs, in any format that convert reads. The controls are a grey image, another photo, swapped
    colours and swapped roles.

    \b
    Example:
      sgeval audit facts gqa/val_sceneGraphs.json --images gqa/images --limit 100
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.audit.facts import TITLES, FactsAudit
    from sgeval.audit.findings import Sample
    from sgeval.models.load import load_announced
    from sgeval.models.settings import read_settings

    settings = read_settings(config, flags, guided=None)
    audit = FactsAudit(data, images, Sample(half, limit), load_lexicon(lexicon_files))
    loaded = load_announced(settings)
    finish(audit.run(loaded), TITLES, as_json)


@audit.command("segmenter")
@click.argument("data", type=EXISTING)
@images_option
@audit_options
@options.extractor_options
def audit_segmenter_command(
    data: Path,
    images: Path | None,
    half: "Half | None",
    limit: int | None,
    as_json: bool,
    config: Path | None,
    **flags: Any,
) -> None:
    """PQ, SQ, RQ and recall on COCO panoptic.

    DATA is a panoptic annotation file, with its PNGs in the folder of the same name, or the data set's folder.

    \b
    Example:
      sgeval audit segmenter coco/annotations/panoptic_val2017.json --limit 100
    """
    from sgeval.audit.findings import Sample
    from sgeval.audit.segmenter import TITLES, SegmenterAudit, segmenting_models
    from sgeval.models.load import load_model
    from sgeval.models.settings import announce, read_settings

    settings = read_settings(config, flags)
    audit = SegmenterAudit(data, images, Sample(half, limit))
    loaded = load_model(settings, "extract")
    announce(settings, loaded.settings, segmenting_models(loaded).values())
    finish(audit.run(loaded), TITLES, as_json)


_RELATION_TITLES = {
    "top_predicate": "Top predicate right",
    "top_predicate_gain": "Gain over that",
    "top_predicate_exact": "Top predicate is the very one labelled",
    "top_relation": "Top predicate and its direction right",
    "objects_found": "Both objects found",
    "candidate_recall": "Among the candidates for verification",
}


@audit.command("relations")
@click.argument("data", type=EXISTING)
@click.option("--from", "form", type=click.Choice(READABLE), help="The format of DATA, if it is not detected.")
@click.option("--end-to-end", is_flag=True, help="Extract graphs from the photos, and take no object as given.")
@images_option
@audit_options
@options.extractor_options
def audit_relations_command(
    data: Path,
    form: str | None,
    end_to_end: bool,
    images: Path | None,
    limit: int | None,
    half: "Half | None",
    as_json: bool,
    config: Path | None,
    **flags: Any,
) -> None:
    """Recall of relations, and how often the top predicate is right.

    DATA is an OpenPSG, GQA or VRD annotation file. By default the built-in relation model is given the labelled
    objects, which needs no photos and no weights. The extractor's options, except --config, go with --end-to-end.

    \b
    Examples:
      sgeval audit relations vrd/annotations_test.json
      sgeval audit relations psg.json --end-to-end --images coco/ --limit 100
    """
    from sgcore.errors import InputError
    from sgeval.audit.findings import Sample
    from sgeval.audit.images import photos_by_path
    from sgeval.audit.relations.job import audit_end_to_end, audit_given, commonest_predicate
    from sgeval.audit.relations.labels import read_labels
    from sgeval.models.load import load_announced
    from sgeval.models.settings import read_settings

    settings = read_settings(config, flags)
    if not end_to_end and (images or any(flags.values()) or settings.fair_psg or settings.relation_scores):
        raise InputError(
            "given boxes, only the built-in relation model runs. Add --end-to-end to use photos or models."
        )
    labels = read_labels(data, form, Sample(half, limit))
    if end_to_end:
        photos = photos_by_path((scene.graph for scene in labels.scenes), data, images, ", or leave out --end-to-end")
        findings = audit_end_to_end(labels, photos, load_announced(settings))
    else:
        findings = audit_given(labels, settings)
    titles = _RELATION_TITLES | {"commonest_predicate": f'Always the commonest, "{commonest_predicate(labels)}"'}
    for key in findings.metrics:
        if "recall@" in key:
            titles[key] = key.replace("mean_recall", "mR").replace("recall", "R").replace("/", " of ")
    finish(findings, titles, as_json)


@audit.command("parser")
@click.argument("data", type=EXISTING)
@options.parser
@options.device
@options.lexicon
@audit_options
def parser_command(
    data: Path,
    parser: str | None,
    device: str | None,
    lexicon_files: tuple[Path, ...],
    limit: int | None,
    half: "Half | None",
    as_json: bool,
) -> None:
    """Compare the parser's graphs of texts with those that people wrote.

    DATA is a FACTUAL table, or its folder, for its test split; a prompt set with annotations, such as GenEval's; or
    graphs that have a prompt.

    \b
    Example:
      sgeval audit parser factual/test.csv
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.audit.findings import Sample
    from sgeval.audit.parser import TITLES, audit_parser, read_labelled
    from sgeval.pipeline.parse import Parser

    lexicon = load_lexicon(lexicon_files)
    graphs = read_labelled(data, lexicon)
    finish(audit_parser(graphs, Parser(parser, lexicon, device), Sample(half, limit), lexicon), TITLES, as_json)


@audit.command("ratings")
@click.argument("data", type=EXISTING)
@options.parser
@options.lexicon
@options.extractor_options
@audit_options
def ratings_command(
    data: Path,
    parser: str | None,
    lexicon_files: tuple[Path, ...],
    config: Path | None,
    limit: int | None,
    half: "Half | None",
    as_json: bool,
    **flags: Any,
) -> None:
    """Correlate G with people's ratings of how well generated images fit their prompts.

    DATA is a CSV file with the columns image, prompt and rating, or a folder that holds it as ratings.csv. --half and
    --limit go by prompt.

    \b
    Example:
      sgeval audit ratings rated/ratings.csv
    """
    from sgcore.lexicon import load_lexicon
    from sgeval.audit.findings import Sample
    from sgeval.audit.ratings import TITLES, RatingsAudit
    from sgeval.models.load import load_announced
    from sgeval.models.settings import read_settings
    from sgeval.pipeline.parse import Parser

    audit, lexicon = RatingsAudit.read(data, Sample(half, limit)), load_lexicon(lexicon_files)
    loaded = load_announced(read_settings(config, flags, guided=True))
    finish(audit.run(loaded, Parser(parser, lexicon, loaded.settings.device), lexicon), TITLES, as_json)


@audit.command("verifier")
@click.argument("data", type=EXISTING)
@images_option
@click.option("--blind", is_flag=True, help="Show grey in place of each photo, to see what the wording gives away.")
@audit_options
@options.extractor_options
def audit_verifier_command(
    data: Path,
    images: Path | None,
    blind: bool,
    half: "Half | None",
    limit: int | None,
    as_json: bool,
    config: Path | None,
    **flags: Any,
) -> None:
    """How well the VLM tells true statements from false ones.

    DATA is a JSON file of VL-CheckList or BLA, or a folder of them.

    \b
    Example:
      sgeval audit verifier VL-CheckList/data/Relation/vg --images VG_100K/ --limit 100
    """
    from sgeval.audit.findings import Sample
    from sgeval.audit.verifier import TITLES, VerifierAudit
    from sgeval.extractors.questions import Verifier
    from sgeval.models.load import load_model
    from sgeval.models.settings import announce, place, read_settings

    given = read_settings(config, flags)
    audit = VerifierAudit(data, images, Sample(half, limit), blind)
    settings, _ = place(given)
    vlm = load_model(settings.vlm, "vlm", device=settings.device, dtype=settings.dtype, scores=True)
    announce(given, settings, vlm.models.values())
    finish(audit.run(vlm, Verifier(settings.yes_weight, settings.caption_weight)), TITLES, as_json)


_JUDGE_TITLES = {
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
    return _JUDGE_TITLES[name] + (f" ({_PARTS.get(part, part.replace('_', '/'))})" if part else "")


@audit.command("judge")
@click.argument("data", type=EXISTING)
@options.answer_judge
@options.lexicon
@options.device
@audit_options
def audit_judge_command(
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
    from sgeval.audit.findings import Sample
    from sgeval.audit.judge import audit_judge
    from sgeval.audit.judge_cases import read_cases
    from sgeval.judges.runner import load_text_judge
    from sgeval.metrics.judging.judge import DEFAULT_JUDGE

    cases = read_cases(data, Sample(half, limit))
    findings = audit_judge(
        cases, load_text_judge(judge or DEFAULT_JUDGE, device or "auto", load_lexicon(lexicon_files))
    )
    finish(findings, {key: _title(key) for key in findings.metrics}, as_json)


@audit.command("stability")
@click.argument("images", nargs=-1, required=True, type=EXISTING, metavar="IMAGE_OR_DIR...")
@click.option("--quality", type=click.IntRange(1, 100), default=85, show_default=True, help="The copy's JPEG quality.")
@click.option("--scale", type=click.FloatRange(0.05, 4), default=0.9, show_default=True, help="The copy's size.")
@audit_options
@options.extractor_options
def audit_stability_command(
    images: tuple[Path, ...],
    quality: int,
    scale: float,
    half: "Half | None",
    limit: int | None,
    as_json: bool,
    config: Path | None,
    **flags: Any,
) -> None:
    """G of a photo against its own copy, and against other photos.

    The first is the ceiling that any model can reach with this extractor. The second is the floor.

    \b
    Example:
      sgeval audit stability photos/ --limit 20
    """
    from sgeval.audit.findings import Sample
    from sgeval.audit.stability import TITLES, audit_stability
    from sgeval.models.load import load_announced
    from sgeval.models.settings import read_settings
    from sgeval.pipeline.extract import images_to_extract

    found = images_to_extract(images, None)
    photos = {name: found[name] for name in Sample(half, limit).choose(found)}
    settings = read_settings(config, flags)
    loaded = load_announced(settings)
    finish(audit_stability(photos, loaded, quality, scale), TITLES, as_json)


@click.command("review")
@click.argument("run", type=EXISTING_FOLDER)
@click.option("-o", "--output", type=FILE, help="Write a labelling sheet to this HTML file.")
@click.option("-n", "size", type=click.IntRange(min=1), default=200, show_default=True, help="Facts on the sheet.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True, help="Chooses the sample.")
@click.option("--labels", type=EXISTING_FILE, multiple=True, help="The CSV that a sheet saved. Repeatable.")
@options.as_json
def review_command(
    run: Path, output: Path | None, size: int, seed: int, labels: tuple[Path, ...], as_json: bool
) -> None:
    """Correct a run's scores with a sample that a person labels.

    First write a sheet, which shows random facts without our verdicts, and label it in a browser. Then pass its CSV,
    for our agreement with the person, and G, U, CCTA and AW-CCTA corrected for our errors.

    \b
    Example:
      sgeval review run/ -n 200 -o sheet.html
      sgeval review run/ --labels sheet.csv
    """
    from sgcore.errors import InputError
    from sgeval.audit.review.labels import Reviewable

    if bool(output) == bool(labels):
        raise click.UsageError("pass either -o FILE.html, to write a sheet, or --labels FILE.csv, to use its labels.")
    sources = map(click.get_current_context().get_parameter_source, ("size", "seed"))
    if labels and ParameterSource.COMMANDLINE in sources:
        raise click.UsageError("-n and --seed go with -o. The CSV says which sample it holds.")
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{output}: the sheet is an HTML file. End its name in .html.")
    if output:
        _write(Reviewable.of(run), output, seed, size, as_json)
    else:
        _correct(Reviewable.of(run), labels, as_json)


def _write(run: "Reviewable", output: Path, seed: int, size: int, as_json: bool) -> None:
    from sgcore.wording import count_of
    from sgeval.audit.review.sheet import write_sheet
    from sgeval.support.console import say, warn

    sheet = write_sheet(run, output, seed, size)
    warn(*sheet.warnings)
    if as_json:
        options.print_json({"output": str(output), "facts": sheet.facts, "seed": seed, "warnings": sheet.warnings})
    else:
        say(f"{output}: {count_of(sheet.facts, 'fact')}. Label them in a browser, save the CSV, and then run:")
        say("  " + shlex.join(["sgeval", "review", str(run.path), "--labels", f"{output.stem}.csv"]))


def _correct(run: "Reviewable", labels: tuple[Path, ...], as_json: bool) -> None:
    from sgeval.audit.review.correction import correct_run, show_review
    from sgeval.audit.review.labels import read_review_labels
    from sgeval.support.console import warn

    review = correct_run(run, read_review_labels(labels, run))
    warn(*review.warnings)
    if as_json:
        options.print_json(review.model_dump(mode="json"))
    else:
        show_review(review)
