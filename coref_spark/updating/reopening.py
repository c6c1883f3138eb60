"""The subtrees that a change reaches. Their bags are sums, so they are made again from their mentions' rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.constraints.amending import affected_keys
from coref_spark.constraints.leaves import constrained_leaves
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import check_ties, find_ties, retied
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.prepared import document_keys, has_names_around, prepare
from coref_spark.evidence.statistics import Statistics
from coref_spark.kernels.buffers import values
from coref_spark.rounds.forest import members_of
from coref_spark.rounds.loop import EdgeBags
from coref_spark.sampler.job import Job
from coref_spark.tables.keyed import as_keys, distinct, keys_of, picked
from coref_spark.updating.delta import Delta

_IN_DOCUMENTS = ("mention_id", "name", "doc_id")


@dataclass(frozen=True)
class Reopener:
    """Takes stored subtrees apart, and makes leaves of their mentions as the run made them."""

    engine: Engine
    job: Job
    statistics: Statistics
    delta: Delta
    rows: Dataset
    """All mentions after the update."""
    with_edges: EdgeBags | None
    """Rebuilds the bags that come from edges, if there are any."""

    def ties(self, constraints: Constraints) -> Dataset | None:
        ties = find_ties(self.engine, constraints, self.rows, self.job.reader, warn=self.delta.size > 0)
        check_ties(self.engine, ties, constraints, self.rows, self.job.reader)
        return ties

    def reached(self, before: Constraints, after: Constraints, ties: Dataset | None) -> list[Dataset]:
        """The keys of mentions that leave, share a document with one, or have new constraints, ties or edges."""
        delta, reader = self.delta, self.job.reader
        reached = [delta.rewired] if delta.rewired else []
        if len(constrained := affected_keys(before, after)):
            reached.append(as_keys(self.engine, constrained))
        if reader.layout.settings.identifies:
            reached += retied(find_ties(self.engine, before, delta.stored, reader, warn=False), ties)
        if not delta.only_adds:
            reached.append(delta.leaving)
        if not delta.only_adds and has_names_around(reader):
            stored = delta.stored.select(*_IN_DOCUMENTS)
            reached.append(keys_of(_in_documents(reader, stored, picked(stored, delta.leaving, "inner"))))
        return reached

    def reopen(self, forest: Dataset, *keys: Dataset) -> tuple[Dataset, Dataset]:
        """The subtrees that hold none of the keys; and the rows of the other subtrees' mentions, and the arrivals."""
        if not keys:
            return forest, self.delta.arriving
        members = members_of(forest)
        subtrees = distinct(keys_of(members.join(distinct(keys[0].union(*keys[1:])), "key", "inner"), _ids))
        freed = picked(members, subtrees, "inner", _ids).select("key").join(self.delta.leaving, "key", "anti").cache()
        rows = picked(self.delta.stored, freed, "inner").union(self.delta.arriving).cache()
        return picked(forest, subtrees, "anti", _ids), rows

    def leaves(self, rows: Dataset, constraints: Constraints, ties: Dataset | None) -> Dataset:
        reader, nearby = self.job.reader, None
        if has_names_around(reader):
            nearby = _in_documents(reader, self.rows.select(*_IN_DOCUMENTS), rows.select(*_IN_DOCUMENTS)).cache()
        prepared = prepare(rows, reader)
        return constrained_leaves(self.engine, self.job, prepared, self.statistics, constraints, ties, nearby)


def _in_documents(reader: Reader, everything: Dataset, rows: Dataset) -> Dataset:
    documents = partial(document_keys, reader)
    return picked(everything, distinct(keys_of(rows, documents)), "inner", documents)


def _ids(table: pa.Table) -> np.ndarray:
    return values(table["id"])
