"""Dates whose year, month and day each have a column."""

import re
from collections.abc import Collection, Iterator, Sequence

from coref_spark.columns.column import Column
from coref_spark.columns.samples import Sample
from coref_spark.tables.headers import unused

VALID_SHARE = 0.85
_CELLS = (
    r"^(1\d|20)\d\d(\.0)?$",
    r"(?i)^((0?[1-9]|1[0-2])(\.0)?|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)$",
    r"^(0?[1-9]|[12]\d|3[01])(\.0)?$",
)
_UNITS = ("year|yr|y+|jahr|j+|annee|ano", "month|mon|mo|m+|monat|mois|mes", "day|d+|tag|t+|jour|dia")
_FEWEST_VALUES = (2, 12, 28)
"""How many distinct years, months and days the cells must show when the headers give no hint."""


def dates_in_parts(samples: Sequence[Sample], taken: Collection[str]) -> Iterator[Column]:
    """Headers such as `birth_year`, `birth_month` and `birth_day`, or `by`, `bm` and `bd`, differ only in the unit."""
    fitting = [[sample for sample in samples if sample.share(cell) >= VALID_SHARE] for cell in _CELLS]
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
