"""Numbers as people write them."""

import pyarrow as pa
import pyarrow.compute as pc

_SPACING = "[ '’]"
_UNITS = "^[$€£¥₹] *| *[$€£¥₹%]$"
_FORMS = {
    ".": rf"^[+-]?((\d+|[1-9]\d{{0,2}}((,|{_SPACING})\d{{3}})+)(\.\d*)?|\.\d+)([eE][+-]?\d{{1,3}})?$",
    ",": rf"^[+-]?((\d+|[1-9]\d{{0,2}}((\.|{_SPACING})\d{{3}})+)(,\d+)?|,\d+)([eE][+-]?\d{{1,3}})?$",
}


def parse_numbers(texts: pa.Array, mark: str) -> pa.Array:
    """Trimmed texts as floats, or null. One such as `1,234` that either decimal mark would explain gets `mark`."""
    encoded = texts.dictionary_encode()
    found = read_with(encoded.dictionary, mark)
    if found.null_count:
        found = pc.coalesce(found, read_with(encoded.dictionary, "." if mark == "," else ","))
    return found.take(encoded.indices)


def read_with(texts: pa.Array, mark: str) -> pa.Array:
    """Only the texts that are numbers under this decimal mark."""
    texts = pc.replace_substring(pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), _UNITS, ""), "−", "-")
    texts = pc.if_else(pc.match_substring_regex(texts, _FORMS[mark]), texts, None)
    digits = pc.replace_substring_regex(texts, rf"^\+|[^0-9eE+\-{mark}]", "")
    return finite(pc.replace_substring(digits, ",", ".").cast(pa.float64()))


def finite(numbers: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_finite(numbers), numbers, None)
