"""Content digests, for fact ids, signatures and resuming."""

import hashlib
import json
from pathlib import Path


def digest_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def fact_id(*content: str) -> str:
    return hashlib.sha256("\x1f".join(content).encode(errors="replace")).hexdigest()[:16]


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
