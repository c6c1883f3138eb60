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
from coref_spark.kernels.parts import PART_COLUMNS, Parts, part_columns, read_parts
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
_FRESH, _ACTIVE = 21, 42
"""One tally holds three counts: of a key's entities, of the fresh ones, and of those that are not passive."""
_USEFUL, _CROWDED = 1, 2


def find_candidates(engine: Engine, job: Job, forest: Dataset) -> Dataset:
    """A summary of each entity, once for each of its useful keys."""
    size = table_size(job.mentions // 8, job.settings.features.hash_bits)
    tally, low = forest.select("keys", "fresh").sum(_tally_keys, size), (1 << _FRESH) - 1
    used = np.flatnonzero(tally)
    entities, flags = tally[used] & low, np.zeros(size, np.uint8)
    useful = (entities > 1) & (tally[used] >> _FRESH & low > 0) & (tally[used] >> _ACTIVE != 0)
    flags[used] = useful * (_USEFUL + _CROWDED * (entities > job.settings.rounds.panel))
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
    counts = (
        1 + (values(table["fresh"]).astype(np.int64)[rows] << _FRESH) + ((kinds != PASSIVE).astype(np.int64) << _ACTIVE)
    )
    np.add.at(tally, keys & (len(tally) - 1), counts)


def _candidates(job: Job, flags: Shared[np.ndarray], table: pa.Table) -> pa.Table:
    rows, keys, kinds = keys_of(table)
    found = flags.value[keys & (len(flags.value) - 1)]
    rows, keys, kinds, found = (column[found > 0] for column in (rows, keys, kinds, found))
    if not len(rows):
        return CANDIDATES.empty_table()
    chosen, rows = np.unique(rows, return_inverse=True)
    table = table.take(chosen) if len(chosen) < len(table) else table
    parts, row_starts = read_parts(table, len(job.layout))
    summaries = sum_parts(parts, np.arange(row_starts[-1]), row_starts, job.layout.summary_limits())
    tokens = telling_tokens(summaries, np.arange(len(table)), job.telling_fields(), TELLING)
    crowded = np.flatnonzero((found >= _CROWDED) & (kinds == BLOCK)).repeat(TELLING)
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
