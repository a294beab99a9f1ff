"""The page's text. Templates escape every value, and the script gets its data as JSON that holds no markup."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from sgcore import __version__
from sgcore.wording import as_score, count_of
from sgeval.drawing.style import MARK_COLORS
from sgeval.summary_tables import HEADERS, HEADLINE, TITLES, as_interval

# They form one module, in this order.
_SCRIPTS = ("state.js", "filters.js", "pictures.js", "detail.js", "controls.js", "page.js")
_STYLES = ("page.css", "explorer.css")


def render(data: dict[str, Any], **parts: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"as_score": as_score, "as_interval": as_interval, "count_of": count_of, "as_width": _as_width}
    script = "\n".join(map(_read, _SCRIPTS))
    colors = [f".color-{number} {{ --mark: rgb{color}; }}" for number, color in enumerate(MARK_COLORS)]
    text = json.dumps(data | {"colors": len(colors)}, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    return templates.get_template("page.html").render(
        data=Markup(text.replace("<", "\\u003c")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup("\n".join([*map(_read, _STYLES), *colors])),
        version=__version__,
        metric_headers=HEADERS,
        headline_titles=[TITLES[name] for name in HEADLINE],
        **parts,
    )


def _read(name: str) -> str:
    return (files("sgeval.report") / "page" / name).read_text(encoding="utf-8")


def _as_width(share: float) -> str:
    return f"{min(max(share, 0), 1):.1%}"
