"""Columns that say nothing of who a row is about."""

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.date import BIRTH, are_dates
from coref_spark.columns.kinds.identifier import OF_AN_ENTITY
from coref_spark.columns.kinds.number import are_numbers, parse_numbers
from coref_spark.columns.samples import FEW_ROWS, HALF, MOST, Sample
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import plain
from coref_spark.tables.portable import TEXT

ROW_NUMBER_SPAN = 1.2
"""Row numbers span at most this many times the rows, since some rows may have been deleted."""
AFTER_YEAR, BEFORE_YEAR = 1800, 2100
_OFFSETS = {"start", "end", "begin", "startchar", "endchar", "startoffset", "endoffset", "charstart", "charend"}
_LOAD_TIME_HEADER = (
    r"created|updated?|modified|load(ed)?|import(ed)?|ingest\w*|insert(ed)?|export(ed)?|extract(ed)?|synced|etl"
    r"|time ?stamp|ts|zeitstempel|erstellt|geandert"
)
_ROW = r"^(row|line|index|idx|zeile|unnamed)( ?(id|no|nr|num|number|0))?$"
_EVENT_HEADER = rf"{BIRTH}|publi\w+"
_EPOCH, _PAST_THE_HOUR = r"^1\d{9}(\d{3}|\.\d+)?$", r"[T ]\d\d?:(\d[1-9]|[1-9]\d|00:(\d[1-9]|[1-9]\d))"


def reason(sample: Sample) -> str:
    """Why the column is noise, if it is."""
    if not len(sample.cells):
        return "empty"
    if sample.filled == sample.rows >= FEW_ROWS and sample.distinct == 1:
        return "one value throughout"
    if _is_timestamp(sample):
        return "a timestamp"
    if not are_numbers(sample) or ((found := values(parse_numbers(sample.cells, ".").drop_null())) % 1).any():
        return ""
    if plain(sample.header) in _OFFSETS and not ((found > AFTER_YEAR) & (found < BEFORE_YEAR)).all():
        return "offsets into the text"
    return "a row number" if _counts_rows(sample, found) and not sample.hints(OF_AN_ENTITY) else ""


def _is_timestamp(sample: Sample) -> bool:
    if sample.hints(_LOAD_TIME_HEADER):
        return sample.share(_EPOCH) >= MOST or are_dates(sample)
    return sample.share(_PAST_THE_HOUR) > HALF and not sample.hints(_EVENT_HEADER) and are_dates(sample)


def _counts_rows(sample: Sample, found: np.ndarray) -> bool:
    if sample.hints(_ROW) and sample.variety >= MOST:
        return True
    consecutive = len(np.unique(found)) == len(found) and np.ptp(found) < ROW_NUMBER_SPAN * sample.rows
    long_enough = sample.rows >= FEW_ROWS or (sample.rows > 2 and found.min() in (0, 1))
    return bool(consecutive and long_enough and sample.filled == sample.rows)


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return pa.nulls(len(cells), TEXT)


IGNORED = Kind("ignored", _prepares, lambda sample: bool(reason(sample)))
