from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgeval.cli import options
from sgeval.cli.audit import shared

if TYPE_CHECKING:
    from sgeval.audit.sampling import Half


@click.command("facts")
@click.argument("data", type=options.EXISTING)
@shared.images
@shared.audit_options
@options.lexicon
@options.extraction
@options.extractor_options
def command(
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
    from sgeval import presets
    from sgeval.audit.facts import TITLES, FactsAudit
    from sgeval.audit.sampling import Sample

    settings = presets.read_settings(config, flags, guided=None)
    audit = FactsAudit(data, images, Sample(half, limit), load_lexicon(lexicon_files))
    ready = presets.prepare_extractor(settings)
    options.announce(settings, ready.settings, ready.models.values())
    shared.finish(audit.run(ready), TITLES, as_json)
