"""Counts and users' text in messages, and summaries for a notebook."""

from collections.abc import Iterable, Sequence
from html import escape

LONGEST_CELL = 200


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 mention`, `1,200 mentions`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Replace each character that a terminal would act on with a space."""
    return "".join(character if character.isprintable() else " " for character in text)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def html_summary(sentences: Iterable[str], headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Paragraphs above a table. The classes keep Jupyter from typesetting what stands between two dollar signs."""
    paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
    body = "".join(_row("td", row) for row in rows)
    table = f"<table><thead>{_row('th', headers)}</thead><tbody>{body}</tbody></table>" if body else ""
    return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'


def _row(tag: str, cells: Sequence[str]) -> str:
    texts = (escape(clipped(cell, LONGEST_CELL)) for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>"
