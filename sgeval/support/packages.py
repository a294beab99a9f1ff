"""The libraries that sgeval imports, and what to do about one that is missing or broken. Needs none of them."""

import traceback
from dataclasses import dataclass
from importlib import import_module, metadata
from typing import Literal

# Each maps a name for pip to the module to import: for a lazy package, one that loads its compiled parts.
# A package comes after those that it imports.
CORE = {
    **{name: name for name in ("numpy", "pydantic", "pyarrow", "pandas", "networkx", "httpx2")},
    **{
        name: name
        for name in (
            "click",
            "filelock",
            "inflection",
            "jinja2",
            "lemminflect",
            "platformdirs",
            "rich",
            "tenacity",
            "textblob",
        )
    },
    "charset-normalizer": "charset_normalizer",
    "huggingface-hub": "huggingface_hub",
    "pyyaml": "yaml",
    "pillow": "PIL.Image",
    "matplotlib": "matplotlib.figure",
    "pycocotools": "pycocotools.mask",
    "scipy": "scipy.special",
    "scikit-image": "skimage.draw",
}
MODELS = {"torch": "torch", "torchvision": "torchvision", "transformers": "transformers.modeling_utils", "timm": "timm"}
OPTIONAL = {"ray": "ray", "diffusers": "diffusers", "detectron2": "detectron2.layers"}
_MODULES = CORE | MODELS | OPTIONAL
_BY_ROOT = {module.partition(".")[0]: name for name, module in _MODULES.items()}
# Each torchvision is compiled against one torch, so the two are installed together.
_INSTALLED_AS = {"torch": "torch torchvision", "torchvision": "torch torchvision"}


@dataclass(frozen=True)
class Package:
    """`detail` is a broken package's error, or the package that an unchecked one waits for."""

    name: str
    state: Literal["ok", "missing", "broken", "unchecked"]
    detail: str = ""

    @property
    def version(self) -> str | None:
        try:
            return None if self.state == "missing" else metadata.version(self.name)
        except metadata.PackageNotFoundError:
            return None

    @property
    def problem(self) -> str | None:
        if self.state == "missing":
            return f"{self.name} is not installed. Install it with `{self._command('')}`."
        if self.state == "broken":
            return f"{self.name} fails to import ({self.detail}). Mend it with `{self._command('--force-reinstall ')}`."
        return None

    def _command(self, flags: str) -> str:
        if self.name == "detectron2":  # it has no release on PyPI
            return f"conda install {flags}-c conda-forge detectron2"
        return f"pip install {flags}{_INSTALLED_AS.get(self.name, self.name)}"


def check_packages() -> list[Package]:
    """A package that fails because of another is `unchecked`, so that only the one at fault is blamed."""
    found: dict[str, Package] = {}
    for name, module in _MODULES.items():
        # Without torch, transformers carries on with placeholders that fail in many ways.
        if name in MODELS and name != "torch" and found["torch"].problem:
            found[name] = Package(name, "unchecked", "needs torch")
            continue
        try:
            import_module(module)
            found[name] = Package(name, "ok")
        except Exception as error:
            culprit = failed_import(error)
            if culprit and culprit.name == name:
                found[name] = culprit
            elif culprit and culprit.name in found and found[culprit.name].problem:
                found[name] = Package(name, "unchecked", f"needs {culprit.name}")
            else:
                found[name] = Package(name, "broken", summary_of_error(error))
    return list(found.values())


def failed_import(error: BaseException) -> Package | None:
    """The package whose import raised this error, or the error that it wraps. Imports raise all kinds."""
    if error.__cause__ and (package := failed_import(error.__cause__)):
        return package
    if isinstance(error, ModuleNotFoundError) and error.name in _BY_ROOT:
        return Package(_BY_ROOT[error.name], "missing")
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if frame.f_code.co_name == "<module>"]
    for frame in reversed(frames):
        if name := _BY_ROOT.get(str(frame.f_globals.get("__name__")).partition(".")[0]):
            return Package(name, "broken", summary_of_error(error))
    return None


def summary_of_error(error: BaseException) -> str:
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])
