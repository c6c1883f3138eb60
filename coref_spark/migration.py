"""Runs of formats 1 and 2, read as runs of today's. Nothing is written to them.

They kept no table as it was given and no order of edges, which are made up when a run is opened. Their bags cannot be
compared with today's, so `forest_of` makes those again for a command that needs them. The weights of an old model are
converted as it is loaded, in scoring/model.py.
"""

from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.columns.given import PLACE, GivenColumn, as_json, unordered_places
from coref_spark.columns.sides import LINK_COLUMNS, OWN_ID, SIDE
from coref_spark.constraints.leaves import constrained_leaves
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import find_ties
from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.prepared import prepare
from coref_spark.graphs.bags import PARTS_OF, members_and_parts
from coref_spark.graphs.cells import cell_hashes
from coref_spark.graphs.graph import COMPANIONS, POSITION
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import run_starts, values
from coref_spark.kernels.parts import PART_COLUMNS, part_columns, read_parts
from coref_spark.linking.linkage import Linkage, of_side
from coref_spark.rounds.rows import SUBTREES, search_columns, with_pending
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.store.run import RunFolder, open_run
from coref_spark.tables.keyed import keyed
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import LINE_BITS

_REMADE = pa.schema([SUBTREES.field(name) for name in ("id", "clash", "keys", "terms", *dict(PART_COLUMNS))])


class _EarlierRun(RunFolder):
    def read(self, engine: Engine, name: str) -> Dataset:
        if name.startswith("given"):
            mentions, side = self.read(engine, "mentions"), name.partition("_")[2]
            ids = of_side(mentions.select("mention_id", SIDE), side) if side else mentions.select("mention_id")
            return ids.map(unordered_places, PLACE)
        rows = super().read(engine, name)
        if name in ("edges", *COMPANIONS):
            return keyed(rows, POSITION, lambda table: cell_hashes(table) % (1 << LINE_BITS))
        return rows


def open_migrated(uri: str) -> RunFolder:
    """As `open_run`, for a caller that reads more than the published tables."""
    if (run := open_run(uri)).is_current:
        return run
    earlier = _EarlierRun(run.uri, deepcopy(run.manifest), run.tables)
    model = StoredRun.open(engine := LocalEngine(), run).model
    given = _given(earlier, engine.read_parquet(run.tables["mentions"]).schema, model)
    earlier.manifest.setdefault("input", {})["given"] = given
    if (dialect := earlier.manifest.get("graph", {}).get("dialect", {})).get("id_attribute"):
        dialect["format"] = "lightrag"
    return earlier


def for_refresh(stored: StoredRun, settings: Settings) -> Settings:
    """A run that began under the default model of format 1 lacks the fields that today's needs."""
    is_outdated = stored.run.manifest["default_model"] and not stored.model.network
    return replace(settings, features=replace(settings.features, spelling=True)) if is_outdated else settings


def forest_of(stored: StoredRun, forest: Dataset | None = None) -> Dataset:
    """The run's forest, or this one that was made from it, as SUBTREES. The trees are kept whatever the format."""
    forest = forest or stored.table("forest")
    if stored.run.is_current:
        return forest.select(*SUBTREES.names)
    job, constraints = stored.job(), Constraints.stored(stored.table("constraints"))
    prepared = prepare(stored.table("mentions"), job.reader)
    ties = find_ties(stored.engine, constraints, stored.table("mentions"), job.reader, warn=False)
    leaves = constrained_leaves(stored.engine, job, prepared, stored.statistics(), constraints, ties)
    leaves = leaves.select("id", *(name for name, _ in PART_COLUMNS))
    members = forest.select("id", "nodes").map(members_and_parts, PARTS_OF)
    leaves = leaves.join(renamed(members, ["id", "subtree", "part"]), "id")
    remade = leaves.map_groups("subtree", partial(_summed, job), _REMADE)
    kept = [name for name in SUBTREES.names if name not in (*_REMADE.names[1:], "pending")]
    return forest.select(*kept).join(remade, "id").map(partial(with_pending, False), SUBTREES).cache()


def _given(run: RunFolder, mentions: pa.Schema, model: Model) -> dict[str, Any]:
    """The cells as they were understood are all that is known of those that were given."""

    def column(header: str, holder: str) -> GivenColumn:
        return GivenColumn(header, mentions.field(holder).type, holder, False)

    composed = tuple(Column(one.name, one.kind, parts=one.parts) for one in model.columns if one.parts)
    names = [name for name in mentions.names if name not in {one.name for one in composed}]
    if not (linkage := Linkage.of(run.manifest)):
        headers = model.settings.input.columns | run.manifest.get("input", {}).get("headers", {})
        made = run.manifest.get("graph", {}).get("dialect", {}).get("roles", {}).keys() - {"mention_id"}
        own = {name: column("" if name in made else headers.get(name, name), name) for name in names}
        return {"": as_json(own, composed, "mention_id" in headers)}
    filled, tables = {"mention_id", *LINK_COLUMNS, *(n for one in linkage.readings.values() for n in one.sources)}, {}
    for side, reading in linkage.readings.items():
        own = {"mention_id": GivenColumn(reading.headers.get("mention_id", "mention_id"), TEXT, OWN_ID, False)}
        own |= {reading.sources[name][0]: column(header, name) for name, header in reading.originals().items()}
        own |= {name: column(name, name) for name in names if name not in (*filled, *own)}
        tables[str(side)] = as_json(own, (), "mention_id" in reading.headers)
    return tables


def _summed(job: Job, table: pa.Table) -> pa.Table:
    ids, subtrees, numbers = (values(table[name]) for name in ("id", "subtree", "part"))
    order = np.lexsort((ids, numbers, subtrees))
    starts = np.union1d(rows := run_starts(subtrees[order]), run_starts(numbers[order]))
    parts = sum_parts(read_parts(table, len(job.layout))[0], order, starts, job.layout.summary_limits())
    row_starts = np.searchsorted(starts, rows)
    columns = search_columns(job.layout, parts, row_starts) | part_columns(parts, row_starts)
    return pa.table({"id": subtrees[order[rows[:-1]]], **columns}, schema=_REMADE)
