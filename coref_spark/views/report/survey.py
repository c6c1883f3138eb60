"""The part of a run that is looked at closely: some entities, their mentions, and which of them are near each other."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, where
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import offsets
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.explain.sample import Sample
from coref_spark.views.report.choosing import Outline
from coref_spark.views.scanning import positions

log = logging.getLogger(__name__)
NO_KEYS = np.zeros(0, np.int64)


class Survey:
    """Entities are known by the number of their outline, and mentions by their row in the `sample`."""

    def __init__(self, stored: StoredRun, outlines: list[Outline], pairs: Dataset) -> None:
        self.stored, self.outlines, lengths = stored, outlines, np.array([len(one.keys) for one in outlines], np.int64)
        self.keys = keys = np.concatenate([NO_KEYS, *(outline.keys for outline in outlines)])
        log.info("Looking at %s mentions of %s entities.", f"{len(keys):,}", f"{len(outlines):,}")
        between = where(pairs, lambda table: np.isin(table["left"], keys) & np.isin(table["right"], keys))
        self.sample = Sample.of(stored, keys, between.collect())
        self.firsts = offsets(lengths)[:-1]
        self.rows = [np.arange(first, first + length) for first, length in zip(self.firsts, lengths, strict=True)]
        self.outline_of_row = np.repeat(np.arange(len(outlines)), lengths)
        ids = self.sample.assigned["entity_id"].take(self.firsts)
        self.entity_ids, self.entity_keys = ids.to_pylist(), hash_strings(ids)
        self.near = self._near()
        """For two outlines, the probability of the likeliest join between them. The likeliest come first."""
        self.details: list[dict[str, Any]] = [{} for _ in outlines]
        """What the page has of each entity beside its name and its mentions."""

    def outlines_holding(self, keys: np.ndarray) -> np.ndarray:
        return self.outline_of_row[positions(self.keys, keys)]

    def outlines_of(self, entity_keys: np.ndarray) -> np.ndarray:
        """The outline of each entity, or -1."""
        return values(pc.index_in(entity_keys, pa.array(self.entity_keys)).fill_null(-1))

    def add_items(self, name: str, outlines: np.ndarray, items: Iterable[Any]) -> None:
        """Append each item to a list among the details of its outline."""
        for outline, item in zip(outlines, items, strict=True):
            self.details[outline].setdefault(name, []).append(item)

    def _near(self) -> dict[tuple[int, int], float]:
        misses, best = self.sample.pairs.filter(~pc.field("same_entity")), dict[tuple[int, int], float]()
        ends = np.sort([self.outlines_holding(values(misses[end])) for end in ("left", "right")], 0)
        for one, other, probability in zip(*ends.tolist(), misses["probability"].to_pylist(), strict=True):
            if one != other:
                best.setdefault((one, other), probability)
        return best
