"""Labels as bags, and the folds into which names are dealt."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import binaries, run_starts, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.parts import Parts, read_parts
from coref_spark.sampler.job import Job

LABELS = pa.schema(
    [
        *[(name, pa.int64()) for name in ("key", "truth", "true_size", "fold", "block")],
        ("is_variant", pa.bool_()),
        ("label", pa.large_binary()),
        ("label_share", pa.large_binary()),
    ]
)
MOST_FOLDS = 16
MANY_VARIANTS = 0.1
_BLOCK_SLOTS = 1 << 20
_FOLDS, _VARIANTS, _ENTITIES = _BLOCK_SLOTS, _BLOCK_SLOTS + MOST_FOLDS, _BLOCK_SLOTS + MOST_FOLDS + 1
"""Places in the tally, after the blocks."""
_WHOLE = 1 << 32
"""One entity counts this much in the tally, and each of its mentions adds an equal share."""
_RAW = pa.schema([(name, pa.int64()) for name in ("key", "truth", "block")])


@dataclass(frozen=True)
class Labels:
    rows: Dataset
    """LABELS, for the labelled mentions."""
    mentions: int
    entities: int
    blocks: np.ndarray
    """By hash, whether a block of names has a labelled mention."""
    fold_sizes: tuple[int, ...]
    variants: int
    """The mentions that are not in the block of their entity's typical name."""

    @property
    def has_many_variants(self) -> bool:
        """Whether entities go by so many names that the blocks do not show which mentions could be confused."""
        return self.variants > MANY_VARIANTS * self.mentions

    @property
    def names(self) -> int:
        return int(self.blocks.sum())


def read_labels(rows: Dataset, reader: Reader, folds: int) -> Labels:
    raw = rows.select("mention_id", "name", "entity_id").map(partial(_raw, reader), _RAW)
    labelled = raw.map_groups("truth", partial(_labelled, folds), LABELS).cache()
    totals = labelled.select("true_size", "fold", "block", "is_variant").sum(_tally, _ENTITIES + 1)
    fold_sizes, entities = tuple(totals[_FOLDS:][:folds].tolist()), round(int(totals[_ENTITIES]) / _WHOLE)
    return Labels(labelled, sum(fold_sizes), entities, totals[:_BLOCK_SLOTS] > 0, fold_sizes, int(totals[_VARIANTS]))


def informative(job: Job, blocks: Shared[np.ndarray] | None, leaves: pa.Table) -> pa.Table:
    """The labelled leaves, and, if `blocks` is given, the others in the same blocks."""
    parts = read_parts(leaves, len(job.layout))[0]
    keep = parts.bags["count"][:, job.layout.find("label")] > 0
    if blocks is not None:
        keep[parts.bags["length"][:, 0] > 0] |= blocks.value[parts.names["block"] % _BLOCK_SLOTS]
    return leaves.filter(keep)


def folds_of(job: Job, parts: Parts) -> np.ndarray:
    """A part's fold is written in its first label; without one it is that of its first name."""
    label, folds = job.layout.find("label"), np.zeros(len(parts.bags), np.int64)
    named, labelled = (parts.bags["length"][:, field] > 0 for field in (0, label))
    folds[named] = _fold(parts.names["block"][parts.name_starts[:-1][named]], job.settings.train.folds)
    firsts = parts.token_starts[label : -1 : len(job.layout)][labelled]
    folds[labelled] = (parts.tokens["id"][firsts] >> 1) % MOST_FOLDS
    return folds


def inverse_sizes(job: Job, parts: Parts, usual: float) -> np.ndarray:
    """One over the size of the entity of each part's first label, or over the `usual` size where it has none."""
    label, found = job.layout.find("label"), np.full(len(parts.bags), 1 / usual)
    labelled = np.flatnonzero(parts.bags["length"][:, label])
    counts, shares = (
        parts.tokens["weight"][parts.token_starts[labelled * len(job.layout) + label + n]] for n in (0, 1)
    )
    found[labelled] = (shares / counts) ** 2
    return found


def _fold(blocks: np.ndarray, folds: int) -> np.ndarray:
    return hash_pairs(blocks, folds) % folds


def _raw(reader: Reader, table: pa.Table) -> pa.Table:
    batch = Batch(reader, table)
    labelled, truths = batch.exact_values(Column("entity_id", "entity_id"))
    keys, blocks = hash_strings(table["mention_id"])[labelled], batch.names.names["block"][labelled]
    return pa.table([keys, truths, blocks], schema=_RAW)


def _labelled(folds: int, table: pa.Table) -> pa.Table:
    """An entity goes whole to the fold of a typical one of its names."""
    order = np.lexsort((values(table["block"]), values(table["truth"])))
    keys, truths, blocks = (values(column)[order] for column in table.columns)
    starts = run_starts(truths)
    sizes, typical = (np.repeat(x, np.diff(starts)) for x in (np.diff(starts), blocks[(starts[:-1] + starts[1:]) // 2]))
    fold, each = _fold(typical, folds), np.arange(len(keys) + 1)
    tokens = (truths >> 32) // (2 * MOST_FOLDS) * (2 * MOST_FOLDS) + 2 * fold
    bags = [binaries(bags_of(each, tokens, weight)) for weight in (1.0, sizes**-0.5)]
    return pa.table([keys, truths, sizes, fold, blocks, blocks != typical, *bags], schema=LABELS)


def _tally(table: pa.Table, totals: np.ndarray) -> None:
    np.add.at(totals, values(table["block"]) % _BLOCK_SLOTS, 1)
    np.add.at(totals, _FOLDS + values(table["fold"]), 1)
    totals[_VARIANTS] += values(table["is_variant"]).sum()
    totals[_ENTITIES] += (_WHOLE // values(table["true_size"])).sum()
