"""The pictures that the model was shown."""

import base64
from mimetypes import guess_extension
from pathlib import Path

from sgcore.hashing import digest_json
from sgeval.benchmarks.unig2u.items import Item


def source_images(item: Item, scratch: Path) -> tuple[Path, ...]:
    """Those of --data, or else those that newer logs embed, as files in `scratch`."""
    if item.extra.images:
        return tuple(item.extra.images)
    embedded = embedded_images(item)
    for name, content in embedded:
        (scratch / name).write_bytes(content)
    return tuple(scratch / name for name, _ in embedded)


def embedded_images(item: Item) -> list[tuple[str, bytes]]:
    """Each with a file name that comes from its content."""
    media = next((sample.media for sample in item.samples.values() if sample.media), ())
    parts = [entry.partition(",") for entry in media if entry.startswith("data:image/")]
    try:
        return [(digest_json(data)[:32] + _suffix(head), base64.b64decode(data)) for head, _, data in parts]
    except ValueError:
        return []


def _suffix(head: str) -> str:
    return guess_extension(head.removeprefix("data:").partition(";")[0]) or ""
