"""Dates as people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import part, trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind, Notation
from coref_spark.columns.samples import HALF, Sample, share_of
from coref_spark.columns.spread import with_spread
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import hints
from coref_spark.tables.portable import TEXT

VALID_SHARE, HINTED_SHARE = 0.7, 0.4
"""How many cells must be dates, without and with a header that says so. The rest may be corrupted."""
BIRTH = r"dob|d o b|bday|born|\w*birth\w*|geb\w*|naissance|nacimiento|nascita"
_HEADER = rf"{BIRTH}|dod|died|death|\w*date|\w*datum|fecha"
_NO_DATE = r"\w*version|ver|release|build|revision|firmware|sort ?code|\w*code|section|clause"
"""Headers under which `1.2.10` and `07-11-33` are no dates."""
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {
    **{spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3], name[:4])},
    **{spelling: number for number in range(1, 99) for spelling in (str(number), f"{number:02}")},
}
_TIME = r"(?:(?:t|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)", r"(?P<m>[a-z]{3,9})"
_UNAMBIGUOUS = (
    r"(?P<y>\d{4})[-/.年] ?(?P<m>\d\d?|[a-z]{3,9})[-/.月] ?(?P<d>\d\d?)日?",
    r"(?P<y>(?:1\d|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    rf"{_DAY}[-/. ]*{_NAME}[-/., ]+{_YEAR}",
    rf"{_NAME}[-. ]+{_DAY}[-, ]+{_YEAR}",
    rf"{_NAME}[-., ]+(?P<y>\d{{4}})(?P<d>)",
    r"(?P<y>[12]\d{3})-(?P<m>\d\d)(?P<d>)",
)
_ORDERS = {
    "dmy": rf"(?P<d>\d\d?)[-/.] ?(?P<m>\d\d?)[-/.] ?{_YEAR}",
    "mdy": rf"(?P<m>\d\d?)[-/.] ?(?P<d>\d\d?)[-/.] ?{_YEAR}",
}
_FIRST_SHORT_YEAR, _FIRST_SHORT_BIRTH = 1950, 1927
"""A two-digit year falls in the century from these on. They are fixed, so results do not depend on the clock."""
_SERIAL, _SERIAL_OF_1970 = r"^(?P<part>[1-5]\d{4})(?:\.\d+)?$", 25569
"""A spreadsheet's count of days, for the years 1927 to 2064."""
_EPOCHS = pa.array([1_01_01, 1753_01_01, 1800_01_01, 1899_12_30, 1899_12_31, 1900_01_01, 1970_01_01, 9999_12_31.0])
"""Where the calendars of databases and spreadsheets begin and end, which is what they show for an unknown date."""
_CLOCK = r"(?i)(?P<part>(?:t|,? +)\d{1,2}:\d\d.*)$"


def are_dates(sample: Sample) -> bool:
    if sample.hints(_HEADER) and sample.share(_SERIAL) >= VALID_SHARE:
        return True
    if sample.hints(_NO_DATE) and not sample.hints(_HEADER) and sample.share(r"\d{4}|\pL") < HALF:
        return False
    enough = HINTED_SHARE if sample.hints(_HEADER) else VALID_SHARE
    return sample.share(r"\pN") > HALF and share_of(parse_dates(sample.cells, "dmy").is_valid()) >= enough


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    """As numbers such as 20240305. One that no calendar has is kept, since it is a typing error away from the truth."""
    if cells.type == pa.date32():
        return _as_numbers(cells)
    texts = trimmed(cells, settings)
    numbers = _in_any_form(texts, "mdy" if column.notation == "mdy" else "dmy", _FIRST_SHORT_YEAR)
    if numbers.null_count == texts.null_count:
        return numbers
    serials = pc.subtract(part(texts, _SERIAL).cast(pa.int32()), pa.scalar(_SERIAL_OF_1970, pa.int32()))
    return pc.coalesce(numbers, _as_numbers(serials.cast(pa.date32())))


def _as_numbers(dates: pa.Array) -> pa.Array:
    return pc.add(pc.add(pc.multiply(pc.year(dates), 1e4), pc.multiply(pc.month(dates), 100)), pc.day(dates))


