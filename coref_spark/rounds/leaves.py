"""The flat start: each mention as a subtree of its own, on its way to the first round."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.evidence.bags import mention_parts
from coref_spark.evidence.names.keys import sorting_tokens
from coref_spark.evidence.names_around import with_names_around
from coref_spark.evidence.prepared import Prepared, has_names_around, prepare
from coref_spark.evidence.statistics import BLOCKS, Statistics
from coref_spark.kernels.buffers import Packed, binaries, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.subtrees import NODE
from coref_spark.rounds.rows import ROUTED, Subtrees
from coref_spark.sampler.job import Job

UNITS_PER_SHARD = 16


def make_leaves(
    job: Job, prepared: Dataset, statistics: Shared[Statistics], *given: Dataset, nearby: Dataset | None = None
) -> Dataset:
    """Each of `given` has a mention's `key`, and bags in columns named for their fields: `apart`, `soft` or labels.

    Where the `prepared` rows are only part of their documents, `nearby` holds all the mentions of those documents.
    """
    if has_names_around(job.reader):
        names = prepare(nearby, replace(job.reader, layout=job.layout.only("around"))) if nearby else prepared
        prepared = with_names_around(prepared, names, job.reader, statistics)
    for bags in given:
        prepared = prepared.join(bags, "key")
    return prepared.map(partial(_leaves, job, statistics), ROUTED)


def _leaves(job: Job, statistics: Shared[Statistics], table: pa.Table) -> pa.Table:
    batch, joined = Prepared(job.reader, table), {name: table[name] for name in table.schema.names}
    parts, keys, each = mention_parts(batch, statistics.value, joined), values(table["key"]), np.arange(len(table) + 1)
    nodes = np.zeros(len(table), NODE)
    nodes["key"], nodes["span"], nodes["is_part"] = keys, 1, True
    names, token = batch.names.names.copy(), sorting_tokens(parts, job.sorting_fields())
    if "form" in joined:
        # Had "Smith" first met the other Smiths, their group would then join all the full names through it.
        rows = values(table["full_block"].is_valid())
        for name in ("block", "letters"):
            names[name][rows] = values(table[f"full_{name}"].drop_null())
        token[rows] = values(table["document"])[rows]
    unit_size = job.settings.rounds.unit_size
    if job.settings.rounds.redistribution == "random":
        unit, order = job.seeds(keys, 1) % -(-job.mentions // unit_size), job.seeds(keys, 0)
    else:
        shards = 1 + statistics.value.name_counts(names["block"], BLOCKS) // (UNITS_PER_SHARD * unit_size)
        unit = hash_pairs(names["block"], np.where(token, token >> 1, keys) % shards)
        order = names["letters"].astype(np.int64) << 32 | token & 0xFFFFFFFF
    no_keys = binaries(Packed(each * 0, keys[:0]))
    unit = np.where(names["words"] > 0, unit, keys)
    return Subtrees(Packed(each, nodes), parts, each).as_table(
        job.layout, ROUTED, keys=no_keys, terms=no_keys, unit=unit, order=order
    )
