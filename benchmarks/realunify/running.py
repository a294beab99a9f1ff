"""RealUnify from its data. Every prompt is sent as that mode's own file has it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sgcore.errors import InputError
from sgcore.io.json_files import read_entries, write_json
from sgcore.io.paths import first_file, listed
from sgcore.protocols import Ability
from sgcore.wording import as_file_name
from sgeval.benchmarks.chains import Call, Chain, Export, Outcome, Running, Setting, Steps
from sgeval.benchmarks.realunify import CATEGORIES, PROTOCOLS
from sgeval.benchmarks.realunify.data import FILES, OUTPUTS, Puzzle, named_files, read_item, under_image_folder

_TOKENS = 1024
Entry = dict[str, Any]


def _ueg_direct(entry: Entry, source: tuple[Path, ...], file: str) -> Steps:
    [drawn] = yield [Call("draw", "image", entry["prompt"], file=file)]
    return entry | {"generated_image": _path(drawn)}


def _ueg_step(entry: Entry, source: tuple[Path, ...], file: str) -> Steps:
    [rewrite] = yield [Call("answer", "rewrite", entry["new_prompt"], (), _TOKENS)]
    [drawn] = (yield [Call("draw", "image", rewrite.text, file=file)]) if rewrite.text else [Outcome()]
    cut = {"response_truncated": True} if rewrite.truncated else {}
    return entry | {"response": rewrite.text, "generated_image": _path(drawn)} | cut


def _geu_direct(entry: Entry, source: tuple[Path, ...], file: str) -> Steps:
    [said] = yield [Call("answer", "answer", entry["evaluation_prompt"], source, _TOKENS)]
    return entry | {"response": said.text}


def _geu_step(entry: Entry, source: tuple[Path, ...], file: str) -> Steps:
    [edit] = yield [Call("edit", "edit", entry["edit_prompt"], source, file=file)]
    said = Outcome()
    if edit.image:
        [said] = yield [Call("answer", "answer", entry["evaluation_prompt"], (edit.image,), _TOKENS)]
    return entry | {"edit_image": _path(edit), "response": said.text}


def _path(outcome: Outcome) -> str:
    """One null would abort the authors' scorer."""
    return str(outcome.image or "")


_MODES: dict[str, tuple[Any, tuple[Ability, ...], tuple[str, ...]]] = {
    "UEG_direct": (_ueg_direct, ("draw",), ("prompt",)),
    "UEG_step": (_ueg_step, ("answer", "draw"), ("new_prompt",)),
    "GEU_direct": (_geu_direct, ("answer",), ("evaluation_prompt",)),
    "GEU_step": (_geu_step, ("edit", "answer"), ("edit_prompt", "evaluation_prompt")),
}


def _chains(setting: Setting) -> Iterator[Chain]:
    # An item has one place in both of its files, so that a limit chooses pairs however they are ordered.
    places = defaultdict[str, dict[str, int]](dict)
    for mode, path in named_files(setting.data).items():
        (protocol, axis), (steps, needs, prompts) = FILES[mode], _MODES[mode]
        seen = set()
        for place, whole in read_entries(path):
            item = read_item(axis, whole, place)
            if lacking := [name for name in prompts if not (isinstance(whole.get(name), str) and whole[name].strip())]:
                raise InputError(f'{place}: has no "{lacking[0]}". Check that this is the {mode} file of the data set.')
            if item.key in seen:
                raise InputError(f"{place}: is a second item {item.name}. Give each its own index.")
            seen.add(item.key)
            tags, own = (mode, axis, item.task, protocol), places[item.task]
            if not setting.is_wanted(tags, own.setdefault(item.index, len(own))):
                continue
            entry = {name: value for name, value in whole.items() if name not in OUTPUTS}
            source, missing = tuple[Path, ...](), None
            if isinstance(item, Puzzle):
                name = under_image_folder(item.input_image)
                found = name and first_file(setting.data / name)
                source, missing = ((found,), None) if found else ((), str(item.input_image))
            file = f"{mode}/{as_file_name(f'{item.task}_{item.index}')}.png"
            yield Chain(mode, item.task, item.index, tags, needs, partial(steps, entry, source, file), missing=missing)


def _export(export: Export) -> None:
    files = defaultdict[str, list[Entry]](list)
    for chain, entry in export.finished:
        files[chain.mode].append(entry)
    for mode in _MODES:
        if files[mode]:
            write_json(export.folder / f"{mode}.json", files[mode])
        else:
            (export.folder / f"{mode}.json").unlink(missing_ok=True)


RUNNING = Running(
    recognises=lambda folder: any(listed(folder, f"{mode}.json*") for mode in _MODES),
    chains=_chains,
    export=_export,
    tags=[[*_MODES, *CATEGORIES, *(task for own in CATEGORIES.values() for task in own)], PROTOCOLS],
)
