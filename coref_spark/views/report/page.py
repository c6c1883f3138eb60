"""The template, styles, scripts and data, as one page that can load and send nothing."""

import base64
import hashlib
import json
from collections.abc import Iterable
from importlib import resources
from string import Template
from typing import Any, TypeVar

T = TypeVar("T")
_SCRIPTS = (
    "elements", "place", "charts", "run", "search", "namesakes", "mentions", "records",
    "grouping", "rules", "constraints", "steps", "tray", "corrections",
    "graph", "documents", "joins", "tree",
    "overview", "entities", "links", "threshold", "accuracy", "changes",
    "review", "model", "start",
)  # fmt: skip
_ESCAPED = "<\u2028\u2029"


def render(data: dict[str, Any]) -> str:
    style, script = _static("report.css"), "\n".join(_static(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return Template(_static("page.html")).substitute(policy=policy, style=style, script=script, data=_encode(data))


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
    return resources.files(__package__).joinpath("static").joinpath(name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
