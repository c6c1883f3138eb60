"""Some of a run's mentions with their bags made again, as the run made them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, where
from coref_spark.evidence.fields import UNBOUNDED, Field
from coref_spark.evidence.prepared import document_keys, has_names_around, prepare
from coref_spark.graphs.bags import with_stored_edges
from coref_spark.kernels.bags import sum_parts
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import PART_COLUMNS, Parts, indexed, offsets, read_parts
from coref_spark.rounds.leaves import make_leaves
from coref_spark.rounds.stored import StoredRun
from coref_spark.sampler.job import Job
from coref_spark.views.scanning import ordered, positions, rows_at

MOST_NAMES = 256
"""The most names in one sum. Every name of one side is compared with every name of the other."""


@dataclass(frozen=True)
class Sample:
    """Mention `i` has the key, the row, the assignment and the part `i`. The bags hold no constraints."""

    stored: StoredRun
    job: Job
    keys: np.ndarray
    rows: pa.Table
    assigned: pa.Table
    parts: Parts
    pairs: pa.Table
    """Some of the run's PAIRS, among which are those between these mentions, the likeliest first."""
    nearby: Dataset | None
    """The names in the documents of the rows, if those are evidence."""
    spellings: dict[Field, dict[int, str]] = field(default_factory=dict)
    """The words behind a field's tokens, once they have been asked for."""

    @classmethod
    def of(cls, stored: StoredRun, keys: np.ndarray, pairs: pa.Table) -> Self:
        job, mentions, assignments = stored.job(), stored.table("mentions"), stored.table("assignments")
        rows, nearby = rows_at(mentions, keys), None
        if has_names_around(job.reader) and "doc_id" in rows.schema.names and len(rows):
            names = mentions.select("mention_id", "name", "doc_id")
            documents = np.unique(document_keys(job.reader, rows))
            nearby = where(names, lambda table: np.isin(document_keys(job.reader, table), documents))
        statistics = stored.engine.share(stored.statistics())
        leaves = make_leaves(job, prepare(stored.engine.distribute(rows), job.reader), statistics, nearby=nearby)
        leaves = leaves.select("id", *(name for name, _ in PART_COLUMNS))
        found = where(leaves, lambda table: np.isin(table["id"], keys)).collect()
        parts = read_parts(found.take(positions(values(found["id"]), keys)), len(job.layout))[0]
        parts = with_stored_edges(stored, assignments, parts, keys)
        pairs = ordered(pairs, "-probability", "left", "right")
        return cls(stored, job, keys, rows, rows_at(assignments, keys), parts, pairs, nearby)

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints.stored(self.stored.table("constraints"))

    def sums(self, groups: list[np.ndarray], sizes: list[int]) -> Parts:
        """A part for each group of rows, with all its words, and scaled up to the size that the group stands for."""
        fields, lengths = self.job.layout.fields, np.array([len(group) for group in groups], np.int64)
        limits = np.array([MOST_NAMES if own.kind in ("names", "value") else UNBOUNDED for own in fields])
        sums, factors = sum_parts(self.parts, np.concatenate(groups), offsets(lengths), limits), sizes / lengths
        bags, tokens, names, cells = sums.bags.copy(), sums.tokens.copy(), sums.names.copy(), sums.values.copy()
        bags["count"] = (bags["count"] * factors[:, None]).round()
        tokens["weight"] *= np.repeat(factors, bags["length"][:, 1:].sum(axis=1))
        names["mentions"] *= np.repeat(factors, bags["length"][:, 0])
        cells["mentions"] *= np.repeat(factors, bags["values"].sum(axis=1))
        return indexed(bags, tokens, names, sums.words, cells)
