"""One round's work on a batch: cut it into bounded units, and sample each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import Units, unpack
from coref_spark.rounds.levels import sample_levels
from coref_spark.rounds.partners import assign_partners
from coref_spark.rounds.rows import NO_RIVAL, SUBTREES, Subtrees
from coref_spark.sampler.chain import ACCEPTED, PROPOSED, run_chains
from coref_spark.sampler.greedy import merge_greedily
from coref_spark.sampler.job import Job


class Opened(NamedTuple):
    """A batch cut into units. Unit `u` has `rows[starts[u] : starts[u + 1]]`, in an order that no engine affects."""

    subtrees: Subtrees
    units: Units
    rows: np.ndarray
    starts: np.ndarray
    seeds: np.ndarray


def open_units(job: Job, number: int, table: pa.Table) -> Opened:
    subtrees, groups = Subtrees.read(table, len(job.layout)), values(table["unit"])
    rows = np.lexsort((values(table["id"]), values(table["order"]), groups))
    group_starts, part_starts = run_starts(groups[rows]), offsets(np.diff(subtrees.row_starts)[rows])
    before = np.repeat(part_starts[group_starts[:-1]], np.diff(group_starts))
    total = np.repeat(np.diff(part_starts[group_starts]), np.diff(group_starts))
    pieces = -(-total // job.settings.rounds.unit_size)
    starts = run_starts(before + (part_starts[:-1] - before) * pieces // total)
    seeds = job.seeds(values(table["id"])[rows[starts[:-1]]], number)
    return Opened(subtrees, unpack(subtrees.nodes, subtrees.row_starts, rows, starts), rows, starts, seeds)


def folded(job: Job, subtrees: Subtrees, units: Units) -> tuple[Subtrees, Units]:
    """The same units, with each entity folded to a few parts."""
    subtrees, unit_of = subtrees.regrouped(units, job.settings.rounds.parts, job.layout.summary_limits())
    return subtrees, unpack(subtrees.nodes, subtrees.row_starts, np.arange(len(unit_of)), run_starts(unit_of))


def sample_units(job: Job, number: int, table: pa.Table) -> pa.Table:
    old, units, rows, unit_starts, seeds = open_units(job, number, table)
    subtrees = old
    if job.settings.chain.start == "greedy":
        merge_greedily(old.parts, units, job.scorer())
        assign_partners(job, old.parts, units)
        subtrees, units = folded(job, old, units)
    if job.settings.chain.alternations:
        units, counts = sample_levels(job, subtrees.parts, units, seeds)
    else:
        counts = run_chains(subtrees.parts, units, job.scorer(), job.schedule(), seeds)
    new, unit_of = subtrees.regrouped(units, job.settings.rounds.parts, job.layout.summary_limits())
    work = np.zeros((len(unit_of), 2), np.int64)
    work[run_starts(unit_of)[:-1]] = counts[:, [PROPOSED, ACCEPTED]]
    before = table.select(["id", "size", "super", "rival", "wanted", "round"]).take(rows)
    outcome = _outcome(before, old.digests()[rows], unit_starts, new, unit_of)
    return new.as_table(
        job.layout, SUBTREES, **outcome, round=np.full(len(unit_of), number), proposed=work[:, 0], accepted=work[:, 1]
    )


def _outcome(
    before: pa.Table, digests: np.ndarray, unit_starts: np.ndarray, new: Subtrees, unit_of: np.ndarray
) -> dict[str, np.ndarray]:
    """A subtree looks for partners again if it is new or has changed, or if the one it wanted was in another unit."""
    ids, sizes, supers, rivals, wanted, rounds = (values(column) for column in before.columns)
    old_unit, by_digest = np.repeat(np.arange(len(unit_starts) - 1), np.diff(unit_starts)), np.argsort(digests)
    source = by_digest[np.searchsorted(digests, new.digests(), sorter=by_digest).clip(max=len(digests) - 1)]
    same = digests[source] == new.digests()
    missed = ~np.isin(hash_pairs(wanted, old_unit), hash_pairs(ids, old_unit))
    sizes[source[same]] = 0
    moved, firsts = np.zeros(len(unit_of), np.int64), unit_starts[:-1]
    moved[run_starts(unit_of)[:-1]] = np.add.reduceat(sizes, firsts) - np.maximum.reduceat(sizes, firsts)
    return {
        "super": np.where(same & (rounds[source] > 0), supers[source], supers[unit_starts[unit_of]]),
        "rival": np.where(same, rivals[source], NO_RIVAL),
        "pending": ~same | missed[source] | (rounds[source] == 0),
        "moved": moved + (same & missed[source]) * new.sizes(),
    }
