"""What kind of evidence a column holds, judged from a sample of its cells."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence import dates, numbers
from coref_spark.evidence.cells import vectors
from coref_spark.evidence.columns import Kind
from coref_spark.evidence.lists import BRACKETED
from coref_spark.evidence.samples import Sample
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import plain

MOST, HALF = 0.9, 0.5
ZERO_PADDED_SHARE, SEPARATED_SHARE = 0.02, 0.01
"""Few cells need to start with a zero for numbers to be codes, or to hold a separator for texts to be lists."""
FEW_ROWS = 20
"""Below this, one value throughout or a run of numbers may well be chance."""
ROW_NUMBER_SPAN = 1.2
"""Row numbers span at most this many times the rows, since some rows may have been deleted."""
CATEGORY_WORDS, CATEGORY_BYTES, ITEM_WORDS = 2.0, 32, 5.0
LONG_VECTOR = 8
GLANCED_CELLS, GLANCED_CHARACTERS = 50, 2000
AFTER_YEAR, BEFORE_YEAR = 1800, 2100
_OFFSETS = {"start", "end", "begin", "startchar", "endchar", "startoffset", "endoffset", "charstart", "charend"}
_CODE_HEADER = re.compile(r"(^|[\W_])(id|key|code|no|nr|zip|postcode|zipcode|phone|tel|isbn|row|index)($|[\W_])", re.I)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_URL, _EMAIL = r"^([a-z]+://|www\.)\S+$", r"^[^\s@;]+@[^\s@;]+$"
_ZERO_PADDED, _LONG_DIGITS = r"^0\d", r"^\+?\d{9,}$"
_CODE = r"^[\w.:/+=#{}-]*\d[\w.:/+=#{}-]*$|^[\d\s()+./-]+$|^[0-9a-f]{6,}$"
_SEVERAL_NUMBERS = r"^[\[({]?[-+\d.eE]*[\s,;|][-+\d.eE\s,;|]*[\])}]?$"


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
    if _share(cells, BRACKETED) >= HALF:
        return Verdict("list")
    enough = MOST if len(cells) < 4 else min(MOST, 1 - 1 / len(cells))  # one stray cell does not change a kind
    if _share(cells, r"\pN") > HALF:
        if _valid(dates.parse_dates(cells, "dmy")) >= enough:
            return Verdict("date")
        if _valid(parsed := numbers.parse_numbers(cells, ".")) >= enough:
            return _of_numbers(name, sample, values(parsed.drop_null()))
    return _of_words(cells, settings)


def _is_vector(cells: pa.Array, settings: InputSettings) -> bool:
    """Lists of numbers of one length. A few whole numbers are more likely codes, and `1,5` is one number."""
    if _share(cells[:GLANCED_CELLS], _SEVERAL_NUMBERS) < HALF:
        return False
    lists = vectors(cells, settings)
    lengths = values(pc.list_value_length(lists).drop_null())
    if _valid(lists) < HALF or np.mean(lengths == np.median(lengths)) < MOST:
        return False
    if np.median(lengths) >= LONG_VECTOR:
        return True
    if not (values(lists.flatten()) % 1).any():
        return False
    if _share(cells, r"^[\[({]") >= MOST:
        return True
    return _valid(numbers.parse_numbers(cells, ".")) < HALF and _valid(dates.parse_dates(cells, "dmy")) < HALF


def _of_numbers(name: str, sample: Sample, found: np.ndarray) -> Verdict:
    if (found % 1).any():
        return Verdict("number")
    if plain(name) in _OFFSETS and not ((found > AFTER_YEAR) & (found < BEFORE_YEAR)).all():
        return Verdict("ignored", "offsets into the text")
    consecutive = len(np.unique(found)) == len(found) and np.ptp(found) < ROW_NUMBER_SPAN * sample.rows
    long_enough = sample.rows >= FEW_ROWS or (sample.rows > 2 and found.min() in (0, 1))
    if consecutive and long_enough and sample.filled == sample.rows:
        return Verdict("ignored", "a row number")
    like_codes = _share(sample.cells, _ZERO_PADDED) > ZERO_PADDED_SHARE or _share(sample.cells, _LONG_DIGITS) > MOST
    if like_codes or _CODE_HEADER.search(_CAMEL_HUMP.sub(" ", name)):
        return Verdict("category", if_repeated=True)
    return Verdict("number")


def _of_words(cells: pa.Array, settings: InputSettings) -> Verdict:
    if _share(cells, _URL) >= HALF:
        return Verdict("text")
    separators = values(pc.count_substring(cells, settings.list_separator))
    words = values(pc.count_substring_regex(pc.utf8_slice_codeunits(cells, 0, GLANCED_CHARACTERS), r"[\pL\pN\pM]+"))
    if (separators > 0).mean() >= SEPARATED_SHARE and words.sum() <= ITEM_WORDS * (separators + 1).sum():
        return Verdict("list")
    if _share(cells, _EMAIL) >= MOST:
        return Verdict("category")
    if _share(cells, _CODE) >= MOST:
        return Verdict("category", if_repeated=True)
    short = words.mean() <= CATEGORY_WORDS and pc.mean(pc.binary_length(cells)).as_py() <= CATEGORY_BYTES
    return Verdict("category" if short else "text")


def _share(cells: pa.Array, pattern: str) -> float:
    return float(values(pc.match_substring_regex(cells, pattern)).mean())


def _valid(cells: pa.Array) -> float:
    return float(1 - cells.null_count / len(cells))
