"""Dense vectors, typed as lists of numbers or written in a cell."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.date import parse_dates
from coref_spark.columns.kinds.number import parse_numbers, read_with
from coref_spark.columns.samples import HALF, MOST, Sample, share_of
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, is_list, relisted

LONG_VECTOR, INSPECTED_CELLS, CENTRE_DECIMALS = 8, 50, 7
_SEVERAL_NUMBERS = r"^[\[({]?[-+\d.eE]*[\s,;|][-+\d.eE\s,;|]*[\])}]?$"


def _recognises(sample: Sample) -> bool:
    """Lists of numbers of one length. A few whole numbers are more likely codes, and `1,5` is one number."""
    cells = sample.cells
    if share_of(pc.match_substring_regex(cells[:INSPECTED_CELLS], _SEVERAL_NUMBERS)) < HALF:
        return False
    lists = _vectors(cells, sample.settings)
    lengths = values(pc.list_value_length(lists).drop_null())
    if share_of(lists.is_valid()) < HALF or np.mean(lengths == np.median(lengths)) < MOST:
        return False
    if np.median(lengths) >= LONG_VECTOR:
        return True
    if not (values(lists.flatten()) % 1).any():
        return False
    others = parse_numbers(cells, "."), parse_dates(cells, "dmy")
    return sample.share(r"^[\[({]") >= MOST or all(share_of(other.is_valid()) < HALF for other in others)


def _prepares(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    lists = _vectors(cells, settings)
    lengths = set(pc.list_value_length(lists).drop_null().unique().to_pylist())
    if column.centre and (others := lengths - {len(column.centre)}):
        raise InputError(
            f'Column "{column.name}" has vectors of {len(column.centre)} and of {min(others)} numbers. '
            'Give them all one length, or set its kind to "ignored" under [input.kinds].'
        )
    return lists


def _measures(column: Column, sample: Sample) -> Column:
    lists = _vectors(sample.cells, sample.settings).drop_null()
    if not len(lists):
        return column
    _prepares(lists, replace(column, centre=(0.0,) * len(lists[0])), sample.settings)  # refuses another length
    centre = values(lists.flatten()).reshape(len(lists), -1).mean(axis=0, dtype=np.float64)
    return replace(column, centre=tuple(centre.round(CENTRE_DECIMALS).tolist()))


def _vectors(cells: pa.Array, settings: InputSettings) -> pa.Array:
    """Null for a vector that is empty or has a gap."""
    numeric = is_list(cells.type) and cells.type.value_type not in (TEXT, pa.string())
    lists = cells if numeric else _split(trimmed(cells, settings))
    items = lists.flatten().cast(pa.float32(), safe=False)
    lists = relisted(lists, items)
    sound = values(pc.list_value_length(lists).fill_null(0)) > 0
    gaps = np.flatnonzero(~np.isfinite(values(items)))
    sound[np.searchsorted(values(lists.offsets), gaps, "right") - 1] = False
    return lists if sound.all() else lists.take(pa.array(np.arange(len(lists)), mask=~sound))


def _split(texts: pa.Array) -> pa.Array:
    """Lists of floats, with a null for each item that is not a number."""
    pieces = pc.split_pattern_regex(pc.utf8_trim(texts, "[](){} \t\r\n"), r"\s*[,;|]\s*|\s+")
    try:
        return relisted(pieces, pieces.flatten().cast(pa.float64()))
    except pa.ArrowInvalid:
        return relisted(pieces, read_with(pieces.flatten(), "."))


VECTOR = Kind("vector", _prepares, _recognises, "vector", measures=_measures)
