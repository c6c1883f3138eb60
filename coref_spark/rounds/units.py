"""One round's work on a batch: cut it into bounded units, and sample each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import with_columns
from coref_spark.kernels.buffers import Packed, binaries, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets
from coref_spark.kernels.subtrees import Units, unpack, weakest_joins
from coref_spark.rounds.levels import sample_levels
from coref_spark.rounds.partners import assign_partners
from coref_spark.rounds.rows import OUTCOMES, SUBTREES, WORK, Subtrees, row_keys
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


def close_entities(job: Job, units: Units, rivals: np.ndarray) -> np.ndarray:
    """For each node, whether it is the top of an entity that the chain samples after the greedy start."""
    return np.minimum(weakest_joins(units), -rivals) <= job.closeness


def _regrouped(job: Job, subtrees: Subtrees, units: Units, wanted: np.ndarray) -> tuple[Subtrees, np.ndarray]:
    return subtrees.regrouped(units, wanted, job.settings.rounds.parts, job.layout.summary_limits())


def folded(job: Job, subtrees: Subtrees, units: Units, wanted: np.ndarray) -> tuple[Subtrees, Units, np.ndarray]:
    """The `wanted` entities, each folded to a few parts, in units of their own; and the unit that each came from."""
    subtrees, unit_of = _regrouped(job, subtrees, units, wanted)
    starts = run_starts(unit_of)
    return subtrees, unpack(subtrees.nodes, subtrees.row_starts, np.arange(len(unit_of)), starts), unit_of[starts[:-1]]


def sample_units(job: Job, number: int, table: pa.Table) -> pa.Table:
    """OUTCOMES. The first row counts the work of all."""
    old, units, rows, unit_starts, seeds = open_units(job, number, table)
    subtrees, sampled, work = old, np.arange(len(seeds)), dict.fromkeys(WORK, 0)
    finished: list[tuple[Subtrees, np.ndarray]] = []
    if job.settings.chain.start == "greedy":
        rivals, (work["screened"], work["scored"]) = merge_greedily(
            old.parts, units, job.scorer(), job.settings.chain.shortlist
        )
        assign_partners(job, old.parts, units)
        close = close_entities(job, units, rivals)
        finished.append(_regrouped(job, old, units, ~close))
        subtrees, units, sampled = folded(job, old, units, close)
    if len(sampled):
        if job.settings.chain.alternations:
            units, counts = sample_levels(job, subtrees.parts, units, seeds[sampled])
        else:
            counts = run_chains(subtrees.parts, units, job.scorer(), job.schedule(), seeds[sampled])
        work["proposed"], work["accepted"] = counts[:, [PROPOSED, ACCEPTED]].sum(axis=0)
        subtrees, unit_of = _regrouped(job, subtrees, units, np.ones(len(units.parent), bool))
        finished.append((subtrees, sampled[unit_of]))
    finished = [(new, unit_of) for new, unit_of in finished if len(unit_of)]
    new_rows = pa.concat_tables(new.as_table(job.layout, SUBTREES) for new, _ in finished)
    digests, unit_of = np.concatenate([(new.digests(), unit_of) for new, unit_of in finished], axis=1)
    before = table.select(["id", "size", "super", "wanted", "round"]).take(rows)
    outcome, work["moved"] = _outcome(before, old.digests()[rows], unit_starts, digests, unit_of)
    is_first, replaced = np.arange(len(unit_of)) == 0, row_keys(before)[values(before["round"]) > 0]
    work["more_entities"] = len(unit_of) - len(replaced)
    work["more_parts"] = values(new_rows["parts"]).sum() - values(table["parts"])[values(table["round"]) > 0].sum()
    outcome |= {name: is_first * count for name, count in work.items()} | {"round": np.full(len(unit_of), number)}
    return with_columns(
        new_rows, OUTCOMES, **outcome, replaces=binaries(Packed(offsets(is_first * len(replaced)), replaced))
    )


def _outcome(
    before: pa.Table, digests: np.ndarray, unit_starts: np.ndarray, new_digests: np.ndarray, unit_of: np.ndarray
) -> tuple[dict[str, np.ndarray], int]:
    """Columns of the new subtrees, and how many mentions moved, which are all that changed but each unit's largest.

    A subtree looks for partners again if it is new or has changed, or if the one it wanted was in another unit.
    """
    ids, sizes, super_ids, wanted, rounds = (values(column) for column in before.columns)
    old_unit, by_digest = np.repeat(np.arange(len(unit_starts) - 1), np.diff(unit_starts)), np.argsort(digests)
    source = by_digest[np.searchsorted(digests, new_digests, sorter=by_digest).clip(max=len(digests) - 1)]
    same = digests[source] == new_digests
    missed = (wanted != ids) & ~np.isin(hash_pairs(wanted, old_unit), hash_pairs(ids, old_unit))
    waiting = sizes[source[same & missed[source]]].sum()
    sizes[source[same]] = 0
    columns = {
        "super": np.where(same & (rounds[source] > 0), super_ids[source], super_ids[unit_starts[unit_of]]),
        "pending": ~same | missed[source] | (rounds[source] == 0),
    }
    return columns, waiting + sizes.sum() - np.maximum.reduceat(sizes, unit_starts[:-1]).sum()
