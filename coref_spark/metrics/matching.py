"""The heaviest matching of a sparse bipartite graph, for CEAF.

This is the Hungarian method by shortest paths. SciPy's solvers spend time on every column for each path, which is
quadratic when errors chain most entities into one component; here a search costs only the edges that it reaches.
"""

import heapq

import numpy as np

from coref_spark.kernels.compiler import kernel

NONE = -1
# Weights become integers so that ties are exact: a search stops at a tie, where rounding would let it wander on.
RESOLUTION = 2.0**48


def heaviest_matching(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> float:
    """The greatest sum of positive `weights` over edges that share no row and no column. `rows` is sorted."""
    degrees = np.bincount(rows)
    starts = np.append(0, np.cumsum(degrees))
    scaled = np.rint(weights * (RESOLUTION / weights.max())).astype(np.int64)
    # Rows with many edges go last, so that few searches pass through them.
    edges = _match(starts, np.array(rows, np.int64), np.array(columns, np.int64), scaled, np.argsort(degrees))
    return float(weights[edges[edges != NONE]].sum())


@kernel
def _match(
    starts: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Each row's edge, or NONE.

    Throughout, profit + price >= weight on the edges of the rows so far, with equality where matched, and whatever is
    unmatched has a profit or price of zero.
    """
    width = columns.max() + 1
    profit, edge_of = np.zeros(len(order), np.int64), np.full(len(order), NONE)
    price, row_of = np.zeros(width, np.int64), np.full(width, NONE)
    distance, reached_by, reached_from = np.zeros(width, np.int64), np.full(width, NONE), np.full(width, NONE)
    for source in order:
        for edge in range(starts[source], starts[source + 1]):
            profit[source] = max(profit[source], weights[edge] - price[columns[edge]])

        # The path ends where a row takes a free column (by `last_edge`) or gives up its own for none.
        shortest, last_row, last_edge = profit[source], source, NONE
        queue, scanned, pushes = [(0, 0, source)], [(source, 0) for _ in range(0)], 0
        while queue and queue[0][0] < shortest:
            so_far, _, row = heapq.heappop(queue)
            if row != source and so_far > distance[columns[edge_of[row]]]:
                continue
            scanned.append((row, so_far))
            if so_far + profit[row] < shortest:
                shortest, last_row, last_edge = so_far + profit[row], row, NONE
            for edge in range(starts[row], starts[row + 1]):
                column = columns[edge]
                length = so_far + profit[row] + price[column] - weights[edge]
                if length >= shortest or (reached_from[column] == source and length >= distance[column]):
                    continue
                if row_of[column] == NONE:
                    shortest, last_row, last_edge = length, row, edge
                else:
                    distance[column], reached_by[column], reached_from[column] = length, edge, source
                    pushes += 1
                    heapq.heappush(queue, (length, pushes, row_of[column]))

        for row, so_far in scanned:
            profit[row] -= shortest - so_far
            if row != source:
                price[columns[edge_of[row]]] += shortest - so_far
        while True:
            given_up, edge_of[last_row] = edge_of[last_row], last_edge
            if last_edge != NONE:
                row_of[columns[last_edge]] = last_row
            if last_row == source:
                break
            last_edge = reached_by[columns[given_up]]
            last_row = rows[last_edge]
    return edge_of
