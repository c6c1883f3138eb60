"""Which encoding bytes are in."""

import codecs
from collections.abc import Iterable

_GUESSED = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]
"""Given all code pages, the library often misreads small tables."""
_BY_ACCIDENT = 0.1
"""Fewer of the accents and marks in Windows-1252 text than this share happen to be UTF-8 too, as `É’` is."""


def encoding_of(sample: bytes, whole: Iterable[bytes], named: str | None = None) -> str:
    """A byte-order mark overrules the encoding that was `named`. The default is UTF-8, whose mark is not removed.

    Nearly any bytes are valid Windows-1252, so that answer is refused if it would garble UTF-8 in the `whole` content.
    The stray bytes are then reported where they stand.
    """
    from charset_normalizer import from_bytes

    plausible = from_bytes(sample, cp_isolation=_GUESSED, preemptive_behaviour=False)
    found = max(plausible, key=lambda one: one.encoding == "utf_8", default=None)  # it is never valid by chance
    if found is None or (named and not found.bom) or (found.encoding == "cp1252" and _holds_utf_8(whole)):
        return codecs.lookup(named or "utf-8").name.removesuffix("-sig")
    return codecs.lookup(found.encoding).name


def _holds_utf_8(blocks: Iterable[bytes]) -> bool:
    stray = beyond_ascii = 0
    for text in codecs.iterdecode(blocks, "utf-8", "replace"):
        stray += text.count("\ufffd")
        beyond_ascii += len(text) - len(text.encode("ascii", "ignore"))
    return beyond_ascii - stray > _BY_ACCIDENT * beyond_ascii
