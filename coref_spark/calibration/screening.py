"""In a wide table, which columns are idle: rows that agree in one agree in no other more often than by chance."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.calibration.behaviours import USUAL_PAIRS, prior_of
from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.kinds import KINDS
from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.words import split_words
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD, find_header
from coref_spark.tables.portable import as_text
from coref_spark.wording import counted

log = logging.getLogger(__name__)
WIDE = 14
"""With no more columns than this, none is dropped, and calibration alone makes little of the useless ones."""
SAMPLED_ROWS, PAIRED_ROWS = 400, 60_000
LEAST_EVIDENCE = 14.0
"""The log likelihood ratio of a dependence, which chance reaches in about one of a million pairs of columns."""
_GENERAL = ("text", "list", "category", "number", "date", "identifier", "title")
_ALWAYS_KEPT = 12
"""This many columns with a clear prior, such as email addresses or birth dates, are kept whatever the test finds."""
_ROWS = pa.schema([("key", pa.int64()), ("hashes", pa.large_binary())])
_KEYED = pa.schema([*_ROWS, ("pivot", pa.int64()), ("value", pa.int64())])
_PAIRS = pa.schema([("pivot", pa.int64()), ("agreement", pa.large_binary())])


def without_idle_columns(mentions: Mentions, settings: Settings) -> Mentions:
    """A column whose kind the user gave is never dropped."""
    ranked = sorted(mentions.columns, key=lambda column: column.rank)
    used = [c for c in ranked if c.kind in ("name", "context") or KINDS[c.kind].bag not in (None, "vector")]
    given = {find_header(header, [column.name for column in used], mentions.origin) for header in settings.input.kinds}
    tested = [column for column in used if column.name not in (*STANDARD, *given)]
    if len(tested) <= WIDE or not settings.features.spelling:
        return mentions
    hashed = mentions.rows.map(partial(_hashed, used, settings.input), _ROWS).cache()
    useful = {
        column for column, found in zip(used, _dependent(hashed, len(used), mentions.count), strict=True) if found
    }
    useful.update(
        [one for one in tested if one.kind not in _GENERAL or prior_of(one).pairs > USUAL_PAIRS][:_ALWAYS_KEPT]
    )
    if idle := [column for column in tested if column not in useful]:
        names = ", ".join(column.name for column in idle[:5]) + ", ..." * (len(idle) > 5)
        log.info("Ignoring %s whose agreement says nothing of any other: %s.", counted(len(idle), "column"), names)
    return replace(mentions, columns=tuple(replace(c, kind="ignored") if c in idle else c for c in mentions.columns))


def _hashed(columns: list[Column], settings: InputSettings, table: pa.Table) -> pa.Table:
    """For each cell a hash, or 0. That of a text is its least word's, which two share as often as they share words."""
    hashes = np.zeros((len(table), len(columns)), np.int32)
    for number, column in enumerate(columns):
        cells = as_text(evidence(table[column.name], column, settings))
        if column.kind == "context" or KINDS[column.kind].bag in ("text", "list"):
            starts, words = split_words(cells)
            hashes[np.diff(starts) > 0, number] = np.minimum.reduceat(words | 1, starts[:-1][np.diff(starts) > 0])
        else:
            hashes[:, number] = (hash_strings(cells) | 1) * values(cells.is_valid())
    rows = binaries(Packed(np.arange(len(table) + 1) * len(columns), hashes.reshape(-1)))
    return pa.table([hash_strings(table["mention_id"]), rows], schema=_ROWS)


def _dependent(hashed: Dataset, width: int, count: int) -> np.ndarray:
    sample = _matrix(hashed.map(partial(_drawn, SAMPLED_ROWS / max(count, 1)), _ROWS).collect(), width)
    chances, common = np.ones(width), []
    for number, column in enumerate(sample.T):
        found, uses = np.unique(column[column != 0], return_counts=True)
        chances[number] = (uses @ (uses - 1) + 4) / (uses.sum() * (uses.sum() - 1) + 8)
        common.append(hash_pairs(found[(uses * count > 200 * len(sample)) & (uses > 2)], number))
    keyed = hashed.map(partial(_keyed, PAIRED_ROWS / max(count * width, 1), np.concatenate(common), width), _KEYED)
    pairs = keyed.map_groups("value", partial(_agreement, width), _PAIRS)
    compared, agreed = pairs.sum(partial(_tally, width), 2 * width * width).reshape(2, width, width)
    share = (agreed / compared.clip(min=1)).clip(1e-9, 1 - 1e-9)
    ratio = agreed * np.log(share / chances) + (compared - agreed) * np.log((1 - share) / (1 - chances).clip(1e-9))
    depends = (ratio > LEAST_EVIDENCE) & (share > chances + 0.1) & ~np.eye(width, dtype=bool)
    return depends.any(axis=0) | depends.any(axis=1)


def _matrix(table: pa.Table, width: int) -> np.ndarray:
    return packed(table["hashes"], np.int32).data.reshape(-1, width)


def _is_drawn(keys: np.ndarray, share: float) -> np.ndarray:
    return hash_pairs(keys, 1) % (1 << 40) < share * (1 << 40)


def _drawn(share: float, table: pa.Table) -> pa.Table:
    return table.filter(_is_drawn(values(table["key"]), share))


def _keyed(share: float, common: np.ndarray, width: int, table: pa.Table) -> pa.Table:
    """Repeat each row for each of its values that is drawn. Names, in the first column, are drawn more often."""
    rows, pivots = np.nonzero(hashes := _matrix(table, width))
    found = hash_pairs(hashes[rows, pivots], pivots)
    kept = np.flatnonzero(_is_drawn(found, share) | (pivots == 0) & _is_drawn(found, share * width / 10))
    kept = kept[~np.isin(found[kept], common)]
    return pa.table([*table.take(rows[kept]).columns, pivots[kept], found[kept]], schema=_KEYED)


def _agreement(width: int, table: pa.Table) -> pa.Table:
    """For adjacent rows under a value: 0 where a cell is empty, 1 where two differ, and 2 where they agree."""
    order = np.lexsort((values(table["key"]), found := values(table["value"])))
    paired, hashes = found[order[1:]] == found[order[:-1]], _matrix(table, width)
    one, other = hashes[order[1:][paired]], hashes[order[:-1][paired]]
    states = (((one != 0) & (other != 0)) * (1 + (one == other))).astype(np.uint8)
    rows = binaries(Packed(np.arange(len(states) + 1) * width, states.reshape(-1)))
    return pa.table([values(table["pivot"])[order[1:][paired]], rows], schema=_PAIRS)


def _tally(width: int, table: pa.Table, totals: np.ndarray) -> None:
    states = packed(table["agreement"]).data.reshape(-1, width)
    for least, counts in enumerate(totals.reshape(2, width, width), 1):
        np.add.at(counts, values(table["pivot"]), (states >= least).astype(np.int64))
