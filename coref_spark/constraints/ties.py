"""Mentions that must be one entity: by `same` constraints, or by sharing a value of a column that `identifies`.

Ties that a rule or a `different` constraint forbids are refused, with the rows at fault.
"""

import logging
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.columns.sides import UNIQUE
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine, renamed, where, with_columns, with_names
from coref_spark.engines.matching import ascending
from coref_spark.errors import InputError
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.tables.keyed import distinct, hash_sums, in_groups, mention_keys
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
_VALUES = pa.schema([("id", pa.int64()), ("value", pa.int64()), ("mention_id", TEXT)])
_BROKEN = pa.schema([("left", TEXT), ("right", TEXT), ("first", pa.int64()), ("last", pa.int64())])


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
        if hash_sums(before, _label_hashes) == hash_sums(members, _label_hashes):
            break
    return members.map_groups("label", _components, TIES).cache()


def retied(before: Dataset | None, after: Dataset | None) -> list[Dataset]:
    """The keys of the mentions that are tied to others than they were."""
    if before and after:
        both = (before, after), (after, before)
        before, after = (one.join(_components_of(other), "component", "anti") for one, other in both)
    return [with_names(ties, {"key": "id"}) for ties in (before, after) if ties]


def rule_values(reader: Reader, column: str, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have a value in a column with a rule, and a hash of each."""
    return Batch(reader, table).exact_values(Column(column, "category"))


def check_ties(engine: Engine, ties: Dataset | None, constraints: Constraints, rows: Dataset, reader: Reader) -> None:
    if ties is None:
        return
    identifying = reader.layout.settings.identifies
    for column, rule in reader.layout.settings.rules():
        if rule in ("distinct", "agree"):
            cells = rows.select(*dict.fromkeys(["mention_id", column])).map(partial(_values, reader, column), _VALUES)
            broken = cells.join(ties, "id", "inner").map_groups("component", partial(_first_broken, rule), _BROKEN)
            for found in broken.collect().sort_by("first")[:1].to_pylist():
                left, right = (f'"{clipped(found[side], 200)}"' for side in ("left", "right"))
                why = _why_tied(constraints, identifying, found["first"], found["last"])
                raise InputError(f"{left} and {right} {_why_apart(column, rule)}, but {why}")
    if identifying and (apart := constraints.hard("different")):
        wanted = engine.distribute(pa.table({"id": np.unique(apart.keys)}))
        components = dict(zip(*ties.join(wanted, "id", "inner").collect().to_pydict().values(), strict=True))
        for row, (first, last) in enumerate(apart.keys.tolist()):
            if components.get(first, first) == components.get(last, last):
                raise InputError(
                    f"{apart.mention(row, 0)} and {apart.mention(row, 1)} are different ({apart.cite(row)}), "
                    f"but {_why_tied(constraints, identifying, first, last)}"
                )


def _components_of(ties: Dataset) -> Dataset:
    return renamed(distinct(with_names(ties, {"key": "component"})), ["component"]).cache()


def _sharing(rows: Dataset, reader: Reader, column: str, warn: bool) -> Dataset:
    read = {"mention_id", column, *(name.name for name in reader.layout.fields[0].columns)}
    rows = rows.select(*(name for name in rows.schema.names if name in read))
    judged = rows.map(partial(_holders, reader, column), _HOLDERS).map_groups("group", _judged, _JUDGED).cache()
    if warn and (common := where(judged, lambda table: table["common"].is_valid()).cache()).count():
        log.warning(
            '%s=identifies is not applied to %s that many unlike names share, such as "%s". '
            "Such a value is only evidence. To join its rows all the same, give them `same` constraints.",
            column,
            counted(common.count(), "value"),
            clipped(min(pc.min(table["common"]).as_py() for table in common.stream()), 80),
        )
    return where(judged, lambda table: table["common"].is_null()).select(*_MEMBERS.names)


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
    table, starts = in_groups(table, "group", "id")
    ids, groups, names, *ends = (values(column) for column in table.columns[:-1])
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


def _least_label(by: str, table: pa.Table) -> pa.Table:
    table, starts = in_groups(table, by, "label")
    return with_columns(table, _MEMBERS, label=np.repeat(values(table["label"])[starts[:-1]], np.diff(starts)))


def _label_hashes(table: pa.Table) -> np.ndarray:
    return hash_pairs(values(table["label"]), 0)


def _components(table: pa.Table) -> pa.Table:
    labels, ids = np.unique([values(table["label"]), values(table["id"])], axis=1)
    starts = run_starts(labels)
    return pa.table([ids, np.repeat(np.add.reduceat(ids, starts[:-1]), np.diff(starts))], schema=TIES)


def _why_apart(column: str, rule: str) -> str:
    if column == UNIQUE:
        return "are rows of one table, which --one-to-one or --reference says has no duplicates"
    relation = "share a value of" if rule == "distinct" else "differ in"
    return f"{relation} {column}, which has the rule {rule} (features.{rule})"


def _why_tied(constraints: Constraints, identifying: tuple[str, ...], first: int, last: int) -> str:
    same = Components.of_hard(constraints)
    if len(set(same.label_of(np.array([first, last])))) == 1:
        cure = "Mend the cells, delete one of these rows, or give its pair the relation withdraw."
        return f"{same.chain(first, last)}. {cure}"
    rules = ", ".join(f"{column}=identifies" for column in identifying)
    return (
        f"the rule {rules} makes them one entity, directly or through other rows. "
        "Mend their cells, or drop one of the two: "
        "--rule COLUMN=none ends a rule, and the relation withdraw ends a constraint."
    )


def _values(reader: Reader, column: str, table: pa.Table) -> pa.Table:
    present, hashes = rule_values(reader, column, table)
    table = table.filter(present)
    return pa.table([mention_keys(table), hashes, table["mention_id"]], schema=_VALUES)


def _first_broken(rule: str, table: pa.Table) -> pa.Table:
    table = ascending(table, "component", "value", "id")
    alike, tied = (np.diff(values(table[name])) == 0 for name in ("value", "component"))
    at = np.flatnonzero(tied & (alike == (rule == "distinct")))
    at = at[np.argsort(values(table["id"])[at])[:1]]
    return pa.table([table[name].take(at + step) for name in ("mention_id", "id") for step in (0, 1)], schema=_BROKEN)
