"""The assignment problem for a small dense matrix, by shortest augmenting paths (Kuhn and Munkres).

SciPy solves it too, but cannot be called from a kernel.
"""

import numpy as np

from coref_spark.kernels.compiler import allocating, int64
from coref_spark.kernels.forest import NONE


@allocating
def best_assignment(gains: np.ndarray) -> np.ndarray:
    """The column of each row, or NONE, such that no column is taken twice and the gains add up to the most."""
    rows, columns = gains.shape
    costs = np.zeros((rows, columns + rows))  # a further column for each row stands for no partner
    costs[:, :columns] = -np.maximum(gains, 0.0)
    owners, prices, budgets = np.full(columns + rows, NONE), np.zeros(columns + rows), np.zeros(rows)
    for row in range(rows):
        _augment(costs, row, owners, budgets, prices)
    chosen = np.full(rows, NONE)
    for column in range(columns):
        if owners[column] != NONE and gains[owners[column], column] > 0:
            chosen[owners[column]] = column
    return chosen


@allocating
def _augment(costs: np.ndarray, row: int, owners: np.ndarray, budgets: np.ndarray, prices: np.ndarray) -> None:
    """Give `row` a column, moving others along the cheapest path. No cost is ever below its budget plus its price."""
    slack, before, reached = np.full(len(owners), np.inf), np.full(len(owners), NONE), np.zeros(len(owners), np.bool_)
    current, last = row, int64(NONE)
    while current != NONE:
        nearest = int64(NONE)
        for column in range(len(owners)):
            if not reached[column]:
                cost = costs[current, column] - budgets[current] - prices[column]
                if cost < slack[column]:
                    slack[column], before[column] = cost, last
                if nearest == NONE or slack[column] < slack[nearest]:
                    nearest = column
        step = slack[nearest]
        budgets[row] += step
        for column in range(len(owners)):
            if reached[column]:
                budgets[owners[column]] += step
                prices[column] -= step
            else:
                slack[column] -= step
        reached[nearest], current, last = True, owners[nearest], nearest
    while last != NONE:
        owners[last] = row if before[last] == NONE else owners[before[last]]
        last = before[last]
