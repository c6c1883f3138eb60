"""What a sample shows of a column of numbers, dates or vectors: its notation, spread or centre."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.evidence import dates, numbers
from coref_spark.evidence.cells import evidence, vectors
from coref_spark.evidence.columns import Column
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings

log = logging.getLogger(__name__)
SPREAD_POINTS = 256
CENTRE_DECIMALS = 7


def measured(column: Column, cells: pa.Array, settings: InputSettings, origin: str) -> Column:
    """`column` with the notation, spread or centre that the sampled cells show."""
    if column.kind == "vector":
        return _with_centre(column, cells, settings)
    if column.kind not in ("number", "date"):
        return column
    column = with_notation(column, cells, settings, origin)
    found = evidence(cells, column, settings)
    if found.null_count:
        example = cells.filter(found.is_null())[0].as_py()[:60]
        log.warning(
            '%s: cells of "%s" such as "%s" are no %s, and no evidence.', origin, column.name, example, column.kind
        )
    return replace(column, spread=_spread(values(found.drop_null())))


def with_notation(column: Column, cells: pa.Array, settings: InputSettings, origin: str) -> Column:
    """Cells that can be read only one way settle how the others are read."""
    if column.kind not in ("number", "date"):
        return column
    is_date = column.kind == "date"
    chosen = settings.date_order if is_date else settings.decimal
    if chosen != "auto":
        return replace(column, notation=chosen)
    ways, read = (("dmy", "mdy"), dates.read_with) if is_date else ((".", ","), numbers.read_with)
    first, second = (read(cells, way) for way in ways)
    needed = [
        way for way, is_needed in zip(ways, (_adds(first, second), _adds(second, first)), strict=True) if is_needed
    ]
    if len(needed) == 1:
        return replace(column, notation=column.notation or needed[0])
    doubtful = cells.filter(pc.not_equal(first, second))
    if column.notation or not len(doubtful):
        return column
    where, example = f'{origin}, column "{column.name}"', doubtful[0].as_py()
    if not is_date:
        if "," in example or needed:
            log.warning('%s: "%s" is read with a decimal point. Set input.decimal to "," if not so.', where, example)
        return replace(column, notation=".")
    if "." in example:  # dates with dots put the day first wherever they are in use
        return replace(column, notation="dmy")
    raise InputError(
        f'{where}: "{example}" could have the day or the month first. Set input.date_order to "dmy" or "mdy".'
    )


def _adds(reading: pa.Array, other: pa.Array) -> bool:
    """Whether one reading makes sense of a cell that the other cannot."""
    return bool(pc.any(pc.and_(reading.is_valid(), other.is_null())).as_py())


def _with_centre(column: Column, cells: pa.Array, settings: InputSettings) -> Column:
    lists = vectors(cells, settings).drop_null()
    if not len(lists):
        return column
    evidence(cells, replace(column, centre=(0.0,) * len(lists[0])), settings)  # refuses vectors of another length
    centre = values(lists.flatten()).reshape(len(lists), -1).mean(axis=0, dtype=np.float64)
    return replace(column, centre=tuple(centre.round(CENTRE_DECIMALS).tolist()))


def _spread(found: np.ndarray) -> float:
    """The median distance between two values that differ. They are halved first, so that none overflows."""
    points = np.sort(found)[:: 1 + len(found) // SPREAD_POINTS] / 2
    distances = np.abs(points[:, None] - points)
    return min(2 * float(np.median(distances[distances > 0])), 1e300) if distances.any() else 1.0
