"""The row of totals with which a spreadsheet's table may end, which is no mention, and rows of subtotals."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.tables.formats import Chunk
from coref_spark.tables.portable import Cells, as_text

_TOTAL = "totals?|totale|totaal|sum|summe|gesamt(summe)?|insgesamt|suma|somme|合计|合計|итого"
_LABEL = re.compile(rf"(?i)\W*((grand|overall) )?({_TOTAL})( general| rows| records)?\W*(\d+ ?\w*\W*)?")
_SUBTOTAL = rf"(?i)^\PL*((sub|sous)[ -]?total(\PL.*)?|zwischensumme.*|小[计計]|(.* )?({_TOTAL}))\PL*$"
_NUMBER = r"^[^\pL\d]*\d[^\pL]*$"
_CLOSE = 0.011
"""A total may have been rounded to two decimals."""


def is_labelled_as_totals(row: Sequence[str]) -> bool:
    """Whether the row's only words are such as `Total`."""
    words = _words(row)
    return len(words) == 1 and bool(_LABEL.fullmatch(words[0]))


def may_be_totals(row: Sequence[str]) -> bool:
    """A row without a label has only numbers, and starts with a gap."""
    return is_labelled_as_totals(row) or (any(row) and not _words(row) and not row[0].strip())


def line_of_totals(chunks: Iterable[Chunk], may_count: bool) -> int | None:
    """The last line, if one of its numbers is the sum of those above it or, if it `may_count`, their count."""
    sums, last, line, rows = np.zeros(1), np.zeros(1), 0, -1
    for chunk in (chunk for chunk in chunks if len(chunk.lines)):
        numbers = np.array([_numbers(cells, mark) for cells in chunk.table.columns for mark in ".,"])
        sums, last = sums + np.nansum(numbers, axis=1), numbers[:, -1]
        line, rows = int(chunk.lines[-1]), rows + len(chunk.lines)
    is_sum = (np.abs(sums - 2 * last) < _CLOSE + 1e-12 * np.abs(last)) & (last != 0)
    return line if rows > 1 and (is_sum.any() or (may_count and rows in last)) else None


def lines_of_subtotals(chunk: Chunk) -> Iterator[int]:
    """Rows with numbers and a label, such as Excel's `East Total`, in an early column. The survey judges a last row."""
    for cells in chunk.table.columns[:3]:
        # Arrow 17's indices_nonzero crashes on a column without chunks.
        for at in np.flatnonzero(pc.match_substring_regex(as_text(cells), _SUBTOTAL).fill_null(False))[:100].tolist():
            row = [as_text(column[at : at + 1])[0].as_py() or "" for column in chunk.table.columns]
            is_judged = at == len(chunk.lines) - 1 and is_labelled_as_totals(row)
            if len(_words(row)) == 1 < sum(bool(cell.strip()) for cell in row) and not is_judged:
                yield int(chunk.lines[at])


def _words(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if re.search(r"[^\W\d]", cell)]


def _numbers(cells: Cells, mark: str) -> np.ndarray:
    texts = as_text(cells)
    digits = pc.replace_substring_regex(
        pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None), rf"[^\d{mark}-]", ""
    )
    digits = pc.if_else(pc.match_substring_regex(digits, r"^-?\d{1,18}([.,]\d+)?$"), digits, None)
    return np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False))