def _split(numbers: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The years, months and days, which are 0 for a null."""
    known = values(numbers.fill_null(0)).astype(np.int64)
    return known // 10_000, known // 100 % 100, known % 100


def as_days(numbers: pa.Array) -> pa.Array:
    """Prepared dates as days since 1970, and null for one that no calendar has."""
    year, month, day = _split(numbers)
    start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    date = start.astype("datetime64[D]") + (day - 1)
    return pa.array(date.astype(np.int64).astype(float), mask=(month > 12) | (date.astype("datetime64[M]") != start))


def as_iso(days: pa.Array) -> pa.Array:
    return days.cast(pa.int32()).cast(pa.date32()).cast(TEXT)


def _spells(numbers: pa.Array) -> pa.Array:
    return pc.utf8_lpad(numbers.cast(pa.int64()).cast(TEXT), 8, "0")


def _variant(numbers: pa.Array) -> pa.Array:
    """A code that stays the same when day and month are swapped."""
    year, month, day = _split(numbers)
    return pa.array(year * 10_000 + np.minimum(month, day) * 100 + np.maximum(month, day), mask=day == 0).cast(TEXT)


def parse_dates(texts: pa.Array, order: str, first_year: int = _FIRST_SHORT_YEAR) -> pa.Array:
    """Trimmed texts as days since 1970, or null. One such as `01/02/2024` that fits either order gets `order`."""
    return as_days(_in_any_form(texts, order, first_year))


def read_with(texts: pa.Array, order: str) -> pa.Array:
    """Days since 1970 for the texts that are dates in this order, and null for the rest."""
    return as_days(_first_match(texts, (_ORDERS[order],), _FIRST_SHORT_YEAR))


def _in_any_form(texts: pa.Array, order: str, first_year: int) -> pa.Array:
    return _first_match(texts, (*_UNAMBIGUOUS, _ORDERS[order], _ORDERS["mdy" if order == "dmy" else "dmy"]), first_year)


def _first_match(texts: pa.Array, forms: tuple[str, ...], first_year: int) -> pa.Array:
    """By the first form that gives a real date, or else by the first that fits."""
    encoded = texts.dictionary_encode()
    distinct = pc.utf8_lower(encoded.dictionary)
    real = fitting = pa.nulls(len(distinct), pa.float64())
    for form in forms:
        if real.null_count:
            found = _numbers(pc.extract_regex(distinct, f"^{_WEEKDAY}{form}{_TIME}$"), first_year)
            real = pc.coalesce(real, pc.if_else(as_days(found).is_valid(), found, None))
            fitting = pc.coalesce(fitting, found)
    return pc.coalesce(real, fitting).take(encoded.indices)


def _numbers(parts: pa.StructArray, first_year: int) -> pa.Array:
    """A month or a day of 0 or 99 stands for an unknown one."""
    years, months, days = (pc.struct_field(parts, name) for name in "ymd")
    spelling = pc.index_in(months, pa.array(list(_MONTH_NUMBERS), months.type)).fill_null(-1)
    month = np.array([*_MONTH_NUMBERS.values(), 0])[values(spelling)]
    year = values(years.cast(pa.int64()).fill_null(0))
    short = values(pc.equal(pc.binary_length(years), 2).fill_null(False))
    year = np.where(short, first_year + (year - first_year) % 100, year)
    day = values(pc.if_else(pc.equal(days, ""), None, days).cast(pa.int64()).fill_null(1))
    return pa.array(year * 1e4 + month * 100 + day, mask=(month == 0) | (day % 99 == 0))


def _respells(texts: pa.Array, order: str, column: Column, in_use: frozenset[str]) -> pa.Array:
    """Rewrite dates as `2024-03-05`, keeping any time of day."""
    dates = as_iso(parse_dates(texts, order, _FIRST_SHORT_BIRTH if hints(column.name, BIRTH) else _FIRST_SHORT_YEAR))
    timed = pc.binary_join_element_wise(dates, part(texts, _CLOCK).fill_null(""), pa.scalar("", TEXT))
    return pc.coalesce(timed, texts)


def _guesses(example: str, where: str) -> str:
    return "dmy" if "." in example else ""  # dates with dots put the day first wherever they are in use


_DOUBTFUL = r"(^|[a-zA-Z],? )\d\d?[-/.] ?\d\d?[-/.]|[a-zA-Z]{3}[-/., ]+(\d\d?[a-z]*[-, ]+)?\d\d($|[ ,T]+\d+:)"
"""Matches a date with day and month as numbers, or with a year of two digits."""
DATE_ORDER = Notation("date_order", ("dmy", "mdy"), _DOUBTFUL, read_with, _respells, _guesses, odd_among=4)
DATE = Kind(
    "date",
    _prepares,
    are_dates,
    "date",
    _spells,
    _variant,
    dummies=lambda numbers: pc.is_in(numbers, _EPOCHS),
    measures=with_spread(lambda *given: as_days(_prepares(*given))),
    notation=DATE_ORDER,
)
