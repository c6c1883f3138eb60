"""Some of a run's mentions with their bags made again, as the run made them."""

from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.fields import UNBOUNDED, Field
from coref_spark.evidence.prepared import document_keys, prepare
from coref_spark.graphs.refreshing import with_stored_edges
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import PART_COLUMNS, Parts, indexed, offsets, read_parts
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.views.explain.finding import having, in_order, positions

MOST_NAMES = 256
"""The most names in one sum. Every name of one side is compared with every name of the other."""


@dataclass(frozen=True)
class ExplainedRows:
    """Row `i` of `rows` is part `i` of `parts`. Their bags hold no constraints."""

    job: Job
    rows: pa.Table
    parts: Parts
    around: Dataset | None
    """The names in the documents of the rows, if those are evidence."""
    spellings: dict[Field, dict[int, str]] = field(default_factory=dict)
    """The words behind a field's tokens, once they have been asked for."""

    @classmethod
    def of(cls, stored: StoredRun, keys: np.ndarray) -> Self:
        job, mentions = stored.job(), stored.table("mentions")
        rows = in_order(having(mentions, "mention_id", keys).collect(), "mention_id", keys)
        around = None
        if job.layout.find("neighbours") > 0 and "doc_id" in rows.schema.names and len(rows):
            around = mentions.select("mention_id", "name", "doc_id")
            around = around.map(partial(_in_documents, job, np.unique(_documents(job, rows))), around.schema)
        statistics = stored.engine.share(stored.statistics())
        leaves = make_leaves(job, prepare(stored.engine.distribute(rows), job.reader), statistics, around=around)
        leaves = leaves.select("id", *(name for name, _ in PART_COLUMNS))
        found = leaves.map(partial(_wanted, keys), leaves.schema).collect()
        parts = read_parts(found.take(positions(values(found["id"]), keys)), len(job.layout))[0]
        return cls(job, rows, with_stored_edges(stored, stored.table("assignments"), parts, keys), around)

    @property
    def reader(self) -> Reader:
        return self.job.reader

    def sums(self, groups: list[np.ndarray], sizes: list[int] | None = None, whole: bool = False) -> Parts:
        """A part for each group of rows, scaled up if the group stands for a larger size.

        Bags are bounded as the run bounds its summaries, unless `whole`.
        """
        limits, lengths = self.job.layout.summary_limits(), np.array([len(group) for group in groups], np.int64)
        if whole:
            limits = np.array(
                [MOST_NAMES if f.kind in ("names", "value") else UNBOUNDED for f in self.job.layout.fields]
            )
        sums = sum_parts(self.parts, np.concatenate([np.zeros(0, np.int64), *groups]), offsets(lengths), limits)
        return sums if sizes is None else _scaled(sums, np.array(sizes) / lengths)


def _scaled(parts: Parts, factors: np.ndarray) -> Parts:
    bags, tokens, names = parts.bags.copy(), parts.tokens.copy(), parts.names.copy()
    bags["count"] = (bags["count"] * factors[:, None]).round()
    tokens["weight"] *= np.repeat(factors, bags["length"][:, 1:].sum(axis=1))
    names["mentions"] *= np.repeat(factors, bags["length"][:, 0])
    values = parts.values.copy()
    values["mentions"] *= np.repeat(factors, bags["values"].sum(axis=1))
    return indexed(bags, tokens, names, parts.words, values)


def _documents(job: Job, table: pa.Table) -> np.ndarray:
    batch = Batch(job.reader, table)
    return document_keys(batch, job.layout.fields[job.layout.find("neighbours")])


def _in_documents(job: Job, documents: np.ndarray, table: pa.Table) -> pa.Table:
    return table.filter(np.isin(_documents(job, table), documents))


def _wanted(keys: np.ndarray, leaves: pa.Table) -> pa.Table:
    return leaves.filter(np.isin(values(leaves["id"]), keys))
