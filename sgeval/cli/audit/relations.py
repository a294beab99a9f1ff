from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgcore.formats.names import READABLE
from sgeval.cli import options
from sgeval.cli.audit import shared

if TYPE_CHECKING:
    from sgeval.audit.sampling import Half

_TITLES = {
    "top_predicate": "Top predicate right",
    "top_predicate_gain": "Gain over that",
    "top_predicate_exact": "Top predicate is the very one labelled",
    "top_relation": "Top predicate and its direction right",
    "objects_found": "Both objects found",
    "candidate_recall": "Among the candidates for verification",
}


@click.command("relations")
@click.argument("data", type=options.EXISTING)
@click.option("--from", "form", type=click.Choice(READABLE), help="The format of DATA, if it is not detected.")
@click.option("--end-to-end", is_flag=True, help="Extract graphs from the photos, and take no object as given.")
@shared.images
@shared.audit_options
@options.extractor_options
def command(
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
    from sgeval.audit.photos import photos_by_path
    from sgeval.audit.relations.job import audit_end_to_end, audit_given
    from sgeval.audit.relations.labels import read_labels
    from sgeval.audit.relations.measures import commonest_predicate
    from sgeval.audit.sampling import Sample
    from sgeval.presets import read_settings

    settings = read_settings(config, flags)
    if not end_to_end and (images or any(flags.values()) or settings.fair_psg or settings.relation_scores):
        raise InputError(
            "given boxes, only the built-in relation model runs. Add --end-to-end to use photos or models."
        )
    labels = read_labels(data, form, Sample(half, limit))
    if end_to_end:
        photos = photos_by_path((scene.graph for scene in labels.scenes), data, images, ", or leave out --end-to-end")
        findings = audit_end_to_end(labels, photos, options.announced_extractor(settings))
    else:
        findings = audit_given(labels, settings)
    titles = _TITLES | {"commonest_predicate": f'Always the commonest, "{commonest_predicate(labels)}"'}
    for key in findings.metrics:
        if "recall@" in key:
            titles[key] = key.replace("mean_recall", "mR").replace("recall", "R").replace("/", " of ")
    shared.finish(findings, titles, as_json)
