"""The forest of a run of an earlier format, whose trees are kept and whose parts are made again from its mentions."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.constraints.leaves import constrained_leaves
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import find_ties
from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.prepared import prepare
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import packed, run_starts, values
from coref_spark.kernels.parts import PART_COLUMNS, part_columns, read_parts
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import SUBTREES, search_columns, with_pending
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.settings import Settings
from coref_spark.store.run import FORMAT_VERSION

_MEMBERS = pa.schema([(name, pa.int64()) for name in ("id", "subtree", "part")])
_REMADE = pa.schema([SUBTREES.field(name) for name in ("id", "clash", "keys", "terms", *dict(PART_COLUMNS))])


def is_migrated(stored: StoredRun) -> bool:
    return bool(stored.run.manifest["format_version"] < FORMAT_VERSION)


def for_refresh(stored: StoredRun, settings: Settings) -> Settings:
    """A run that began under the default model of format 1 lacks the fields that today's needs."""
    is_outdated = stored.run.manifest["default_model"] and not stored.model.network
    return replace(settings, features=replace(settings.features, spelling=True)) if is_outdated else settings


def forest_of(stored: StoredRun) -> Dataset:
    """The run's forest as SUBTREES, whatever its format."""
    forest = stored.table("forest")
    if not is_migrated(stored):
        return forest.select(*SUBTREES.names)
    job, constraints = stored.job(), Constraints.stored(stored.table("constraints"))
    prepared = prepare(stored.table("mentions"), job.reader)
    ties = find_ties(stored.engine, constraints, stored.table("mentions"), job.reader, warn=False)
    leaves = constrained_leaves(stored.engine, job, prepared, stored.statistics(), constraints, ties)
    leaves = leaves.select("id", *(name for name, _ in PART_COLUMNS))
    leaves = leaves.join(forest.select("id", "nodes").map(_members, _MEMBERS), "id")
    remade = leaves.map_groups("subtree", partial(_summed, job), _REMADE)
    kept = [name for name in SUBTREES.names if name not in (*_REMADE.names[1:], "pending")]
    return forest.select(*kept).join(remade, "id").map(partial(with_pending, False), SUBTREES).cache()


def _members(table: pa.Table) -> pa.Table:
    starts, nodes = packed(table["nodes"], NODE)
    leaves, parts = nodes["span"] == 1, np.cumsum(nodes["is_part"])
    subtrees = np.repeat(values(table["id"]), np.diff(starts))
    return pa.table([nodes["key"][leaves], subtrees[leaves], parts[leaves]], schema=_MEMBERS)


def _summed(job: Job, table: pa.Table) -> pa.Table:
    ids, subtrees, numbers = (values(table[name]) for name in _MEMBERS.names)
    order = np.lexsort((ids, numbers, subtrees))
    starts = np.union1d(rows := run_starts(subtrees[order]), run_starts(numbers[order]))
    parts = sum_parts(read_parts(table, len(job.layout))[0], order, starts, job.layout.summary_limits())
    row_starts = np.searchsorted(starts, rows)
    columns = search_columns(job.layout, parts, row_starts) | part_columns(parts, row_starts)
    return pa.table({"id": subtrees[order[rows[:-1]]], **columns}, schema=_REMADE)
