"""Which entities are compared when super-entities are sampled: those that share a key, and near neighbours."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.candidates.bloom import BloomFilter
from coref_spark.candidates.crowds import find_nearest
from coref_spark.candidates.neighbours import find_neighbours
from coref_spark.candidates.shared_keys import Keys, flag_keys, is_crowded, meeting
from coref_spark.engines.dataset import Dataset, Engine, Shared, with_columns
from coref_spark.evidence.names.keys import BLOCK, PASSIVE, PROMINENT, telling_tokens
from coref_spark.evidence.weighting import table_size
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import packed, run_starts, values
from coref_spark.kernels.parts import PART_COLUMNS, Parts, offsets, part_columns, read_parts
from coref_spark.sampler.job import Job
from coref_spark.sampler.supers import CANDIDATE, make_panels

CANDIDATES = pa.schema(
    [
        *[(name, pa.int64()) for name in ("key", "order", "id", "size")],
        ("pending", pa.bool_()),
        ("passive", pa.bool_()),
        ("searching", pa.bool_()),
        *PART_COLUMNS,
    ]
)
CROWD = 4
"""A key with more entities than this many panels hold is crowded: each also meets those that share most with it."""


def find_candidates(engine: Engine, job: Job, forest: Dataset, number: int, both_ways: bool = False) -> Dataset:
    """A summary of each entity, once for each key under which it has someone to meet, or is a neighbour."""
    bits = job.settings.features.most_bits(0) + 3  # a fuller filter only costs time, so only the setting enlarges it
    size = table_size(job.mentions // 32, bits)
    flags = engine.share(flag_keys(forest, size, CROWD * job.settings.rounds.panel))
    wanted = forest.select("id", "size", "pending", "keys", *(name for name, _ in PART_COLUMNS))
    seed = int(job.seeds(np.ones(1, np.int64), number)[0])
    searches = find_neighbours(engine, forest, job.mentions, min(8 * size, 2 << bits), seed, both_ways).cache()
    return wanted.join(searches, "id").map(partial(_candidates, job, flags), CANDIDATES)


class Panels(NamedTuple):
    """A batch of candidates, each a part and a CANDIDATE record. Panel `p` has `members[starts[p] : starts[p + 1]]`."""

    parts: Parts
    candidates: np.ndarray
    members: np.ndarray
    starts: np.ndarray


def open_panels(job: Job, table: pa.Table) -> Panels:
    parts, _ = read_parts(table, len(job.layout))
    candidates, keys = np.empty(len(table), CANDIDATE), values(table["key"])
    for name in ("id", "size", "pending", "passive", "searching"):
        candidates[name] = values(table[name])
    rows = np.lexsort((candidates["passive"], candidates["id"], values(table["order"]), keys))
    runs, width = run_starts(keys[rows]), job.settings.rounds.panel
    members, starts = make_panels(candidates, rows, runs, width)
    crowded = np.flatnonzero(np.add.reduceat(~candidates["passive"][rows], runs[:-1], dtype=np.int64) > CROWD * width)
    near = [_with_nearest(job, parts, candidates, rows[runs[run] : runs[run + 1]]) for run in crowded]
    sizes = np.concatenate([np.diff(starts), *((panels >= 0).sum(axis=1) for panels in near)])
    members = np.concatenate([members, *(panels[panels >= 0] for panels in near)])
    return Panels(parts, candidates, members, offsets(sizes))


def _with_nearest(job: Job, parts: Parts, candidates: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A panel for each entity under one key, padded with -1. Where a token is common, it leads to the largest."""
    rows = rows[np.argsort(-candidates["size"][rows], kind="stable")]
    nearest = find_nearest(parts, rows, job.telling_fields("doc_id"))
    panels = np.column_stack([np.where(nearest < 0, -1, rows[nearest]), rows])
    return panels[(nearest[:, 0] >= 0) & (candidates["pending"][panels] & (panels >= 0)).any(axis=1)]


def _summaries(job: Job, table: pa.Table, chosen: np.ndarray) -> Parts:
    parts, row_starts = read_parts(table, len(job.layout))
    starts = offsets(lengths := np.diff(row_starts)[chosen])
    members = np.arange(starts[-1]) + np.repeat(row_starts[chosen] - starts[:-1], lengths)
    return sum_parts(parts, members, starts, job.layout.summary_limits())


def _meeting_keys(flags: BloomFilter, table: pa.Table) -> Keys:
    """A small bearer of a crowded name leaves its other crowded keys, under which it would only meet the same crowd."""
    held = meeting(flags, table)
    crowded = is_crowded(flags, held)
    in_crowd = np.isin(held.rows, held.rows[crowded & (held.kinds == BLOCK)])
    return held.where(~(crowded & in_crowd & (held.kinds != BLOCK) & (values(table["size"])[held.rows] < PROMINENT)))


def _candidates(job: Job, flags: Shared[BloomFilter], table: pa.Table) -> pa.Table:
    """An entity and its neighbours meet under its own id, where it alone is active."""
    held, (starts, searchers) = _meeting_keys(flags.value, table), packed(table["searchers"], np.int64)
    found = np.repeat(np.arange(len(table)), np.diff(starts))
    holders, is_own = np.concatenate([held.rows, found]), searchers == values(table["id"])[found]
    if not len(holders):
        return CANDIDATES.empty_table()
    chosen, rows = np.unique(holders, return_inverse=True)
    summaries, each = _summaries(job, table, chosen), np.arange(len(chosen) + 1)
    order = _name_order(summaries) | telling_tokens(summaries, job.telling_fields()) & 0xFFFFFF
    copies = pa.table({"order": order, **part_columns(summaries, each)}).take(rows)
    own = {name: values(table[name])[holders] for name in ("id", "size", "pending")}
    own |= {"key": np.append(held.keys, searchers), "passive": np.append(held.kinds == PASSIVE, ~is_own)}
    return with_columns(copies, CANDIDATES, **own, searching=np.append(np.zeros(len(held.rows), bool), is_own))


def _name_order(summaries: Parts) -> np.ndarray:
    """Sorts by the sound of the first word, then by block, so that a window holds names that are alike."""
    named = np.diff(summaries.name_starts) > 0
    names, order = summaries.name_starts[:-1][named], np.zeros(len(named), np.int64)
    sound = summaries.words["sound"][summaries.word_starts[names]].astype(np.int64)
    order[named] = (sound & 31) << 56 | (sound >> 5 & 0xFFFF) << 40 | (summaries.names["block"][names] & 0xFFFF) << 24
    return order
