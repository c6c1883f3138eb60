"""Mentions that must be one entity: by `same` constraints, or by sharing a value of a column that `identifies`."""

import logging
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine, renamed, with_columns
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.tables.keyed import KEYS, distinct, keys_of, mention_keys, picked
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.wording import clipped, counted

log = logging.getLogger(__name__)
TIES = pa.schema([("id", pa.int64()), ("component", pa.int64())])
"""The key of each mention that is tied to another, and the sum of the keys of all that it is tied to."""
UNLIKE_NAMES = 8
"""A value identifies nobody if this many names have it, and no first or last word is in half of them. One person's or
firm's spellings are fewer, or share a word."""
_DUMMY = r"^(0{3,}|1{6,}|9{5,}|x{3,}|0?1234567890?)$"
"""What people type where a form insists on a code."""
_MEMBERS = pa.schema([(name, pa.int64()) for name in ("id", "group", "label")])
_HOLDERS = pa.schema([*((name, pa.int64()) for name in ("id", "group", "name", "first", "last")), ("cell", TEXT)])
_JUDGED = pa.schema([*_MEMBERS, ("common", TEXT)])


def find_ties(engine: Engine, constraints: Constraints, rows: Dataset, reader: Reader, warn: bool) -> Dataset | None:
    """TIES, unless nothing could tie any."""
    sources = [_sharing(rows, reader, column, warn) for column in reader.layout.settings.identifies]
    if len((same := Components.of_hard(constraints)).keys):
        sources.append(engine.distribute(pa.table([same.keys, same.labels, same.labels], schema=_MEMBERS)))
    if not sources:
        return None
    members = sources[0].union(*sources[1:]).cache()
    while len(sources) > 1:
        spread = members.map_groups("id", partial(_least_label, "id"), _MEMBERS)
        before, members = members, spread.map_groups("group", partial(_least_label, "group"), _MEMBERS).cache()
        if before.sum(_tally_labels, 1) == members.sum(_tally_labels, 1):
            break
    return members.map_groups("label", _components, TIES).cache()


def retied(before: Dataset | None, after: Dataset | None) -> list[Dataset]:
    """The keys of the mentions that are tied to others than they were."""
    if before is None or after is None:
        return [renamed(ties.select("id"), KEYS.names) for ties in (before, after) if ties]
    return [
        renamed(picked(one, distinct(keys_of(other, _component)), "anti", _component).select("id"), KEYS.names)
        for one, other in ((before, after), (after, before))
    ]


def rule_values(reader: Reader, column: str, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have a value in a column with a rule, and a hash of each."""
    return Batch(reader, table).exact_values(Column(column, "category"))


def _component(table: pa.Table) -> np.ndarray:
    return values(table["component"])


def _sharing(rows: Dataset, reader: Reader, column: str, warn: bool) -> Dataset:
    read = {"mention_id", column, *(name.name for name in reader.layout.fields[0].columns)}
    rows = rows.select(*(name for name in rows.schema.names if name in read))
    judged = rows.map(partial(_holders, reader, column), _HOLDERS).map_groups("group", _judged, _JUDGED).cache()
    if warn and (common := judged.map(_common, _JUDGED).cache()).count():
        log.warning(
            '%s=identifies is not applied to %s that many unlike names share, such as "%s". '
            "Such a value is only evidence. To join its rows all the same, give them `same` constraints.",
            column,
            counted(common.count(), "value"),
            clipped(min(pc.min(table["common"]).as_py() for table in common.stream()), 80),
        )
    return judged.map(_identified, _MEMBERS)


def _holders(reader: Reader, column: str, table: pa.Table) -> pa.Table:
    if column not in table.column_names:
        return _HOLDERS.empty_table()
    present, hashes = rule_values(reader, column, table)
    table = table.filter(present)
    names, words = Batch(reader, table).names
    starts, stems, cells = offsets(names["words"]), np.append(words["stem"], 0), whole(as_text(table[column]))
    ends = (np.where(names["words"] > 0, stems[at], 0) for at in (starts[:-1], starts[1:] - 1))
    groups = hash_pairs(hashes, int(hash_strings(pa.array([column]))[0]))
    holders = pa.table([mention_keys(table), groups, names["block"].copy(), *ends, cells], schema=_HOLDERS)
    bare = pc.replace_substring_regex(pc.utf8_lower(cells), r"[\s.()/+-]", "")
    return holders.filter(pc.invert(pc.match_substring_regex(bare, _DUMMY)))


def _judged(table: pa.Table) -> pa.Table:
    """The holders of each value that several have, or one row with the cell if it is too `common`."""
    table = table.sort_by([("group", "ascending"), ("id", "ascending")])
    ids, groups, names, *ends = (values(column) for column in table.columns[:-1])
    starts = run_starts(groups)
    group_of, commonest = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), np.zeros(len(starts) - 1, np.int64)
    named = np.unique(hash_pairs(groups, names), return_index=True)[1]
    words = np.concatenate([hash_pairs(groups[named], end[named]) for end in ends])
    is_own = np.append(np.ones(len(named), bool), ends[0][named] != ends[1][named])
    _, firsts, uses = np.unique(words[is_own], return_index=True, return_counts=True)
    np.maximum.at(commonest, np.tile(group_of[named], 2)[is_own][firsts], uses)
    spellings = np.bincount(group_of[named])
    is_common = ((spellings >= UNLIKE_NAMES) & (2 * commonest < spellings))[group_of]
    least = ids[starts[group_of]]
    judged = with_columns(table, _JUDGED, label=least, common=pc.if_else(is_common, table["cell"], None))
    return judged.filter(np.where(is_common, ids == least, np.diff(starts)[group_of] > 1))


def _common(table: pa.Table) -> pa.Table:
    return table.filter(table["common"].is_valid())


def _identified(table: pa.Table) -> pa.Table:
    return table.filter(table["common"].is_null()).select(_MEMBERS.names)


def _least_label(by: str, table: pa.Table) -> pa.Table:
    table = table.sort_by([(by, "ascending"), ("label", "ascending")])
    starts = run_starts(values(table[by]))
    return with_columns(table, _MEMBERS, label=np.repeat(values(table["label"])[starts[:-1]], np.diff(starts)))


def _tally_labels(table: pa.Table, total: np.ndarray) -> None:
    total += (hash_pairs(values(table["label"]), 0) >> 32).sum()


def _components(table: pa.Table) -> pa.Table:
    labels, ids = np.unique([values(table["label"]), values(table["id"])], axis=1)
    starts = run_starts(labels)
    return pa.table([ids, np.repeat(np.add.reduceat(ids, starts[:-1]), np.diff(starts))], schema=TIES)
