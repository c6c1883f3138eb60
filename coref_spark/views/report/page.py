"""The template, styles, scripts and data, as one page that can load and send nothing."""

import base64
import hashlib
import json
from collections.abc import Iterable
from importlib import resources
from string import Template
from typing import Any, TypeVar

from coref_spark.store.folder import Location

T = TypeVar("T")
_SCRIPTS = {
    "showing": "elements place charts run search namesakes mentions records graph documents joins tree",
    "correcting": "grouping rules constraints steps tray corrections",
    "tabs": "overview entities links threshold accuracy changes review model start",
}
"""By folder, in the order in which they run."""
_TITLE, _HEAD_BYTES = b"<title>coref-spark report</title>", 1024
_ESCAPED = "<\u2028\u2029"


def render(data: dict[str, Any]) -> str:
    scripts = (f"{folder}/{name}.js" for folder, names in _SCRIPTS.items() for name in names.split())
    style, script = _static("report.css"), "\n".join(map(_static, scripts))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return Template(_static("page.html")).substitute(policy=policy, style=style, script=script, data=_encode(data))


def is_report(file: Location) -> bool:
    with file.system.open_input_file(file.path) as opened:
        return _TITLE in opened.read(_HEAD_BYTES)


def weigh(data: Any) -> int:
    """The bytes that this takes up in the page, as an item of a list."""
    return len(_encode(data).encode()) + 1


def as_many_as_fit(items: Iterable[T], room: int) -> list[T]:
    kept = []
    for item in items:
        if (room := room - weigh(item)) < 0:
            break
        kept.append(item)
    return kept


def clip(text: str | None, most: int = 120) -> str | None:
    return text if text is None or len(text) <= most else text[: most - 1] + "…"


def _encode(data: Any) -> str:
    """Without a `<`, no text can close the element that holds the data."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    for character in _ESCAPED:
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def _static(name: str) -> str:
    return resources.files(__package__).joinpath(f"static/{name}").read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
