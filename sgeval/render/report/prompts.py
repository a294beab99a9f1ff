"""The prompts of a run. Its own graphs hold those that a user wrote, and its suite those that were built."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sgcore.errors import InputError
from sgcore.io.json_files import read_record
from sgcore.run import RunFolder, RunRecord
from sgcore.suite import read_suite
from sgeval.benchmarks.registry import bundle_format


def suite_prompts(path: Path, photos: Iterable[Path]) -> dict[str, str]:
    """By item. The suite lies in the run, or around the reference `photos`; one that has changed since is no use."""
    folder = RunFolder(path)
    record = read_record(folder.record, RunRecord)
    bundle = bundle_format(record.benchmark)
    homes = {photo.parent.parent for photo in photos}
    # The items of several folders can share their ids.
    for home in (folder.suite, *(homes if len(homes) == 1 else ())):
        with suppress(InputError, OSError):
            suite = bundle.read(home) if bundle and bundle.recognises(home) else read_suite(home)
            if suite.benchmark == record.benchmark and record.inputs.get("suite", suite.digest) == suite.digest:
                return {prompt.item: prompt.prompt for prompt in suite.prompts}
    return {}
