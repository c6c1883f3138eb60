"""Where else each entity, and each of its open branches, could be. These are the states among which odds are shared.

Only entities that some round found near each other are compared, and an update compares only those that it changed.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, renamed, with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed, places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.index import find_rows, index_keys
from coref_spark.kernels.parts import PART_COLUMNS
from coref_spark.rounds.branches import rivals_between
from coref_spark.rounds.forest import ShardedForest, members_of
from coref_spark.rounds.rows import RIVALLED, row_keys, without_rivals
from coref_spark.sampler.job import Job
from coref_spark.sampler.shares import RIVAL
from coref_spark.tables.keyed import keys_of

_IDS, _PAIRS = pa.schema([("id", pa.int64())]), pa.schema([("left", pa.int64()), ("right", pa.int64())])
_NEAR = pa.schema([*_PAIRS, ("gain", pa.float32())])
_RANKED = pa.schema([*_NEAR, ("is_first", pa.bool_())])
_RECORD = [(name, pa.from_numpy_dtype(RIVAL[name])) for name in RIVAL.names or ()]
_LISTED = pa.schema([("id", pa.int64()), ("own_row", pa.int64()), *_RECORD])
_GATHERED = pa.schema([RIVALLED.field("id"), RIVALLED.field("rivals")])
_READ = ("id", "round", "nodes", *(name for name, _ in PART_COLUMNS))


def with_rivals(job: Job, forest: ShardedForest, earlier: Dataset | None) -> Dataset:
    """RIVALLED. Of the records of an `earlier` forest, those between unchanged subtrees are kept."""
    near, listed = [piece.select(*_NEAR.names) for piece in forest.near], []
    if earlier:
        old = earlier.select("id", "round", "rivals").map(_listed, _LISTED).cache()
        live = keys_of(forest.select("id", "round"), row_keys).cache()
        own, other = (renamed(live, [name]).cache() for name in ("own_row", "row"))
        listed.append(old.join(own, "own_row", "inner").join(other, "row", "inner").map(_kept, _GATHERED))
        stale = old.join(own, "own_row", "anti").union(old.join(other, "row", "anti"))
        near.append(renamed(stale.select("id", "core", "gain"), _NEAR.names))
    if near and job.settings.chain.rivals:
        nearest = _between_subtrees(near[0].union(*near[1:]), forest.select("id", "nodes"), job.settings.chain.rivals)
        sides = forest.select(*_READ, among=nearest.map(_sides, _IDS).cache())
        pairs = nearest.map(_either_way, _PAIRS)
        listed.append(pairs.map_groups_with("left", "right", sides, _indexed, partial(_scored, job), _GATHERED))
    if not listed:
        return without_rivals(forest.rows())
    rivals = listed[0].union(*listed[1:]).map_groups("id", _gathered, _GATHERED)
    return forest.rows().join(rivals.cache(), "id")  # cached, they can go to the forest, which is far larger


def _between_subtrees(near: Dataset, rows: Dataset, most: int) -> Dataset:
    """Each subtree with its `most` nearest. A pair names two mentions, whose subtrees may have changed since."""
    members = members_of(rows)
    for side in ("left", "right"):
        near = near.join(renamed(members, [side, f"{side}_id"]), side, "inner")
    return near.map(partial(_both_ways, most), _RANKED).map_groups("left", partial(_nearest, most), _RANKED).cache()


def _both_ways(most: int, table: pa.Table) -> pa.Table:
    ids = np.array([values(table["left_id"]), values(table["right_id"])])
    pairs = pa.table([ids.ravel(), ids[::-1].ravel(), np.tile(values(table["gain"]), 2)], schema=_NEAR)
    return _nearest(most, pairs.filter(np.tile((ids[0] != ids[1]) & np.isfinite(values(table["gain"])), 2)))


def _nearest(most: int, table: pa.Table) -> pa.Table:
    left, right, gains = map(values, table.columns[:3])
    order = np.lexsort((right, -gains, left))
    order = order[np.sort(np.unique(hash_pairs(left, right)[order], return_index=True)[1])]
    ranks = places_in_runs(left[order])
    return with_columns(table.take(order), _RANKED, is_first=ranks == 0).filter(ranks < most)


def _sides(nearest: pa.Table) -> pa.Table:
    return pa.table([nearest["left"].filter(nearest["is_first"])], schema=_IDS)


def _either_way(nearest: pa.Table) -> pa.Table:
    return pa.table(list(np.sort([values(nearest[side]) for side in _PAIRS.names], 0)), schema=_PAIRS)


def _indexed(table: pa.Table) -> tuple[pa.Table, np.ndarray]:
    return table, index_keys(values(table["id"]))


def _scored(job: Job, sides: tuple[pa.Table, np.ndarray], pairs: pa.Table) -> pa.Table:
    ids = np.unique([values(pairs["left"]), values(pairs["right"])], axis=1)
    rows, ends = np.unique(find_rows(sides[1], ids.ravel()), return_inverse=True)
    subtrees, records = rivals_between(job, table := sides[0].take(rows), *ends.reshape(2, -1))
    return _by_subtree(values(table["id"])[subtrees], records)


def _listed(table: pa.Table) -> pa.Table:
    starts, records = packed(table["rivals"], RIVAL)
    owners = (np.repeat(column, np.diff(starts)) for column in (values(table["id"]), row_keys(table)))
    return pa.table([*owners, *(records[name].copy() for name in _LISTED.names[2:])], schema=_LISTED)


def _kept(listed: pa.Table) -> pa.Table:
    return _by_subtree(values(listed["id"]), np.rec.fromarrays(list(map(values, listed.columns[2:])), RIVAL))


def _gathered(table: pa.Table) -> pa.Table:
    starts, records = packed(table["rivals"], RIVAL)
    return _by_subtree(np.repeat(values(table["id"]), np.diff(starts)), records)


def _by_subtree(ids: np.ndarray, records: np.ndarray) -> pa.Table:
    """Each move once, in an order that no engine affects."""
    moves = hash_pairs(hash_pairs(ids, records["node"].astype(np.int64)), records["core"].copy())
    order = np.lexsort((records["size"], records["gain"], moves, ids))
    once = order[run_starts(moves[order])[:-1]]
    starts = run_starts(ids[once])
    return pa.table([ids[once][starts[:-1]], binaries(Packed(starts, records[once]))], schema=_GATHERED)
