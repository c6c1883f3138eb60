"""Which entities are compared when super-entities are sampled: those that share a key with a fresh one."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset, Engine, Shared
from coref_spark.features.keys import BLOCK, PASSIVE, PROMINENT, telling_tokens
from coref_spark.features.weighting import table_size
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import PART_COLUMNS, Parts, offsets, part_columns, read_parts
from coref_spark.pipeline.job import Job
from coref_spark.pipeline.keys import Keys, any_crowded, flag_keys, is_crowded, keys_of, meeting
from coref_spark.pipeline.rows import with_columns
from coref_spark.sampler.supers import CANDIDATE, make_panels

CANDIDATES = pa.schema(
    [
        *[(name, pa.int64()) for name in ("key", "order", "id", "size")],
        ("fresh", pa.bool_()),
        ("passive", pa.bool_()),
        *PART_COLUMNS,
    ]
)
TELLING = 8
CROWD = 4
"""A name with more entities than this many panels hold is crowded. Its bearers meet under their most telling tokens."""


def find_candidates(engine: Engine, job: Job, forest: Dataset) -> Dataset:
    """A summary of each entity, once for each key under which it has someone to meet."""
    size, crowd = table_size(job.mentions // 8, job.settings.features.hash_bits), CROWD * job.settings.rounds.panel
    by_name = engine.share(flag_keys(forest.select("keys", "fresh"), keys_of, size, crowd))
    wanted = forest.select("id", "size", "fresh", "keys", *(name for name, _ in PART_COLUMNS))
    by_token = None
    if any_crowded(by_name.value):
        by_token = engine.share(flag_keys(wanted, partial(_telling_keys, job, by_name), size, crowd))
    return wanted.map(partial(_candidates, job, by_name, by_token), CANDIDATES)


def open_panels(job: Job, table: pa.Table) -> tuple[Parts, np.ndarray, np.ndarray, np.ndarray]:
    """The summaries in a batch, their records, and the members and starts of the panels."""
    candidates, keys = np.empty(len(table), CANDIDATE), values(table["key"])
    for name in ("id", "size", "fresh", "passive"):
        candidates[name] = values(table[name])
    rows = np.lexsort((candidates["passive"], candidates["id"], values(table["order"]), keys))
    members, starts = make_panels(candidates, rows, run_starts(keys[rows]), job.settings.rounds.panel)
    return read_parts(table, len(job.layout))[0], candidates, members, starts


def _telling_keys(job: Job, by_name: Shared[np.ndarray], table: pa.Table) -> Keys:
    held = meeting(by_name.value, table, keys_of(table))
    held = held.where(is_crowded(by_name.value, held) & (held.kinds == BLOCK))
    if not len(held.rows):
        return held
    chosen, rows = np.unique(held.rows, return_inverse=True)
    tokens = telling_tokens(_summaries(job, table, chosen), np.arange(len(chosen)), job.telling_fields(), TELLING)[rows]
    held = held.where(np.nonzero(tokens)[0])
    return held._replace(keys=hash_pairs(held.keys, tokens[tokens != 0]))


def _summaries(job: Job, table: pa.Table, chosen: np.ndarray) -> Parts:
    parts, row_starts = read_parts(table, len(job.layout))
    starts = offsets(lengths := np.diff(row_starts)[chosen])
    members = np.arange(starts[-1]) + np.repeat(row_starts[chosen] - starts[:-1], lengths)
    return sum_parts(parts, members, starts, job.layout.summary_limits())


def _meeting_keys(job: Job, by_name: Shared[np.ndarray], by_token: Shared[np.ndarray] | None, table: pa.Table) -> Keys:
    """A small bearer of a crowded name leaves its other crowded keys, under which it would only meet the same crowd."""
    held = meeting(by_name.value, table, keys_of(table))
    if by_token is None:
        return held
    crowded = is_crowded(by_name.value, held)
    in_crowd = np.isin(held.rows, held.rows[crowded & (held.kinds == BLOCK)])
    held = held.where(~(crowded & in_crowd & (held.kinds != BLOCK) & (values(table["size"])[held.rows] < PROMINENT)))
    telling = meeting(by_token.value, table, _telling_keys(job, by_name, table))
    return Keys(*map(np.concatenate, zip(held, telling, strict=True)))


def _candidates(
    job: Job, by_name: Shared[np.ndarray], by_token: Shared[np.ndarray] | None, table: pa.Table
) -> pa.Table:
    held = _meeting_keys(job, by_name, by_token, table)
    if not len(held.rows):
        return CANDIDATES.empty_table()
    chosen, rows = np.unique(held.rows, return_inverse=True)
    summaries, each = _summaries(job, table, chosen), np.arange(len(chosen) + 1)
    order = _name_order(summaries) | telling_tokens(summaries, each[:-1], job.telling_fields(), 1)[:, 0] & 0xFFFFFF
    copies = pa.table({"order": order, **part_columns(summaries, each)}).take(rows)
    own = {name: values(table[name])[held.rows] for name in ("id", "size", "fresh")}
    return with_columns(copies, CANDIDATES, **own, key=held.keys, passive=held.kinds == PASSIVE)


def _name_order(summaries: Parts) -> np.ndarray:
    """Sorts by the sound of the first word, then by block, so that a window holds names that are alike."""
    names = summaries.name_starts[:-1]
    sound = summaries.words["sound"][summaries.word_starts[names]].astype(np.int64)
    return (sound & 31) << 56 | (sound >> 5 & 0xFFFF) << 40 | (summaries.names["block"][names] & 0xFFFF) << 24
