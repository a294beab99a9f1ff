"""Generated images as people keep them: which file is of which item, and by which generator."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sgcore.errors import ImageError, InputError
from sgcore.ids import digest_file, item_finder
from sgcore.images import images_under, load_image, save_png
from sgcore.io.json_files import read_entries
from sgcore.io.paths import locate
from sgcore.suite import Suite
from sgcore.wording import some_of
from sgeval.benchmarks.prompt_sets.reading import PROMPT_FILES, read_prompt_file

_SAMPLE = re.compile(r"(?:sample|seed|img|image|output|out|gen|generation)?[ _-]?\d+", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+)[_-]\d+")


@dataclass
class ImageSet:
    """One generator's images, by item; further samples are `item~2` and so on. `samples` is what the layout says."""

    images: dict[str, Path] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)
    samples: int = 1
    # Sibling folders that were taken for parts of one generator's images.
    pooled: list[str] = field(default_factory=list)

    def add_samples(self, item: str, paths: list[Path]) -> None:
        self.samples = max(self.samples, len(paths))
        for number, path in enumerate(paths, 1):
            self.add(item if number == 1 else f"{item}~{number}", path)

    def add(self, item: str, path: Path) -> None:
        if (earlier := self.images.setdefault(item, path)).resolve() != path.resolve():
            raise InputError(f"{earlier} and {path} are both the image of item {item!r}. Keep one of them.")


def _key(prompt: str) -> str:
    """File names lose a prompt's punctuation and spaces."""
    return re.sub(r"[\W_]+", "", prompt.casefold())


def _in_order(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path)))


