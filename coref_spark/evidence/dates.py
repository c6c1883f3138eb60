"""Dates as people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.kernels.buffers import values

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS, 1)
    for spelling in (name, name[:3], name[:4], str(number), f"{number:02}")
}
_TIME = r"(?:(?:t|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)", r"(?P<m>[a-z]{3,9})"
_UNAMBIGUOUS = (
    r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?|[a-z]{3})[-/.月] ?(?P<d>\d\d?)日?",
    r"(?P<y>(?:1[89]|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    rf"{_DAY}[-/. ]*{_NAME}[-/., ]+{_YEAR}",
    rf"{_NAME}[-. ]+{_DAY}[-, ]+{_YEAR}",
    rf"{_NAME}[-., ]+(?P<y>\d{{4}})(?P<d>)",
    r"(?P<y>[12]\d{3})-(?P<m>\d\d)(?P<d>)",
)
_ORDERS = {
    "dmy": rf"(?P<d>\d\d?)[-/.] ?(?P<m>\d\d?)[-/.] ?{_YEAR}",
    "mdy": rf"(?P<m>\d\d?)[-/.] ?(?P<d>\d\d?)[-/.] ?{_YEAR}",
}
_FIRST_SHORT_YEAR = 1950


def parse_dates(texts: pa.Array, order: str) -> pa.Array:
    """Trimmed texts as days since 1970, or null. One such as `01/02/2024` that fits either order gets `order`."""
    return _first_match(texts, (*_UNAMBIGUOUS, _ORDERS[order], _ORDERS["mdy" if order == "dmy" else "dmy"]))


def read_with(texts: pa.Array, order: str) -> pa.Array:
    """Only the texts that are dates in this order."""
    return _first_match(texts, (_ORDERS[order],))


def _first_match(texts: pa.Array, forms: tuple[str, ...]) -> pa.Array:
    encoded = texts.dictionary_encode()
    distinct = pc.utf8_lower(encoded.dictionary)
    days = pa.nulls(len(distinct), pa.float64())
    for form in forms:
        if days.null_count:
            days = pc.coalesce(days, _days(pc.extract_regex(distinct, f"^{_WEEKDAY}{form}{_TIME}$")))
    return days.take(encoded.indices)


def _days(parts: pa.StructArray) -> pa.Array:
    years, months, days = (pc.struct_field(parts, name) for name in "ymd")
    spelling = pc.index_in(months, pa.array(list(_MONTH_NUMBERS), months.type)).fill_null(-1)
    month = np.array([*_MONTH_NUMBERS.values(), 0])[values(spelling)]
    year = values(years.cast(pa.int64()).fill_null(0))
    short = values(pc.equal(pc.binary_length(years), 2).fill_null(False))
    year = np.where(short, _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100, year)
    day = values(pc.if_else(pc.equal(days, ""), None, days).cast(pa.int64()).fill_null(1))
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = start.astype("datetime64[D]") + (day - 1)
    return pa.array(date.astype(np.int64).astype(float), mask=(month == 0) | (date.astype("datetime64[M]") != start))
