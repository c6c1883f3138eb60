"""Columns that are composed of others: a date of its year, month and day, and the name in a table that has none."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.cleaning import SPACE, trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kinds.date import as_iso, parse_dates
from coref_spark.columns.kinds.given_name import as_written
from coref_spark.columns.kinds.lists import URL
from coref_spark.columns.kinds.person import ROLE
from coref_spark.columns.samples import HALF, Sample
from coref_spark.engines.dataset import Dataset, with_columns
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT, as_text

DATED_SHARE = 0.85
_CELLS = (
    r"^(1\d|20)\d\d(\.0)?$",
    r"(?i)^((0?[1-9]|1[0-2])(\.0)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)$",
    r"^(0?[1-9]|[12]\d|3[01])(\.0)?$",
)
_UNITS = ("year|yr|y+|jahr|j+|annee|ano", "month|mon|mo|m+|monat|mois|mes", "day|d+|tag|t+|jour|dia")
_FEWEST_VALUES = (2, 12, 28)
"""How many distinct years, months and days the cells must show when the headers give no hint."""
ONE_WORD_SHARE, LONGEST_NAME, VARIED = 0.7, 20, 0.02
_OTHER_NAME = r"maiden|birth|geburtsname|nick ?name|preferred|previous|former|old|alias|rufname"
_NAME = r"\w*name|nom|nombre|nome|naam|label|title|titel|entity|mention|term|bezeichnung"


def with_composed(rows: Dataset, columns: Sequence[Column], settings: InputSettings) -> Dataset:
    """Add the composed columns. A cell that a row has already is kept, and a missing part counts as empty."""
    fields = {field.name: field.type for field in rows.schema} | {column.name: TEXT for column in columns}
    schema = pa.schema(fields.items())
    return rows.map(partial(_with_composed, columns, settings, schema), schema) if columns else rows


def composed_cells(table: pa.Table, column: Column, settings: InputSettings) -> pa.Array:
    nothing = pa.nulls(len(table), TEXT)
    parts = [whole(table[name]) if name in table.column_names else nothing for name in column.parts]
    if column.kind == "date":
        numbers = [pc.replace_substring_regex(trimmed(cells, settings), r"\.0$", "") for cells in parts]
        written = pc.binary_join_element_wise(*numbers, pa.scalar("-", TEXT))
        return pc.coalesce(as_iso(parse_dates(written, "dmy")), written)
    joined = nothing
    for cells in (as_written(cells, settings) for cells in parts):
        joined = pc.coalesce(pc.binary_join_element_wise(joined, cells, SPACE), joined, cells)
    return joined


def dates_in_parts(samples: Sequence[Sample], taken: Collection[str]) -> Iterator[Column]:
    """Headers such as `birth_year`, `birth_month` and `birth_day`, or `by`, `bm` and `bd`, differ only in the unit."""
    fitting = [[sample for sample in samples if sample.share(cell) >= DATED_SHARE] for cell in _CELLS]
    years, months, days = (
        {stem: sample.header for sample in found for stem in _stems(sample, unit)}
        for found, unit in zip(fitting, _UNITS, strict=True)
    )
    stems = sorted(years.keys() & months.keys() & days.keys())
    for stem in stems:
        name = unused("_".join([*stem.split(), "date"]), taken)
        yield Column(name, "date", parts=(years[stem], months[stem], days[stem]))
    if not stems and (parts := _by_cells(fitting)):
        yield Column(unused("date", taken), "date", parts=parts)


def name_parts(samples: Mapping[str, Sample], kinds: Mapping[str, str]) -> tuple[str, ...]:
    """The best source that is filled about as well as any. An author or a contact comes after a title or a firm."""

    def of_kind(*wanted: str) -> list[Sample]:
        return [sample for name, sample in samples.items() if kinds[name] in wanted]

    people = of_kind("person")
    worded = [sample for sample in of_kind("text", "category", "list", "address") if _could_be_names(sample)]
    sources = [
        _best([sample for sample in people if not sample.hints(ROLE)]),
        _both_parts(of_kind("given_name"), of_kind("family_name"), of_kind("category"), roles=False),
        _best(of_kind("payee")),
        _best([sample for sample in [*of_kind("organisation", "title"), *worded] if _is_headed_as_name(sample)]),
        _best([sample for sample in of_kind("organisation", "title") if sample.variety >= VARIED]),
        _best(people),
        _both_parts(of_kind("given_name"), of_kind("family_name"), of_kind("category"), roles=True),
        _best(of_kind("family_name", "given_name")),
        _best(worded),
    ]
    filled = [max((sample.filled for sample in source), default=0) for source in sources]
    best = next(source for source, rows in zip(sources, filled, strict=True) if rows >= HALF * max(filled))
    return tuple(sample.header for sample in best)


def missing_half(name: Sample, samples: Mapping[str, Sample], kinds: Mapping[str, str]) -> str | None:
    """The kind of `name` if it is only part of one, as it is beside `Vorname` or `surname`."""
    own = {kinds[header] for header, sample in samples.items() if not sample.hints(f"{ROLE}|{_OTHER_NAME}|middle")}
    lacking = {"given_name", "family_name"} - own
    return lacking.pop() if len(lacking) == 1 and name.share(r"^\S+$") >= ONE_WORD_SHARE else None


def _with_composed(columns: Sequence[Column], settings: InputSettings, schema: pa.Schema, table: pa.Table) -> pa.Table:
    found = {column.name: composed_cells(table, column, settings) for column in columns}
    for name in found.keys() & set(table.column_names):
        found[name] = pc.coalesce(evidence(as_text(table[name]), Column(name, "name"), settings), found[name])
    return with_columns(table, schema, **found)


def _stems(sample: Sample, unit: str) -> list[str]:
    patterns = rf"(.*?) ?(?:{unit})()", rf"()(?:{unit}) (?:of )?(.*)", rf"(.*) (?:{unit}) (.*)"
    matches = (re.fullmatch(pattern, sample.header_words) for pattern in patterns)
    return [" ".join(match.groups()).strip() for match in matches if match][:1]


def _by_cells(fitting: list[list[Sample]]) -> tuple[str, ...]:
    """Guess from cells only if headers are numbers or single letters: a paper's year, issue and volume look alike."""
    found = [
        [sample.header for sample in samples if sample.distinct >= fewest and sample.hints(r"\d+|[a-z]")]
        for samples, fewest in zip(fitting, _FEWEST_VALUES, strict=True)
    ]
    found[2] = [header for header in found[2] if header not in found[1]]
    return tuple(headers[0] for headers in found) if all(len(headers) == 1 for headers in found) else ()


def _both_parts(given: list[Sample], family: list[Sample], others: list[Sample], roles: bool) -> list[Sample]:
    given, family = (
        sorted(
            (sample for sample in side if not sample.hints(_OTHER_NAME) and sample.hints(ROLE) == roles),
            key=lambda sample: (sample.hints("middle|m ?name"), -sample.filled),
        )
        for side in (given, family)
    )
    return [*given, *family, *(sample for sample in others if sample.hints("suffix"))] if given and family else []


def _best(samples: Sequence[Sample]) -> list[Sample]:
    """The column that tells the most rows apart, in a list that is empty if there is none."""
    return sorted(samples, key=lambda sample: -sample.filled * sample.variety)[:1]


def _is_headed_as_name(sample: Sample) -> bool:
    return sample.hints(_NAME) and sample.variety >= VARIED and not sample.hints("file|user|street|city|job")


def _could_be_names(sample: Sample) -> bool:
    worded = sample.share(r"\pL\pL") >= HALF and sample.share(URL) < HALF and sample.share(r"^\[") < HALF
    return worded and sample.word_count <= LONGEST_NAME and sample.variety >= VARIED
