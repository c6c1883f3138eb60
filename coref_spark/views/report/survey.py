"""The part of a run that is looked at closely: some entities, their mentions, and which of them are near each other."""

import logging
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.explain.finding import having, in_order, positions
from coref_spark.views.explain.sample import ExplainedRows
from coref_spark.views.report.choosing import Outline, choose, rows_of

log = logging.getLogger(__name__)
NO_KEYS = np.zeros(0, np.int64)


@dataclass(frozen=True)
class RunSurvey:
    stored: StoredRun
    outlines: list[Outline]
    sample: ExplainedRows
    """The leaves of the outlines, end to end."""
    assigned: pa.Table
    """The row of `assignments` for each row of the sample."""
    pairs: pa.Table
    """The run's PAIRS between these mentions, the likeliest first."""

    @classmethod
    def of(cls, stored: StoredRun, pairs: Dataset, wanted: np.ndarray, listed: np.ndarray) -> Self:
        """The mentions with the `wanted` keys are among those looked at, and the `listed` as room allows."""
        outlines = choose(stored, wanted, listed)
        keys = np.concatenate([NO_KEYS, *(outline.keys for outline in outlines)])
        log.info("Looking at %s mentions of %s entities.", f"{len(keys):,}", f"{len(outlines):,}")
        sample = ExplainedRows.of(stored, keys)
        assigned = in_order(having(stored.table("assignments"), "mention_id", keys).collect(), "mention_id", keys)
        between = pairs.map(partial(_between, keys), pairs.schema).collect()
        order = [("probability", "descending"), ("left", "ascending"), ("right", "ascending")]
        return cls(stored, outlines, sample, assigned, between.sort_by(order))

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The rows of the sample that each outline has."""
        return rows_of(self.outlines)

    @cached_property
    def keys(self) -> np.ndarray:
        return hash_strings(self.assigned["mention_id"])

    @cached_property
    def entity_ids(self) -> list[str]:
        """The entity id of each outline."""
        return list(self.assigned["entity_id"].take(pa.array([rows[0] for rows in self.rows], pa.int64())).to_pylist())

    @cached_property
    def near(self) -> list[tuple[int, int, float]]:
        """Two outlines with the probability of the likeliest join between them, in that order."""
        misses, best = self.pairs.filter(pc.invert(self.pairs["same_entity"])), dict[tuple[int, int], float]()
        ends = np.sort([self.outline_of_row[positions(self.keys, values(misses[end]))] for end in ("left", "right")], 0)
        for one, other, probability in zip(*ends.tolist(), misses["probability"].to_pylist(), strict=True):
            best.setdefault((one, other), probability)
        return [(one, other, probability) for (one, other), probability in best.items() if one != other]

    @cached_property
    def entity_keys(self) -> np.ndarray:
        return hash_strings(pa.array(self.entity_ids, pa.string()))

    @cached_property
    def outline_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.rows)), [len(rows) for rows in self.rows])

    def outlines_of(self, entity_keys: np.ndarray) -> np.ndarray:
        """The outline of each entity, or -1."""
        return values(pc.index_in(entity_keys, pa.array(self.entity_keys)).fill_null(-1))


def _between(keys: np.ndarray, pairs: pa.Table) -> pa.Table:
    return pairs.filter(np.isin(pairs["left"], keys) & np.isin(pairs["right"], keys))
