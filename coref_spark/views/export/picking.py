"""One value for each entity from the cells of a column, by a rule of `--pick`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import UNKNOWN, Column
from coref_spark.columns.given import MENTION
from coref_spark.columns.kinds.date import parse_dates
from coref_spark.columns.kinds.number import parse_numbers
from coref_spark.columns.notation import undecided, with_notation
from coref_spark.columns.samples import draw
from coref_spark.engines.dataset import with_names
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import plain
from coref_spark.tables.portable import as_text, is_list
from coref_spark.tables.provenance import OURS
from coref_spark.uris import shown
from coref_spark.views.export.cells import Cells, as_understood

SIMPLE_RULES, DATED_RULES = ("commonest", "longest", "min", "max", "all"), ("latest", "earliest")
_ORDERED = ("number", "date")
_TIME = r"(?i)[t ](?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r"\d:\d\d(?:\.\d+)? ?(?P<sign>[+-])(?P<h>\d\d):?(?P<m>\d\d)?$"


class Pick(NamedTuple):
    name: str = "commonest"
    by: Column | None = None
    """The column whose order decides, as a date, a number or text."""


def parse_rules(stored: StoredRun, picks: Mapping[str, str], cells: Cells) -> dict[str, Pick]:
    """The rule of each column that has one."""
    rules = {}
    for header, text in picks.items():
        place, (name, colon, by) = f"--pick {header}={text}", str(text).partition(":")
        if not (name in DATED_RULES and by) and not (name in SIMPLE_RULES and not colon):
            known = ", ".join([*SIMPLE_RULES, *(f"{rule}:COLUMN" for rule in DATED_RULES)])
            raise InputError(f'{place}: "{text}" is no rule. Give one of {known}.')
        column = _column_of(str(header), cells, place)
        compared = _column_of(by, cells, place) if by else column if name in ("min", "max") else None
        rules[column] = Pick(name, None if compared is None else _ordered(stored, cells, compared, place))
    return rules


def ranks(cells: pa.Array, column: Column) -> np.ndarray:
    """Numbers in the order of the cells, and NaN for a cell that is not of the column's kind."""
    texts = pc.utf8_trim_whitespace(as_text(cells))
    if column.kind == "date":
        return values(parse_dates(texts, column.notation or "dmy")) * 86_400 + _seconds(texts)
    if column.kind == "number":
        return values(parse_numbers(texts, column.notation or "."))
    return values(pc.rank(pc.utf8_lower(texts), tiebreaker="dense")).astype(float)


def _column_of(header: str, cells: Cells, place: str) -> str:
    names = {name: name for name in cells.headers if not name.startswith(OURS)}
    for columns in (cells.spellings, names):
        found = [name for written, name in columns.items() if plain(written) == plain(header)]
        if header in columns or len(set(found)) == 1:
            return columns.get(header) or found[0]
    known = [*(names | cells.spellings)]
    raise InputError(f'{place}: the run has no column "{header}". The nearest is "{nearest(header, known)}".')


def _ordered(stored: StoredRun, cells: Cells, name: str, place: str) -> Column:
    """A column that was no evidence, such as the time of the last edit, may hold dates or numbers all the same."""
    rows, settings = with_names(cells.rows, {"mention_id": MENTION, "cells": name}), stored.settings.input
    column = next((one for one in stored.model.columns if one.name == name and one.kind in _ORDERED), None)
    if column is None:
        sample = draw(rows, ["cells"], stored.run.manifest["counts"]["mentions"], settings)["cells"].cells
        kinds = [kind for kind in _ORDERED if 2 * np.isfinite(ranks(sample, Column(name, kind))).sum() > len(sample)]
        if not kinds:
            return Column(name, "text")
        column = replace(with_notation(Column(cells.headers[name], kinds[0]), sample, settings, place), name=name)
    if column.notation == UNKNOWN:
        written = with_names(rows, {cells.headers[name]: "cells"})
        raise undecided(written, Column(cells.headers[name], "date"), shown(stored.run.uri), f"{place} orders by it")
    return column


def _seconds(texts: pa.Array) -> np.ndarray:
    """The time of day in UTC, which as evidence a date leaves out."""
    time, zone = pc.extract_regex(texts, _TIME), pc.extract_regex(texts, _ZONE)
    half, hours = values(pc.utf8_lower(pc.struct_field(time, "half")).fill_null("")), _number(time, "h")
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    sign = np.where(values(pc.struct_field(zone, "sign")) == "-", -1, 1)
    minutes = 60 * hours + _number(time, "m") - sign * (60 * _number(zone, "h") + _number(zone, "m"))
    return 60 * minutes + _number(time, "s")


