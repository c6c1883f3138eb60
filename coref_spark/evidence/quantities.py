"""Quantities in one notation; and numbers, dates and dense vectors as bags whose dot product falls with distance."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import Packed, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets

_BIN_WIDTHS = np.array([0.4, 1.6])
"""In units of the column's spread."""
_UNITS = {
    **dict.fromkeys(("g", "gr", "gram", "grams"), (1, "g")),
    **dict.fromkeys(("kg", "kilo", "kilos", "kilogram", "kilograms"), (1000, "g")),
    **dict.fromkeys(("l", "ltr", "litre", "litres", "liter", "liters"), (1000, "ml")),
    "ml": (1, "ml"),
    "cl": (10, "ml"),
    "gb": (1, "gb"),
    "tb": (1000, "gb"),
}
_QUANTITY = rf"(?P<number>\d{{1,6}}(?:[.,]\d\d?)?) ?(?P<unit>{'|'.join(_UNITS)})\b"


def in_base_units(texts: pa.Array) -> pa.Array:
    """The first quantity of each text in one notation, so that `Rice 1 kg` is `Rice 1000g`."""
    chosen = pc.match_substring_regex(texts, rf"(?i)[ (x]{_QUANTITY}").fill_null(False)
    found = pc.extract_regex(texts.filter(chosen), rf"(?is)^(?P<before>.*?[ (x]){_QUANTITY}(?P<after>.*)$")
    before, numbers, units, after = found.flatten()
    which = pc.index_in(pc.utf8_lower(units), pa.array(list(_UNITS), units.type)).fill_null(0)
    factors, bases = (pa.array(column).take(which) for column in zip(*_UNITS.values(), strict=True))
    amounts = pc.round(pc.multiply(pc.replace_substring(numbers, ",", ".").cast(pa.float64()), factors), 2)
    pieces = (piece.cast(texts.type) for piece in (before, amounts, bases, after, pa.scalar("")))
    return pc.replace_with_mask(texts, chosen, pc.binary_join_element_wise(*pieces))


def number_bags(cells: pa.Array, column: Column) -> Packed:
    """On a fine grid and a coarse one, a value is shared between the two nearest points."""
    numbers = values(cells).astype(np.float64)
    present = np.isfinite(numbers)
    places = (numbers[present, None] / ((column.spread or 1.0) * _BIN_WIDTHS)).clip(-1e17, 1e17)
    points = np.floor(places)[:, :, None].astype(np.int64) + np.arange(2)
    angles = (places - np.floor(places))[:, :, None] * np.pi / 2
    weights = np.concatenate([np.cos(angles), np.sin(angles)], axis=2) / np.sqrt(len(_BIN_WIDTHS))
    ids = hash_pairs((points * len(_BIN_WIDTHS) + np.arange(len(_BIN_WIDTHS))[:, None]).ravel(), 0) | 1
    return bags_of(offsets(present * 2 * len(_BIN_WIDTHS)), ids, weights.round(6))


def vector_bags(cells: pa.Array, column: Column) -> Packed:
    """Vectors less their mean, at unit length. One of another length, or with a gap, is no evidence."""
    width = len(column.centre)
    whole = values(pc.fill_null(pc.equal(pc.list_value_length(cells), width), False)) & (width > 0)
    vectors = values(pc.list_flatten(cells.filter(whole))).reshape(int(whole.sum()), width) - np.array(column.centre)
    norms = np.sqrt(np.square(vectors).sum(axis=1))
    usable = np.isfinite(norms) & (norms > 0)
    whole[whole] = usable
    ids = np.broadcast_to(np.arange(width) * 2 + 1, (int(usable.sum()), width))
    return bags_of(offsets(whole * width), ids, vectors[usable] / norms[usable, None])
