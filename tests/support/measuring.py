"""What the kernels measure between mentions that a test writes out."""

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.spellings import parse_values
from coref_spark.evidence.statistics import count_corpus
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import BAG, TOKEN, indexed, read_parts
from coref_spark.rounds.leaves import make_leaves
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import compare_parts
from coref_spark.settings import Settings
from coref_spark.settings.loading import settings_from
from tests.support.twins import channel_names


def between(names, left, right):
    """Each pair's channels by name. No corpus is counted, so nothing is rare, and any name may inflect."""
    layout, cells = lay_out((Column("name", "name"),), Settings().features), pa.array(names)
    bags = np.zeros((len(names), len(layout)), BAG)
    bags[:, 0], bags[:, layout.find("value")] = (1, 1, 0), (0, 1, 1)
    parsed = parse_names(cells)
    parsed.names["inflects"] = True
    parts = indexed(bags, np.zeros(0, TOKEN), *parsed, parse_values(cells))
    return _by_name(Job(layout, Settings(), {}, len(names), 0), parts, left, right)


def with_ids(columns):
    table = pa.table(columns)
    return table.append_column("mention_id", [[f"m{row}" for row in range(len(table))]])


def prepared(table, kinds, engine=None, rows_per_batch=None):
    """A job without weights, the statistics, and the leaves."""
    engine, settings = engine or LocalEngine(), settings_from({"input": {"kinds": kinds}})
    mentions = understand(LocalEngine().distribute(table), settings.input)
    job = Job(lay_out(mentions.columns, settings.features), settings, {}, mentions.count, 0)
    rows = prepare(engine.distribute(mentions.rows.collect(), rows_per_batch), job.reader)
    statistics = count_corpus(rows, job.reader, mentions.count)
    return job, statistics, make_leaves(job, rows, engine.share(statistics)).cache()


def between_rows(columns, kinds, left, right):
    """As `between`, for the rows of a whole table."""
    job, _, leaves = prepared(table := with_ids(columns), kinds)
    ids = (leaves := leaves.collect())["id"].to_pylist()
    ordered = leaves.take([ids.index(key) for key in hash_strings(table["mention_id"])])
    return _by_name(job, read_parts(ordered, len(job.layout))[0], left, right)


def _by_name(job, parts, left, right):
    dots, names = compare_parts(parts, np.array(left), np.array(right), job.scorer()).dots, channel_names(job.layout)
    return [dict(zip(names, row, strict=True)) for row in dots.tolist()]
