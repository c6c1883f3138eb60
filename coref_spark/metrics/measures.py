"""The measures of coreference, each from the table of overlaps between true and predicted entities."""

from typing import NamedTuple

import numpy as np

from coref_spark.metrics.matching import heaviest_matching


class Overlaps(NamedTuple):
    """The non-empty cells of the contingency table, in order of true entity, and its margins.

    A predicted entity's size includes its `unlabelled` mentions, which are known to be in no true entity of the table.
    Whether two of those belong together is unknown, so no measure judges a link between them.
    """

    true: np.ndarray
    predicted: np.ndarray
    shared: np.ndarray
    true_sizes: np.ndarray
    predicted_sizes: np.ndarray
    unlabelled: np.ndarray


class Score(NamedTuple):
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


def count_overlaps(predicted: np.ndarray, true: np.ndarray) -> Overlaps:
    """From each mention's entities, as numbers from 0. A true one is negative if unknown; one at least is known."""
    labelled = true >= 0
    sizes = np.bincount(predicted)
    cells, shared = np.unique(true[labelled].astype(np.int64) * len(sizes) + predicted[labelled], return_counts=True)
    _, rows = np.unique(cells // len(sizes), return_inverse=True)
    judged, columns = np.unique(cells % len(sizes), return_inverse=True)
    unlabelled = np.bincount(predicted[~labelled], minlength=len(sizes))
    return Overlaps(rows, columns, shared, np.bincount(rows, shared), sizes[judged], unlabelled[judged])


def b_cubed(table: Overlaps, by_entity: bool = False) -> Score:
    """Bagga and Baldwin (1998). `by_entity` gives each true entity the same weight, and not each mention."""
    true_sizes = table.true_sizes[table.true]
    weights = table.shared / true_sizes if by_entity else table.shared
    precision = np.average(table.shared / table.predicted_sizes[table.predicted], weights=weights)
    return Score(float(precision), float(np.average(table.shared / true_sizes, weights=weights)))


def pairwise(table: Overlaps) -> Score:
    """Precision is 1 if no pair is predicted, and recall is 1 if there is no true pair."""
    right = _pairs(table.shared)
    claimed, wanted = _pairs(table.predicted_sizes) - _pairs(table.unlabelled), _pairs(table.true_sizes)
    return Score(right / claimed if claimed else 1.0, right / wanted if wanted else 1.0)


def muc(table: Overlaps) -> Score:
    """Vilain and others (1995). Without links it is zero, as in other scorers."""
    right = int((table.shared - 1).sum())
    claimed = int((table.predicted_sizes - np.maximum(table.unlabelled, 1)).sum())
    wanted = int((table.true_sizes - 1).sum())
    return Score(right / claimed if claimed else 0.0, right / wanted if wanted else 0.0)


def ceaf_mentions(table: Overlaps) -> Score:
    """Luo (2005), with the number of shared mentions as the similarity."""
    total = heaviest_matching(table.true, table.predicted, table.shared)
    return Score(total / int(table.predicted_sizes.sum()), total / int(table.true_sizes.sum()))


def ceaf_entities(table: Overlaps) -> Score:
    """Luo (2005), with Dice's coefficient as the similarity."""
    dice = 2 * table.shared / (table.true_sizes[table.true] + table.predicted_sizes[table.predicted])
    total = heaviest_matching(table.true, table.predicted, dice)
    return Score(total / len(table.predicted_sizes), total / len(table.true_sizes))


def _pairs(sizes: np.ndarray) -> int:
    sizes = sizes.astype(np.int64)
    return int((sizes * (sizes - 1) // 2).sum())
