"""The rules of `--pick`, and the order of the columns that they compare by."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds.date import parse_dates
from coref_spark.evidence.kinds.number import parse_numbers
from coref_spark.evidence.notation import with_notation
from coref_spark.evidence.samples import draw
from coref_spark.kernels.buffers import values
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import find_header
from coref_spark.tables.portable import as_text
from coref_spark.uris import shown

SIMPLE_RULES, DATED_RULES = ("commonest", "longest", "min", "max", "all"), ("latest", "earliest")
_TIME = r"(?i)[t ](?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r"\d:\d\d(?:\.\d+)? ?(?P<sign>[+-])(?P<h>\d\d):?(?P<m>\d\d)?$"


class Pick(NamedTuple):
    name: str = "commonest"
    by: Column | None = None
    """The column whose order decides, as a date, a number or text."""


def parse_rules(stored: StoredRun, picks: Mapping[str, str], headers: Mapping[str, str]) -> dict[str, Pick]:
    """The rule of each column that has one. `headers` has the header of each of the run's columns."""
    rules = {}
    for header, text in picks.items():
        place, (name, colon, by) = f"--pick {header}={text}", str(text).partition(":")
        if not (name in DATED_RULES and by) and not (name in SIMPLE_RULES and not colon):
            known = ", ".join([*SIMPLE_RULES, *(f"{rule}:COLUMN" for rule in DATED_RULES)])
            raise InputError(f'{place}: "{text}" is no rule. Give one of {known}.')
        column = _column_of(str(header), headers, place)
        compared = _column_of(by, headers, place) if by else column if name in ("min", "max") else None
        rules[column] = Pick(name, None if compared is None else _ordered(stored, compared))
    return rules


def ranks(cells: pa.Array, column: Column) -> np.ndarray:
    """Numbers in the order of the cells, and NaN for a cell that is not of the column's kind."""
    texts = pc.utf8_trim_whitespace(as_text(cells))
    if column.kind == "date":
        return values(parse_dates(texts, column.notation or "dmy")) * 86_400 + _seconds(texts)
    if column.kind == "number":
        return values(parse_numbers(texts, column.notation or "."))
    return values(pc.rank(pc.utf8_lower(texts), tiebreaker="dense")).astype(float)


def _column_of(header: str, headers: Mapping[str, str], place: str) -> str:
    columns = {**{name: name for name in headers}, **{written: name for name, written in headers.items()}}
    found = find_header(header, list(headers.values()), place) or find_header(header, list(headers), place)
    if found is None:
        raise InputError(f'{place}: the run has no column "{header}". The nearest is "{nearest(header, [*columns])}".')
    return columns[found]


def _ordered(stored: StoredRun, name: str) -> Column:
    """A column that was no evidence, such as the time of the last edit, may hold dates or numbers all the same."""
    for column in stored.model.columns:
        if column.name == name and column.kind in ("date", "number"):
            return column
    rows, settings = stored.table("mentions"), stored.settings.input
    cells = draw(rows.select(*{"mention_id", name}), [name], rows.count(), settings)[name].cells
    for column in (Column(name, "number"), Column(name, "date")):
        if 2 * np.isfinite(ranks(cells, column)).sum() > len(cells):
            return with_notation(column, cells, settings, shown(stored.run.uri))
    return Column(name, "text")


def _seconds(texts: pa.Array) -> np.ndarray:
    """The time of day in UTC, which as evidence a date leaves out."""
    time, zone = pc.extract_regex(texts, _TIME), pc.extract_regex(texts, _ZONE)
    half, hours = values(pc.utf8_lower(pc.struct_field(time, "half")).fill_null("")), _number(time, "h")
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    sign = np.where(values(pc.struct_field(zone, "sign")) == "-", -1, 1)
    minutes = 60 * hours + _number(time, "m") - sign * (60 * _number(zone, "h") + _number(zone, "m"))
    return 60 * minutes + _number(time, "s")


def _number(parts: pa.StructArray, name: str) -> np.ndarray:
    return values(pc.utf8_lpad(pc.struct_field(parts, name).fill_null(""), 1, "0").cast(pa.float64()))
