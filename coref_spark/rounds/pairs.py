"""The joins that hold each entity together, and the near misses between entities, each with its probability."""

import logging
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.engines.matching import ascending
from coref_spark.kernels.buffers import places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.rounds.branches import cores
from coref_spark.rounds.probabilities import DECIMALS, weighed
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.sampler.shares import choices

log = logging.getLogger(__name__)
PAIRS = pa.schema(
    [
        *[(name, pa.int64()) for name in ("left", "right")],  # the keys of the cores of two groups
        *[(name, pa.int64()) for name in ("left_size", "right_size")],
        ("probability", pa.float64()),
        ("same_entity", pa.bool_()),
    ]
)
LEAST_PROBABILITY = 0.005
"""Of a near miss."""
_NEARLY_SURE = 0.9999
"""Only a tie has a probability of 1."""
_VIEWS = pa.schema([*PAIRS, ("pair", pa.int64()), ("is_whole", pa.bool_())])


def pairs_of(stored: StoredRun, forest: Dataset | None = None) -> Dataset:
    """PAIRS, of the run or some rows of its `forest`. A run from before the forest had rivals has only the joins."""
    views = partial(_views, stored.job(), stored.run.manifest["cut"])
    return (forest or stored.rivalled()).select("nodes", "rivals").map(views, _VIEWS).map_groups("pair", _once, PAIRS)


def warn_without_near_misses(stored: StoredRun) -> None:
    if not stored.has_rivals:
        log.warning("The run is from a release that kept no near misses. For those, resolve again with --ids-from.")


def pair_keys(pairs: pa.Table) -> np.ndarray:
    """Equal for two rows about the same mentions, as `Constraints.pairs` are."""
    return hash_pairs(*np.sort([values(pairs["left"]), values(pairs["right"])], 0))


def log_odds_of(pairs: pa.Table) -> np.ndarray:
    probabilities = values(pairs["probability"]).clip(1 - _NEARLY_SURE, _NEARLY_SURE)
    return np.log(probabilities / (1 - probabilities))


def _views(job: Job, cut: int, table: pa.Table) -> pa.Table:
    """Each branch against the core of the node above it, and against each of its rivals."""
    trees, placed, rivals, (holds, moves) = weighed(job, cut, table)
    core, parents, sizes = placed["id"][cores(placed)], placed["parent"], placed["size"]
    # A branch whose join is cut chooses as an entity does, even among rivals that are far behind that join.
    left_join = parents[rivals["node"]]
    alone = choices(rivals["node"], rivals["gain"]) * (1 - holds[left_join])
    freed = ((left_join >= 0) & (placed["entity"][left_join] < 0)) * np.minimum(alone, holds[left_join])
    moves = np.maximum(moves, freed).clip(max=_NEARLY_SURE)
    holds = np.where(trees.data["score"] == np.inf, 1, holds.clip(max=_NEARLY_SURE))
    joined = np.flatnonzero((parents >= 0) & (core != core[parents]))
    above, is_whole = parents[joined], left_join < 0
    # Many small entities can join a large one, so they are no rivals to each other, and it has no view of its own.
    seen = ~is_whole | (sizes[rivals["node"]] <= rivals["size"])
    nodes, others = np.append(joined, rivals["node"][seen]), np.append(core[above], rivals["core"][seen])
    columns = {
        "left": core[nodes],
        "right": others,
        "left_size": sizes[nodes],
        "right_size": np.append(sizes[above] - sizes[joined], rivals["size"][seen]),
        "probability": np.append(holds[above], moves[seen]).round(DECIMALS),
        "same_entity": np.append(placed["entity"][above] >= 0, np.zeros(seen.sum(), bool)),
        "pair": hash_pairs(np.minimum(core[nodes], others), np.maximum(core[nodes], others)),
        "is_whole": np.append(np.zeros(len(joined), bool), is_whole[seen]),
    }
    return pa.table(columns, schema=_VIEWS)


def _once(table: pa.Table) -> pa.Table:
    """Two whole entities have the rivals of both against them. Of other moves that unite two cores, the best counts."""
    table = ascending(table, "pair", "is_whole", "probability", "left", "left_size", "right_size")
    is_whole = values(table["is_whole"])
    table = table.filter(~is_whole | (places_in_runs(values(table["pair"]) ^ is_whole) == 0))
    table = table.sort_by([("pair", "ascending"), ("probability", "descending")])
    table = table.take(run_starts(values(table["pair"]))[:-1]).select(PAIRS.names)
    return table.filter(values(table["same_entity"]) | (values(table["probability"]) >= LEAST_PROBABILITY))