class ImageFolders:
    def __init__(self, suite: Suite) -> None:
        self._items, self._find = suite.items, item_finder(set(suite.items))
        self._by_prompt = defaultdict[str, list[str]](list)
        for prompt in suite.prompts:
            self._by_prompt[_key(prompt.prompt)].append(prompt.item)
        self._given = {graph.id: graph.prompt for graph in suite.graphs if graph.prompt}
        self._categories = {graph.category for graph in suite.graphs}

    def read(self, source: Path) -> dict[str, ImageSet]:
        """By generator. Where there is only one, its name is empty."""
        if source.is_file():
            return {"": self._from_map(source)}
        paths = list(images_under(source))
        self._refuse_shifted(source, paths)
        tops, pooled = defaultdict[str, list[Path]](list), list[str]()
        for path in (path for path in paths if path.parent != source):
            tops[path.relative_to(source).parts[0]].append(path)
        if len(tops) > 1 and not any(self._item_of_folder(source / top, source) for top in tops):
            each = {top: self._read(source / top, own).get("", ImageSet()) for top, own in tops.items()}
            each = {top: found for top, found in each.items() if found.images}
            named = [item for found in each.values() for item in found.images]
            if len(set(named)) < len(named):
                return each
            pooled = [top for top in each if top not in self._categories] if len(each) > 1 else []
        found = self._read(source, paths)
        for images in found.values():
            images.pooled = pooled
        if self._items and paths and not any(images.images for images in found.values()):
            found_names = [path.name for path in paths]
            raise InputError(
                f"{source}: no image is named after an item of the suite (found {some_of(found_names)}). "
                f"Name each after its item, as in {self._items[0]}.png, or after its prompt; "
                "or give each item a folder."
            )
        return found

    def _refuse_shifted(self, source: Path, paths: list[Path]) -> None:
        if len(self._items) < 2 or not all(item.isdecimal() for item in self._items):
            return
        shifted = {int(item) + 1 for item in self._items}
        for names in ({path.stem for path in paths}, {path.relative_to(source).parts[0] for path in paths}):
            is_flat = len(names) == len(paths) or all((source / name).is_dir() for name in names)
            if is_flat and all(map(str.isdecimal, names)) and set(map(int, names)) == shifted and 1 in shifted:
                raise InputError(
                    f"{source}: its images are numbered from 1, and the prompts from 0. Rename the images, "
                    "or give each prompt its id in a CSV or JSON Lines file."
                )

    def _item_of_folder(self, folder: Path, root: Path) -> str | None:
        """By its path or name, or else by the prompt that lies in it."""
        item = self._find("-".join(folder.relative_to(root).parts))
        file = next((folder / name for name in PROMPT_FILES if (folder / name).is_file()), None)
        if file is None:
            return item or self._find(folder.name) or self._only(folder.name)
        prompt = read_prompt_file(file, "").prompt
        item = item or self._only(prompt) or self._find(folder.name)
        if item in self._given and _key(self._given[item]) != _key(prompt):
            raise InputError(
                f"{file}: its prompt, {prompt!r:.100}, is not that of item {item!r}, {self._given[item]!r:.100}. "
                "Build the suite from the prompts that these images were drawn from."
            )
        return item

    def _only(self, prompt: str) -> str | None:
        items = self._by_prompt.get(_key(prompt), [])
        return items[0] if len(items) == 1 else None

    def _read(self, root: Path, paths: list[Path]) -> dict[str, ImageSet]:
        by_folder, loose = defaultdict[Path, list[Path]](list), list[Path]()
        for path in paths:
            by_folder[
                path.parent.parent if path.parent.name == "samples" and path.parent != root else path.parent
            ].append(path)
        in_folders: dict[str, list[Path]] = {}
        stems = [path.stem for path in paths]
        is_repeated = len(set(stems)) < len(stems)
        items = {folder: self._item_of_folder(folder, root) if folder != root else None for folder in by_folder}
        # Folders of seeds, each with an image of every item, can have the names of items too.
        is_transposed = len(set(filter(None, map(self._find, stems)))) == len(self._items) > len(set(items.values()))
        strays, holders = list[str](), {folder.parent for folder, item in items.items() if item}
        for folder, own in by_folder.items():
            item = items[folder]
            is_marked = any(path.parent != folder for path in own) or any((folder / n).is_file() for n in PROMPT_FILES)
            if item is None:
                # An image in a prompt's folder is of that prompt, whatever its number.
                is_beside_items = folder.parent in holders
                loose += own if folder == root or not (is_marked or is_beside_items) else []
                strays += [str(path.relative_to(root)) for path in own if folder != root and is_beside_items]
                continue
            for path in own:
                by_number = self._find(path.stem) if not is_marked and (is_transposed or not is_repeated) else None
                named = by_number or self._only(path.stem) or self._only(_NUMBERED.sub(r"\1", path.stem)) or item
                if named.partition("~")[0] != item:
                    raise InputError(
                        f"{path}: could be of item {item!r}, by its folder, or of {named!r}, by its name. "
                        "Put samples in <item>/samples/, or give each seed's folder a name such as seed-0."
                    )
            in_folders.setdefault(item, []).extend(path for path in own if path.stem.lower() != "grid")
        sets = self._from_folders(in_folders)
        for images in sets.values():
            images.strays += strays + [
                path.name for path in paths if path.parent != root and not in_folders and not loose
            ]
        self._add_loose(sets.setdefault("", ImageSet()) if not sets.keys() - {""} else ImageSet(), loose)
        return sets

    def _from_folders(self, files: Mapping[str, list[Path]]) -> dict[str, ImageSet]:
        """Numbered files are samples. Names that recur in each folder are those of generators."""
        sets = defaultdict[str, ImageSet](ImageSet)
        named = [
            p
            for item, own in files.items()
            if own[1:]
            for p in own
            if not _SAMPLE.fullmatch(p.stem.removeprefix(item).lstrip("~") or "0")
            and _key(_NUMBERED.sub(r"\1", p.stem)) not in self._by_prompt
        ]
        stems = {path.stem for own in files.values() for path in own}
        if named and len(stems) > max(map(len, files.values())):
            raise InputError(
                f"{named[0].parent}: its images could be samples of one generator, or one each of several. "
                "Number the samples (0.png, 1.png), or name each generator's image alike in every folder."
            )
        for item, own in files.items():
            for path in own if named else ():
                sets[path.stem].add(item, path)
            if not named:
                sets[""].add_samples(item, _in_order(own))
        return dict(sets) or {"": ImageSet()}

    def _add_loose(self, found: ImageSet, paths: list[Path]) -> None:
        by_prompt = defaultdict[str, list[Path]](list)
        for path in paths:
            name = path.stem.strip() or path.name
            keys = (_key(text) for text in (name, _NUMBERED.sub(r"\1", name)))
            if item := self._find(name):
                found.add(item, path)
            elif key := next((key for key in keys if key in self._by_prompt), None):
                by_prompt[key].append(path)
            else:
                found.strays.append(path.name)
        for key, own in by_prompt.items():
            self._deal(found, self._by_prompt[key], _in_order(own))

    def _deal(self, found: ImageSet, items: list[str], paths: list[Path]) -> None:
        """Items that share a prompt share its images equally."""
        size, rest = divmod(len(paths), len(items))
        if rest:
            raise InputError(
                f"{paths[0]}: items {some_of(items)} share its prompt, and its {len(paths)} images cannot be shared "
                "equally. Name each image after its item."
            )
        for number, item in enumerate(items):
            found.add_samples(item, paths[number * size : (number + 1) * size])

    def _from_map(self, file: Path) -> ImageSet:
        entries, found = [entry for _, entry in read_entries(file)], ImageSet()
        remedy = "Write one JSON object from each id or prompt to its image's path, or to a list of them."
        if len(entries) != 1 or not isinstance(entries[0], dict):
            raise InputError(f"{file}: is no map of images. {remedy}")
        for key, value in entries[0].items():
            names = value if isinstance(value, list) else [value]
            if not all(isinstance(name, str) for name in names):
                raise InputError(f"{file}: {key!r:.100} leads to no path. {remedy}")
            paths = [path if (path := locate(file.parent, name)).is_file() else Path(name) for name in names]
            if absent := [path for path in paths if not path.is_file()]:
                raise InputError(
                    f"{file}: names {absent[0]}, which does not exist. Write paths from this file's folder."
                )
            items = [item] if (item := self._find(key)) else self._by_prompt.get(_key(key), [])
            # A map has each prompt once, however many items share it.
            for item in items:
                found.add_samples(item, paths)
            found.strays += [] if items else [key]
        if self._items and not found.images:
            raise InputError(f"{file}: none of its keys is an item or a prompt of the suite. {remedy}")
        return found


def cut_grids(found: ImageSet, grid: tuple[int, int], folder: Path) -> ImageSet:
    """Each file is `grid` rows and columns of samples. The tiles are written to `folder`, row by row."""
    rows, columns = grid
    tiles = ImageSet(strays=found.strays, samples=found.samples * rows * columns)
    for name, path in found.images.items():
        item, _, sample = name.rpartition("~") if re.search(r"~\d+$", name) else (name, "", "1")
        try:
            image = load_image(path)
        except ImageError:
            image = None  # each of its samples is then reported as unreadable
        if image and (image.width % columns or image.height % rows):
            raise InputError(
                f"{path}: {image.width} by {image.height} pixels are no grid of {rows}x{columns}. Check --grid."
            )
        for number in range(rows * columns):
            tile, place = path, (int(sample) - 1) * rows * columns + number + 1
            if image:
                width, height, (row, column) = image.width // columns, image.height // rows, divmod(number, columns)
                tile = folder / f"{digest_file(path)[:16]}-{rows}x{columns}-{number}.png"
                if not tile.is_file():
                    save_png(image.crop((column * width, row * height, (column + 1) * width, (row + 1) * height)), tile)
            tiles.images[item if place == 1 else f"{item}~{place}"] = tile
    return tiles
