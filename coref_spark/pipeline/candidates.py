"""Which entities are compared when super-entities are sampled: those that share a key with a fresh one."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset, Engine, Shared
from coref_spark.features.keys import BLOCK, PASSIVE, telling_tokens
from coref_spark.features.weighting import table_size
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import packed, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import PART_COLUMNS, Parts, offsets, part_columns, read_parts
from coref_spark.pipeline.job import Job
from coref_spark.sampler.supers import CANDIDATE, make_panels

CANDIDATES = pa.schema(
    [
        *[(name, pa.int64()) for name in ("key", "order", "id", "size")],
        ("fresh", pa.bool_()),
        ("passive", pa.bool_()),
        *PART_COLUMNS,
    ]
)
TELLING = 3
"""A name with more entities than a panel holds also gets a key for each of this many telling tokens."""
_FRESH, _ACTIVE, _FRESH_ACTIVE, _PRINT = 20, 32, 44, 56
"""One tally holds four counts of a key's entities: all, and from these bits on the fresh, the active, and those that
are both. Above them it adds up fingerprints, which tell two keys that share a slot from one key held twice."""
_FULL = 1 << 12
_CROWDED, _PAIR = 1 << 4, 1 << 5
"""Flags of a slot. Below them is a bit for each sort of holder that has someone to meet; above, a pair's prints."""


def find_candidates(engine: Engine, job: Job, forest: Dataset) -> Dataset:
    """A summary of each entity, once for each key under which it has someone to meet."""
    size = table_size(job.mentions // 8, job.settings.features.hash_bits)
    tally = forest.select("keys", "fresh").sum(_tally_keys, size)
    used = np.flatnonzero(tally & ((1 << _FRESH) - 2))
    counts, flags = tally[used], np.zeros(size, np.uint16)
    entities = counts & ((1 << _FRESH) - 1)
    fresh, active, both = ((counts >> bit) % _FULL + entities // _FULL > 0 for bit in (_FRESH, _ACTIVE, _FRESH_ACTIVE))
    meets = both * 1 + fresh * 2 + active * 4 + 8
    flags[used] = meets + _CROWDED * (entities > job.settings.rounds.panel) + _PAIR * (entities == 2) + (counts >> _PRINT << 8)
    wanted = forest.select("id", "size", "fresh", "keys", *(name for name, _ in PART_COLUMNS))
    return wanted.map(partial(_candidates, job, engine.share(flags)), CANDIDATES)


def open_panels(job: Job, table: pa.Table) -> tuple[Parts, np.ndarray, np.ndarray, np.ndarray]:
    """The summaries in a batch, their records, and the members and starts of the panels."""
    candidates, keys = np.empty(len(table), CANDIDATE), values(table["key"])
    for name in ("id", "size", "fresh", "passive"):
        candidates[name] = values(table[name])
    rows = np.lexsort((candidates["passive"], candidates["id"], values(table["order"]), keys))
    members, starts = make_panels(candidates, rows, run_starts(keys[rows]), job.settings.rounds.panel)
    return read_parts(table, len(job.layout))[0], candidates, members, starts


def keys_of(table: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the key and the kind of key, for each key in a batch of subtrees."""
    keys = packed(table["keys"], np.int64)
    return np.repeat(np.arange(len(table)), np.diff(keys.starts)), keys.data >> 2, keys.data & 3


def _tally_keys(table: pa.Table, tally: np.ndarray) -> None:
    rows, keys, kinds = keys_of(table)
    by_sort = np.array([0, 1 << _ACTIVE, 1 << _FRESH, 1 << _FRESH | 1 << _ACTIVE | 1 << _FRESH_ACTIVE]) + 1
    np.add.at(tally, keys & (len(tally) - 1), by_sort[_sorts(table, rows, kinds)] + (_prints(keys) << _PRINT))


def _sorts(table: pa.Table, rows: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Of each key's holder: 1 if it is active, and 2 more if it is fresh."""
    return (kinds != PASSIVE) + 2 * values(table["fresh"]).view(np.int8)[rows]


def _prints(keys: np.ndarray) -> np.ndarray:
    return keys >> 40 & 63


def _candidates(job: Job, flags: Shared[np.ndarray], table: pa.Table) -> pa.Table:
    rows, keys, kinds = keys_of(table)
    found = flags.value[keys & (len(flags.value) - 1)]
    meets = (found >> _sorts(table, rows, kinds) & 1 > 0) & ((found & _PAIR == 0) | (found >> 8 == 2 * _prints(keys)))
    rows, keys, kinds, found = (column[meets] for column in (rows, keys, kinds, found))
    if not len(rows):
        return CANDIDATES.empty_table()
    chosen, rows = np.unique(rows, return_inverse=True)
    parts, row_starts = read_parts(table, len(job.layout))
    table, lengths = table.select(["id", "size", "fresh"]).take(chosen), np.diff(row_starts)[chosen]
    starts = offsets(lengths)
    members = np.arange(starts[-1]) + np.repeat(row_starts[chosen] - starts[:-1], lengths)
    summaries = sum_parts(parts, members, starts, job.layout.summary_limits())
    tokens = telling_tokens(summaries, np.arange(len(table)), job.telling_fields(), TELLING)
    crowded = np.flatnonzero((found & _CROWDED > 0) & (kinds == BLOCK)).repeat(TELLING)
    telling = tokens[rows[crowded], np.arange(len(crowded)) % TELLING]
    crowded, telling = crowded[telling != 0], telling[telling != 0]
    keys, rows = np.concatenate([keys, hash_pairs(keys[crowded], telling)]), np.concatenate([rows, rows[crowded]])
    passive = np.concatenate([kinds == PASSIVE, np.zeros(len(crowded), bool)])
    columns = {name: table[name] for name in ("id", "size", "fresh")} | part_columns(
        summaries, np.arange(len(table) + 1)
    )
    copies = pa.table({"order": _name_order(summaries) | tokens[:, 0] & 0xFFFFFF, **columns}).take(rows)
    return (
        copies.append_column("key", pa.array(keys)).append_column("passive", pa.array(passive)).select(CANDIDATES.names)
    )


def _name_order(summaries: Parts) -> np.ndarray:
    """Sorts by the sound of the first word, then by block, so that a window holds names that are alike."""
    names = summaries.name_starts[:-1]
    sound = summaries.words["sound"][summaries.word_starts[names]].astype(np.int64)
    return (sound & 31) << 56 | (sound >> 5 & 0xFFFF) << 40 | (summaries.names["block"][names] & 0xFFFF) << 24
