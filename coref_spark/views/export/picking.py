"""One value for each entity from the cells of a column."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.given import MENTION
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import as_text, is_list
from coref_spark.views.export.cells import as_understood
from coref_spark.views.export.rules import Pick, ranks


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
