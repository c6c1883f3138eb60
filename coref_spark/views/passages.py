"""Where in its text a mention stands, and the stretch of text that is shown around it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

REACH = 130
"""The characters shown on either side of a name."""
_LONGEST_WORD, _MOST_NAMES = 20, 50


def passages(
    texts: Sequence[str | None],
    names: Sequence[str | None],
    ids: Sequence[str | None],
    hints: Sequence[int | None],
    reach: int = REACH,
) -> list[list[str]]:
    """For each mention, the text before, at and after its name.

    A name is not looked for inside the longer name of another mention with that text. Mentions that share both text
    and name take its occurrences in the order of their ids. Otherwise a hint says about where the name starts. Without
    one it is taken to be near the middle, since a context is usually cut around its mention.
    """
    sharing: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(range(len(ids)), key=lambda row: _in_reading_order(ids[row] or "")):
        sharing[texts[row] or ""][_tidy(names[row])[: 2 * REACH]].append(row)
    found: list[list[str]] = [[]] * len(ids)
    for written, bearers in sharing.items():
        text = _tidy(written)
        for name, rows in bearers.items():
            longer = [other for other in list(bearers)[:_MOST_NAMES] if name in other and other != name]
            starts = _outside(text, name, longer) if name else []
            for turn, row in enumerate(rows):
                own = starts[turn : turn + 1] if 1 < len(rows) <= len(starts) else starts
                found[row] = _passage(text, name, own, hints[row], reach)
    return found


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split())


def _in_reading_order(id_: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), id_)


def _passage(text: str, name: str, starts: list[int], hint: int | None, reach: int) -> list[str]:
    if not starts:
        return [_cut_end(text, 2 * reach), "", ""]
    expected = (len(text) - len(name)) / 2 if hint is None else hint
    start = min(starts, key=lambda at: abs(at - expected))
    end = start + len(name)
    return [_cut_end(text[:start][::-1], reach)[::-1], text[start:end], _cut_end(text[end:], reach)]


def _outside(text: str, name: str, longer: Iterable[str]) -> list[int]:
    taken = {at + other.index(name) for other in longer for at in _occurrences(text, other)}
    starts = _occurrences(text, name)
    return [at for at in starts if at not in taken] or starts


def _occurrences(text: str, name: str) -> list[int]:
    """As written if possible, else in any case; as whole words if possible."""
    starts: list[int] = []
    while (at := text.find(name, starts[-1] + len(name) if starts else 0)) >= 0:
        starts.append(at)
    if not starts and name.lower() in text.lower():
        starts = [found.start() for found in re.finditer(re.escape(name), text, re.IGNORECASE)]
    return [at for at in starts if _stands_alone(text, at, at + len(name))] or starts


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())


def _cut_end(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    space = text.rfind(" ", most - _LONGEST_WORD, most)
    return text[: space if space > 0 else most] + "…"
