"""Entity ids that last from one run to the next.

The *heir* of an old entity is the new one that holds most of its mentions. A new entity takes the id of the old one,
among those whose heir it is, that gives it the most mentions. Any other gets an id that has never been used.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, where, with_column, with_names
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.hex_ids import as_ids, as_numbers
from coref_spark.tables.keyed import totals
from coref_spark.tables.portable import TEXT

EVENTS = ("created", "changed", "merged", "split", "removed")
CREATED, CHANGED, MERGED, SPLIT, REMOVED = range(len(EVENTS))
CHANGES = pa.schema(
    [*[(name, TEXT) for name in ("old_entity_id", "new_entity_id", "change")], ("mentions", pa.int64())]
)
_NONE, _NO_EVENT = 0, -1
_SIDES = pa.schema([(name, pa.int64()) for name in ("key", "old", "new")])
_OVERLAPS = pa.schema([(name, pa.int64()) for name in ("old", "new", "mentions", "old_size", "is_heir", "group")])
_VERDICTS = pa.schema([(name, pa.int64()) for name in ("old", "entity", "id", "mentions", "event", "is_first")])


def carry_ids(nodes: Dataset, assignments: Dataset, generation: int) -> tuple[Dataset, Dataset]:
    """The nodes with the ids of earlier `assignments`, and CHANGES. No two runs of a history share a `generation`."""
    before = assignments.select("mention_id", "entity_id").map(_before, _SIDES)
    sides = nodes.select("key", "size", "entity").map(_after, _SIDES).union(before)
    overlaps = sides.map_groups("key", _overlaps, _OVERLAPS).map_groups("group", _heirs, _OVERLAPS)
    verdicts = overlaps.map_groups("group", partial(_verdicts, generation), _VERDICTS).cache()
    ids = where(verdicts, lambda table: values(table["is_first"]) > 0).select("entity", "id").cache()
    placed = with_column(nodes, "entity", pa.int64(), lambda table: table["entity"].fill_null(_NONE))
    placed = with_names(placed.join(ids, "entity"), {name: name for name in nodes.schema.names} | {"entity": "id"})
    return placed, verdicts.map(_changes, CHANGES)


def count_changes(changes: Dataset) -> dict[str, int]:
    """The events of each kind, and the mentions that are still there under another id."""

    def count(table: pa.Table) -> list[int]:
        events = values(pc.index_in(table["change"], pa.array(EVENTS, TEXT)))
        reassigned = values(table["mentions"])[(events == MERGED) | (events == SPLIT)]
        return [*np.bincount(events, minlength=len(EVENTS)), reassigned.sum()]

    return dict(zip((*EVENTS, "reassigned_mentions"), totals(changes, count, len(EVENTS) + 1), strict=True))


def _before(table: pa.Table) -> pa.Table:
    columns = [hash_strings(table["mention_id"]), as_numbers(table["entity_id"]), np.full(len(table), _NONE)]
    return pa.table(columns, schema=_SIDES)


def _after(table: pa.Table) -> pa.Table:
    table = table.filter(pc.equal(table["size"], 1))
    return pa.table([table["key"], np.full(len(table), _NONE), table["entity"]], schema=_SIDES)


def _overlaps(table: pa.Table) -> pa.Table:
    order = np.argsort(keys := values(table["key"]))
    firsts = run_starts(keys[order])[:-1]
    old, new = (np.add.reduceat(values(table[side])[order], firsts) for side in ("old", "new"))
    old, new, mentions = _summed(old, new, np.ones(len(old), np.int64))
    return pa.table([old, new, mentions, mentions, 0 * mentions, np.where(old == _NONE, new, old)], schema=_OVERLAPS)


def _summed(old: np.ndarray, new: np.ndarray, mentions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    order = np.argsort(pairs := hash_pairs(old, new))
    firsts = run_starts(pairs[order])[:-1]
    return old[order[firsts]], new[order[firsts]], np.add.reduceat(mentions[order], firsts)


def _heirs(table: pa.Table) -> pa.Table:
    """An old entity with no mention left has `_NONE` for its heir."""
    old, new, mentions = _summed(*(values(table[name]) for name in ("old", "new", "mentions")))
    order = np.lexsort((new, -mentions, new == _NONE, old))
    old, new, mentions = old[order], new[order], mentions[order]
    starts, is_heir = run_starts(old), np.zeros(len(old), np.int64)
    is_heir[starts[:-1]] = old[starts[:-1]] != _NONE
    sizes = np.repeat(np.add.reduceat(mentions, starts[:-1]), np.diff(starts))
    found = pa.table([old, new, mentions, sizes, is_heir, np.where(new == _NONE, old, new)], schema=_OVERLAPS)
    return found.filter((new != _NONE) | (is_heir > 0))


def _verdicts(generation: int, table: pa.Table) -> pa.Table:
    """A new entity takes the id of the first old one that overlaps it, in this order, if it is that one's heir."""
    columns = [values(table[name]) for name in ("old", "new", "mentions", "old_size", "is_heir")]
    old, new, mentions, _, is_heir = columns
    order = np.lexsort((old, -mentions, old == _NONE, -is_heir, new))
    old, new, mentions, old_sizes, is_heir = (column[order] for column in columns)
    starts, is_first = run_starts(new), np.zeros(len(new), bool)
    is_first[starts[:-1]] = True
    ids = np.repeat(np.where(is_heir, old, hash_pairs(new, generation))[starts[:-1]], np.diff(starts))
    intact = (mentions == old_sizes) & np.repeat(np.diff(starts) == 1, np.diff(starts))
    events = np.select(
        [new == _NONE, old == _NONE, is_heir == 0, ~is_first, ~intact],
        [REMOVED, np.where(is_first, CREATED, _NO_EVENT), SPLIT, MERGED, CHANGED],
        _NO_EVENT,
    )
    return pa.table([old, new, ids, mentions, events, (is_first & (new != _NONE)).astype(np.int64)], schema=_VERDICTS)


def _changes(table: pa.Table) -> pa.Table:
    table = table.filter(values(table["event"]) != _NO_EVENT)
    events = values(table["event"])
    old = pa.chunked_array([pa.array(values(table["old"]), mask=events == CREATED)])
    new = pa.chunked_array([pa.array(values(table["id"]), mask=events == REMOVED)])
    columns = [as_ids(old, "e"), as_ids(new, "e"), pa.array(EVENTS, TEXT).take(events), table["mentions"]]
    return pa.table(columns, schema=CHANGES)
