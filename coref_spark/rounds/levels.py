"""Singh's sub-entities and entities, each sampled by the ordinary chain while the other level is held fixed.

For sub-entities, every entity is a unit of its own. For entities, every sub-entity is summed into one part.
"""

from functools import partial

import numpy as np

from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import run_starts
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import TOP, UNUSED, Units
from coref_spark.sampler.chain import run_chains
from coref_spark.sampler.job import Job
from coref_spark.scoring.gain import Scorer
from coref_spark.scoring.weights import features_of


def sample_levels(job: Job, parts: Parts, units: Units, seeds: np.ndarray) -> tuple[Units, np.ndarray]:
    """The units as trees of entities and sub-entities, and for each the counts that `run_chains` gives."""
    unit_of, scorer, strict = np.repeat(np.arange(len(seeds)), np.diff(units.starts)), job.scorer(), job.scorer()
    bias = [feature.position for feature in features_of(job.layout, job.settings.model) if feature.name == "pairs"]
    strict.function.weights[bias] *= job.settings.model.strictness
    draws = hash_pairs(seeds[unit_of], np.arange(len(unit_of)) - units.starts[unit_of])
    (subs, entities), work = _levels(units), np.zeros((len(unit_of), 3), np.int64)
    for _ in range(job.settings.chain.alternations):
        sample = partial(_sample_level, job, draws := hash_pairs(draws, 0), work)
        subs = sample(strict, parts, units.members, np.arange(len(unit_of)), entities, subs)
        order = np.argsort(subs, kind="stable")
        starts = run_starts(subs[order])
        summed = sum_parts(parts, units.members[order], starts, job.layout.summary_limits())
        found = sample(scorer, summed, np.arange(len(starts) - 1), order[starts[:-1]], unit_of, entities)
        entities[order] = np.repeat(found, np.diff(starts))
    sampled, unswept = _as_units(units.members, unit_of, subs, entities)[0], np.zeros(0)
    run_chains(parts, sampled, scorer, job.schedule()._replace(temperatures=unswept), seeds)  # scores the nodes
    return sampled, np.add.reduceat(work, units.starts[:-1])


def _sample_level(
    job: Job,
    draws: np.ndarray,
    work: np.ndarray,
    scorer: Scorer,
    parts: Parts,
    members: np.ndarray,
    places: np.ndarray,
    fixed: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray:
    """New groups for `members`, within their `fixed` ones. `places` says where each is found in the other arrays."""
    units, order = _as_units(members, fixed[places], groups[places])
    firsts = places[order[units.starts[:-1]]]
    work[firsts] += run_chains(parts, units, scorer, job.schedule(), draws[firsts])
    return _levels(units)[1][np.argsort(order)]


def _levels(units: Units) -> tuple[np.ndarray, np.ndarray]:
    """For each part, the two highest nodes on its way up, numbered across all units."""
    first = np.repeat(units.starts[:-1], np.diff(units.starts))
    below = top = first + np.arange(len(first))
    while (rising := units.parent[top] != TOP).any():
        below, top = np.where(rising, top, below), np.where(rising, 2 * first + units.parent[top], top)
    return below.copy(), top


def _as_units(members: np.ndarray, unit_of: np.ndarray, *levels: np.ndarray) -> tuple[Units, np.ndarray]:
    """Units with a node for each group of several, from the lowest level up; and the order that members are put in."""
    order = np.lexsort((*levels, unit_of))
    starts = run_starts(unit_of[order])
    first, size = (np.repeat(column, np.diff(starts)) for column in (starts[:-1], np.diff(starts)))
    parent, opens = np.full(2 * len(order), UNUSED), np.arange(len(order))
    nodes = first + opens
    # A node is numbered for the part that opens its second child, which no other node shares.
    numbers = nodes + size - 1
    for groups in levels:
        runs = run_starts(groups[order][opens])
        children, several = np.diff(runs), np.diff(runs) > 1
        above = np.where(several, numbers[opens[runs[:-1] + several]], nodes[runs[:-1]])
        hung = np.repeat(several, children)
        parent[nodes[hung]] = (np.repeat(above, children) - 2 * first[opens])[hung]
        nodes, opens = above, opens[runs[:-1]]
    parent[nodes] = TOP
    return Units(starts, members[order], parent, np.zeros(len(parent), np.float32)), order
