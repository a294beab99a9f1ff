from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options
from sgeval.cli.audit import shared

if TYPE_CHECKING:
    from sgeval.audit.sampling import Half


@click.command("verifier")
@click.argument("data", type=options.EXISTING)
@shared.images
@click.option("--blind", is_flag=True, help="Show grey in place of each photo, to see what the wording gives away.")
@shared.audit_options
@options.extractor_options
def command(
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
    from sgeval import models, presets
    from sgeval.audit.sampling import Sample
    from sgeval.audit.verifier import TITLES, VerifierAudit
    from sgeval.extractors.verifier import Verifier

    given = presets.read_settings(config, flags)
    audit = VerifierAudit(data, images, Sample(half, limit), blind)
    settings, _ = presets.place(given)
    vlm = models.open_vlm(settings.vlm, settings.device, settings.dtype, scores=True)
    options.announce(given, settings, [vlm.record])
    shared.finish(audit.run(vlm, Verifier(settings.yes_weight, settings.caption_weight)), TITLES, as_json)
