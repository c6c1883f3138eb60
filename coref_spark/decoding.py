"""Which encoding bytes are in."""

import codecs

_GUESSED = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]
"""Given all code pages, the library often misreads small tables."""


def encoding_of(sample: bytes, named: str | None = None) -> str:
    """A byte-order mark overrules the encoding that was `named`. The default is UTF-8, whose mark is not removed."""
    from charset_normalizer import from_bytes

    plausible = from_bytes(sample, cp_isolation=_GUESSED, preemptive_behaviour=False)
    found = max(plausible, key=lambda one: one.encoding == "utf_8", default=None)  # it is never valid by chance
    name = found.encoding if found is not None and (found.bom or not named) else named or "utf-8"
    return codecs.lookup(name).name.removesuffix("-sig")
