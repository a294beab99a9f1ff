"""setuptools' back end, whose editable installs would otherwise lack the file that keeps the old import names."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403


def build_editable(wheel_directory: str, *arguments: Any, **options: Any) -> str:
    name = build_meta.build_editable(wheel_directory, *arguments, **options)
    with ZipFile(Path(wheel_directory, name), "a") as wheel:
        wheel.write("sgeval-old-names.pth")
    return name
