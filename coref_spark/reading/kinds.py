"""What kind of evidence a column holds, judged from a sample of its cells."""

import logging
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns import Column, Kind
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.reading import dates, numbers
from coref_spark.reading.cells import evidence, vectors
from coref_spark.reading.headers import plain
from coref_spark.reading.lists import BRACKETED
from coref_spark.reading.samples import Sample
from coref_spark.settings.input import InputSettings

log = logging.getLogger(__name__)
MOST = 0.9
FEW_ROWS = 20
"""Below this, one value throughout or a run of numbers may well be chance."""
CATEGORY_WORDS, CATEGORY_BYTES, ITEM_WORDS = 2.0, 32, 5.0
_OFFSETS = {"start", "end", "begin", "startchar", "endchar", "startoffset", "endoffset", "charstart", "charend"}
_CODE_HEADER = re.compile(r"(^|[\W_])(id|key|code|no|nr|zip|postcode|zipcode|phone|tel|isbn|row|index)($|[\W_])", re.I)
_URL, _EMAIL = r"^([a-z]+://|www\.)\S+$", r"^[^\s@;]+@[^\s@;]+$"


class Verdict(NamedTuple):
    kind: Kind
    reason: str = ""
    if_repeated: bool = False
    """Identifiers: a category if rows share them, and otherwise useless."""


def judge(name: str, sample: Sample, settings: InputSettings) -> Verdict:
    cells = sample.cells
    if not len(cells):
        return Verdict("ignored", "empty")
    if sample.filled == sample.rows >= FEW_ROWS and len(cells.unique()) == 1:
        return Verdict("ignored", "one value throughout")
    if _is_vector(cells, settings):
        return Verdict("vector")
    if _share(cells, BRACKETED) >= 0.5:
        return Verdict("list")
    enough = MOST if len(cells) < 4 else min(MOST, 1 - 1 / len(cells))  # one stray cell does not change a kind
    if _share(cells, r"\pN") > 0.5:
        if _valid(dates.parse_dates(cells, "dmy")) >= enough:
            return Verdict("date")
        if _valid(parsed := numbers.parse_numbers(cells, ".")) >= enough:
            return _of_numbers(name, sample, values(parsed.drop_null()))
    return _of_words(cells, settings)


def measured(column: Column, cells: pa.Array, settings: InputSettings, origin: str) -> Column:
    """`column` with the notation, spread or centre that the sampled cells show."""
    if column.kind == "vector":
        lists = vectors(cells, settings).drop_null()
        if not len(lists):
            return column
        evidence(cells, replace(column, centre=(0.0,) * len(lists[0])), settings)
        centre = values(lists.flatten()).reshape(len(lists), -1).mean(axis=0, dtype=np.float64)
        return replace(column, centre=tuple(centre.round(7).tolist()))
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
    only = [
        pc.sum(pc.and_(one.is_valid(), other.is_null())).as_py() for one, other in ((first, second), (second, first))
    ]
    doubtful = cells.filter(pc.not_equal(first, second))
    if bool(only[0]) != bool(only[1]):
        return replace(column, notation=column.notation or ways[bool(only[1])])
    if column.notation or not len(doubtful):
        return column
    where, example = f'{origin}, column "{column.name}"', doubtful[0].as_py()
    if not is_date:
        if "," in example or any(only):
            log.warning('%s: "%s" is read with a decimal point. Set input.decimal to "," if not so.', where, example)
        return replace(column, notation=".")
    if "." in example:  # dates with dots put the day first wherever they are in use
        return replace(column, notation="dmy")
    raise InputError(
        f'{where}: "{example}" could have the day or the month first. Set input.date_order to "dmy" or "mdy".'
    )


def _is_vector(cells: pa.Array, settings: InputSettings) -> bool:
    """Lists of numbers of one length. A few whole numbers are more likely codes, and `1,5` is one number."""
    if _share(cells[:50], r"^[\[({]?[-+\d.eE]*[\s,;|][-+\d.eE\s,;|]*[\])}]?$") < 0.5:
        return False
    lists = vectors(cells, settings)
    lengths = values(pc.list_value_length(lists).drop_null())
    if _valid(lists) < 0.5 or np.mean(lengths == np.median(lengths)) < MOST:
        return False
    fractions = bool((values(lists.flatten()) % 1).any())
    if np.median(lengths) >= 8 or _share(cells, r"^[\[({]") >= MOST:
        return fractions or bool(np.median(lengths) >= 8)
    return (
        fractions and _valid(numbers.parse_numbers(cells, ".")) < 0.5 and _valid(dates.parse_dates(cells, "dmy")) < 0.5
    )


def _of_numbers(name: str, sample: Sample, found: np.ndarray) -> Verdict:
    if (found % 1).any():
        return Verdict("number")
    if plain(name) in _OFFSETS and not ((found > 1800) & (found < 2100)).all():
        return Verdict("ignored", "offsets into the text")
    consecutive = len(np.unique(found)) == len(found) and np.ptp(found) < 1.2 * sample.rows
    long_enough = sample.rows >= FEW_ROWS or (sample.rows > 2 and found.min() in (0, 1))
    if consecutive and long_enough and sample.filled == sample.rows:
        return Verdict("ignored", "a row number")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    if (
        _CODE_HEADER.search(spaced)
        or _share(sample.cells, r"^0\d") > 0.02
        or _share(sample.cells, r"^\+?\d{9,}$") > MOST
    ):
        return Verdict("category", if_repeated=True)
    return Verdict("number")


def _of_words(cells: pa.Array, settings: InputSettings) -> Verdict:
    if _share(cells, _URL) >= 0.5:
        return Verdict("text")
    separators = values(pc.count_substring(cells, settings.list_separator))
    words = values(pc.count_substring_regex(pc.utf8_slice_codeunits(cells, 0, 2000), r"[\pL\pN\pM]+"))
    several = separators > 0
    if several.mean() >= 0.01 and words.sum() <= ITEM_WORDS * (separators + 1).sum():
        return Verdict("list")
    if _share(cells, _EMAIL) >= MOST:
        return Verdict("category")
    if _share(cells, r"^[\w.:/+=#{}-]*\d[\w.:/+=#{}-]*$|^[\d\s()+./-]+$|^[0-9a-f]{6,}$") >= MOST:
        return Verdict("category", if_repeated=True)
    short = words.mean() <= CATEGORY_WORDS and pc.mean(pc.binary_length(cells)).as_py() <= CATEGORY_BYTES
    return Verdict("category" if short else "text")


def _spread(found: np.ndarray) -> float:
    """The median distance between two values that differ."""
    points = np.sort(found)[:: 1 + len(found) // 256] / 2
    distances = np.abs(points[:, None] - points)
    return min(2 * float(np.median(distances[distances > 0])), 1e300) if distances.any() else 1.0


def _share(cells: pa.Array, pattern: str) -> float:
    return float(values(pc.match_substring_regex(cells, pattern)).mean())


def _valid(cells: pa.Array) -> float:
    return float(1 - cells.null_count / len(cells))