def _number(parts: pa.StructArray, name: str) -> np.ndarray:
    return values(pc.utf8_lpad(pc.struct_field(parts, name).fill_null(""), 1, "0").cast(pa.float64()))


class Members(NamedTuple):
    """The mentions of some entities, in order of `mention_id`, each with its entity's number and name."""

    table: pa.Table
    entities: np.ndarray
    names: pa.Array
    settings: InputSettings

    @property
    def entity_count(self) -> int:
        return int(self.entities.max()) + 1

    def understood(self, name: str) -> pa.Array:
        """A column's values, which for numbers and dates do not depend on how each file wrote them."""
        return whole(self.table[as_understood(name) if as_understood(name) in self.table.column_names else name])


class Picked(NamedTuple):
    """For each entity: its value, the mention that gave it, and whether its mentions had several values."""

    cells: pa.Array
    sources: pa.Array
    conflicts: np.ndarray


def picked_types(kind: pa.DataType, rule: Pick, ids: pa.DataType) -> tuple[pa.DataType, pa.DataType]:
    """The types of the `cells` and `sources` that `pick` makes of a column."""
    if rule.name != "all":
        return kind, ids
    return pa.list_(kind.value_type if is_list(kind) else kind), pa.list_(ids)


def pick(members: Members, name: str, rule: Pick) -> Picked:
    """Ties go to the commonest value, then to the entity's name, the longest, and the first in the alphabet."""
    cells, rows = whole(members.table[name]), np.arange(len(members.table))
    if rule.name == "all" and is_list(cells.type):
        cells, rows = cells.flatten(), values(pc.list_parent_indices(cells))
    kept = _filled(cells, members.entities[rows], name, members.settings)
    cells, rows = cells.filter(kept), rows[kept]
    meant = cells if is_list(members.table[name].type) else members.understood(name).take(rows)
    texts, entities = pc.utf8_trim_whitespace(as_text(meant).fill_null("")), members.entities[rows]
    _, which, uses = np.unique(hash_pairs(hash_strings(texts), entities), return_inverse=True, return_counts=True)
    is_name = values(pc.equal(texts, members.names.take(rows)).fill_null(False))
    alphabet, lengths = values(pc.rank(texts, tiebreaker="dense")), values(pc.utf8_length(texts))
    merit = _merit(members, rule, lengths, rows)
    order = np.lexsort((alphabet, -lengths, ~is_name, -uses[which], -merit, entities))
    distinct = order[np.sort(np.unique(which[order], return_index=True)[1])]
    counts = np.bincount(entities[distinct], minlength=members.entity_count)
    found = (cells.take(distinct), whole(members.table[MENTION]).take(rows[distinct]))
    starts = pa.array(offsets(counts), pa.int32())
    if rule.name == "all":
        lists = (pa.ListArray.from_arrays(starts, items, mask=pa.array(counts == 0)) for items in found)
        return Picked(next(lists), next(lists), counts > 1)
    best = pa.array(values(starts)[:-1], mask=counts == 0)
    return Picked(found[0].take(best), found[1].take(best), counts > 1)


def _merit(members: Members, rule: Pick, lengths: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A row that lacks what the rule compares comes last."""
    if rule.by is None:
        return lengths * (rule.name == "longest")
    compared = members.understood(rule.by.name)
    order = ranks(compared, rule.by) * (1 if rule.name in ("max", "latest") else -1)
    known = _has_value(compared, rule.by.name, members.settings) & ~np.isnan(order)
    return np.where(known, order, -np.inf)[rows]


def _filled(cells: pa.Array, entities: np.ndarray, name: str, settings: InputSettings) -> np.ndarray:
    """A placeholder counts as a value only if the entity has no other: "NA" may be Namibia."""
    has_value = _has_value(cells, name, settings)
    written = values(pc.match_substring_regex(as_text(cells), r"\pL").fill_null(False)) & (not is_list(cells.type))
    return has_value | written & ~np.isin(entities, entities[has_value])


def _has_value(cells: pa.Array, name: str, settings: InputSettings) -> np.ndarray:
    if name == "name":
        return values(evidence(cells, Column(name, "name"), settings).is_valid())
    return values(trimmed(cells, settings).is_valid())
