"""Numbers and dates, read in the notation that each file's own cells prove, and kept as values."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds import KINDS
from coref_spark.evidence.kinds.kind import Notation
from coref_spark.kernels.buffers import values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import LINE_BITS, Provenance, Traced, positions_of

log = logging.getLogger(__name__)
MAJORITY = 4
"""Cells prove a way if they outnumber those of the other way by this factor. The rest may be typing errors."""
_COUNTS = ("first", "second", "doubtful")
_PROOFS = pa.schema([*((name, pa.int64()) for name in ("column", "file", *_COUNTS)), ("example", TEXT)])


class Proof(NamedTuple):
    first: int
    second: int
    """How many cells make sense only in the first way, and only in the second."""
    doubtful: int
    """How many cells need respelling."""
    example: str | None
    """A cell that has a different value in each way."""

    def way(self, notation: Notation) -> str:
        if max(self.first, self.second) < MAJORITY * min(self.first, self.second) or self.first == self.second:
            return ""
        return notation.ways[self.second > self.first]


@dataclass(frozen=True)
class Reading:
    """How one column is written."""

    column: Column
    by_file: dict[int, str]
    """The way of each file that has cells to respell."""
    in_use: frozenset[str]
    """Every way in which a later reader might take the cells."""


def settle(
    table: Traced, columns: Sequence[Column], settings: InputSettings, certain: Mapping[str, str]
) -> list[Reading]:
    """Decide how each text column of numbers or dates is written. `certain` gives the ways that are known."""
    types = table.rows.schema
    written = [column for column in columns if KINDS[column.kind].notation and types.field(column.name).type == TEXT]
    if not written:
        return []
    counted = table.select(*(column.name for column in written)).map(partial(_count, written), _PROOFS).collect()
    return [
        _reading(column, found, table.provenance, settings, certain.get(column.name, ""))
        for column, found in zip(written, _by_file(counted, len(written)), strict=True)
    ]


def with_notation(column: Column, cells: pa.Array, settings: InputSettings, origin: str) -> Column:
    """`column` with the notation that a sample of its cells shows."""
    counted = _count([column], pa.table([cells, np.zeros(len(cells), np.int64)], [column.name, ""]))
    return _reading(column, _by_file(counted, 1)[0], Provenance(origin), settings, "").column


def respelled(table: Traced, readings: Sequence[Reading]) -> Traced:
    rows = table.rows.map(partial(_respelled, readings), table.rows.schema) if readings else table.rows
    return Traced(rows, table.provenance)


def _notation(column: Column) -> Notation:
    notation = KINDS[column.kind].notation
    assert notation is not None
    return notation


def _reading(
    column: Column, proofs: dict[int, Proof], provenance: Provenance, settings: InputSettings, certain: str
) -> Reading:
    """A file that proves nothing follows the setting, or else the run or model, or else the other files."""
    notation = _notation(column)
    chosen = getattr(settings, notation.setting).removeprefix("auto")
    total = Proof(sum(p.first for p in proofs.values()), sum(p.second for p in proofs.values()), 0, None)
    overall = total.way(notation)
    expected, ways = chosen or column.notation, {}
    for file, proof in proofs.items():
        way = certain or proof.way(notation) or expected or overall
        if proof.example and not certain:
            where = f'{provenance.files[file][0] if provenance.files else provenance.origin}, column "{column.name}"'
            way = way or notation.guesses(proof.example, where)
            _warn(proof, notation, way, expected, where)
        ways[file] = way
    usual = certain or overall or expected or next(filter(None, ways.values()), "")
    by_file = {file: way or notation.ways[0] for file, way in ways.items() if proofs[file].doubtful}
    in_use = frozenset([usual, chosen, column.notation, *ways.values()])
    return Reading(replace(column, notation=usual), by_file, in_use)


def _warn(proof: Proof, notation: Notation, way: str, expected: str, where: str) -> None:
    read = f'{where}: "{proof.example}" is read as with input.{notation.setting} = "{way}"'
    if expected and way != expected:
        log.warning('%s, since other cells there make no sense with "%s".', read, expected)
    elif proof.first and proof.second:
        log.warning("%s, but the cells there are written in both ways. Check them.", read)


def _by_file(counted: pa.Table, columns: int) -> list[dict[int, Proof]]:
    proofs: list[dict[int, Proof]] = [{} for _ in range(columns)]
    for row in _summed(counted).sort_by("file").to_pylist():
        proofs[row["column"]][row["file"]] = Proof(*(row[name] for name in Proof._fields))
    return proofs


def _count(columns: Sequence[Column], table: pa.Table) -> pa.Table:
    files, found = values(positions_of(table)) >> LINE_BITS, []
    for number, column in enumerate(columns):
        encoded = pc.utf8_trim_whitespace(whole(table[column.name]).fill_null("")).dictionary_encode()
        texts, notation = encoded.dictionary, _notation(column)
        first, second = (notation.reads(texts, way) for way in notation.ways)
        truths = [
            pc.and_(first.is_valid(), second.is_null()),
            pc.and_(second.is_valid(), first.is_null()),
            pc.match_substring_regex(texts, notation.doubtful),
        ]
        facts = [*(truth.cast(pa.int64()) for truth in truths), pc.if_else(pc.not_equal(first, second), texts, None)]
        cells = [np.full(len(table), number), files, *(fact.take(encoded.indices) for fact in facts)]
        found.append(_summed(pa.table(cells, schema=_PROOFS)))
    return pa.concat_tables(found)


def _summed(proofs: pa.Table) -> pa.Table:
    totals = [*((name, "sum") for name in _COUNTS), ("example", "min")]
    summed = proofs.group_by(["column", "file"], use_threads=False).aggregate(totals)
    return pa.table(summed.select(["column", "file", *map("_".join, totals)]).columns, schema=_PROOFS)


def _respelled(readings: Sequence[Reading], table: pa.Table) -> pa.Table:
    files = values(positions_of(table)) >> LINE_BITS
    for reading in readings:
        column, notation = reading.column, _notation(reading.column)
        cells = whole(table[column.name])
        texts = pc.utf8_trim_whitespace(cells)
        doubtful = values(pc.match_substring_regex(texts, notation.doubtful).fill_null(False))
        for way in notation.ways:
            chosen = pa.array(doubtful & np.isin(files, [file for file, own in reading.by_file.items() if own == way]))
            if chosen.true_count:
                rewritten = notation.respells(texts.filter(chosen), way, column, reading.in_use)
                cells = pc.replace_with_mask(cells, chosen, rewritten)
        table = table.set_column(table.schema.get_field_index(column.name), column.name, cells)
    return table
