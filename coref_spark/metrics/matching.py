"""The heaviest matching of a sparse bipartite graph, for CEAF.

SciPy's `min_weight_full_bipartite_matching` spends time on every column for each path, which is quadratic. Even after
the certain edges are taken out, it needs a minute for 200,000 mentions whose labels are one row off.

Shortest paths that cost only the edges they reach are near-linear on real output and on long chains, but not on labels
close to random. An auction is the other way round. On a million mentions either takes over 40 seconds where it is weak,
and HiGHS is slower than both. So the two take turns, with a growing budget.
"""

import heapq

import numpy as np

from coref_spark.kernels.compiler import kernel

NONE = -1
# Weights become integers so that ties are exact: a search stops at a tie, where rounding would let it wander on.
RESOLUTION = 1 << 40
FIRST_BUDGET = 100
"""How many visits per edge the first attempt may make. The auction's visits are cheaper, so it gets more."""


def heaviest_matching(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> float:
    """The greatest sum of positive `weights` over edges that share no row and no column. `rows` is sorted."""
    rows, columns, budget = np.array(rows, np.int64), np.array(columns, np.int64), FIRST_BUDGET * len(weights)
    while (total := by_shortest_paths(rows, columns, weights, budget)) is None:
        if (total := by_auction(rows, columns, weights, 10 * budget)) is not None:
            break
        budget *= 4
    return total


def by_shortest_paths(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, budget: int) -> float | None:
    """The Hungarian method. Rows with many edges go last, so that few searches pass through them."""
    edges = _match(_starts(rows), rows, columns, _whole(weights), np.argsort(np.bincount(rows)), budget)
    return float(weights[edges[edges != NONE]].sum()) if len(edges) else None


def by_auction(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, budget: int) -> float | None:
    """Bertsekas's method, in which all must be matched: rows and columns both bid, for each other or for themselves."""
    columns = columns + rows.max() + 1
    everyone = np.arange(columns.max() + 1)
    bidders, lots = np.concatenate([rows, columns, everyone]), np.concatenate([columns, rows, everyone])
    order = np.argsort(bidders, kind="stable")
    worth = np.concatenate([weights, weights, np.zeros(len(everyone))])[order]
    edges = _bid(_starts(bidders), lots[order], _whole(worth), budget)
    return float(worth[edges].sum() / 2) if len(edges) else None


def _starts(rows: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(np.bincount(rows)))


def _whole(weights: np.ndarray) -> np.ndarray:
    return np.rint(weights * (RESOLUTION / weights.max())).astype(np.int64)


@kernel
def _match(
    starts: np.ndarray, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, order: np.ndarray, budget: int
) -> np.ndarray:
    """Each row's edge, or NONE; nothing at all if that takes more than `budget` visits.

    Throughout, profit + price >= weight on the edges of the rows so far, with equality where matched, and whatever is
    unmatched has a profit or price of zero.
    """
    width = columns.max() + 1
    profit, edge_of = np.zeros(len(order), np.int64), np.full(len(order), NONE)
    price, row_of = np.zeros(width, np.int64), np.full(width, NONE)
    distance, reached_by, reached_from = np.zeros(width, np.int64), np.full(width, NONE), np.full(width, NONE)
    for source in order:
        if budget < 0:
            return edge_of[:0]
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
            budget -= starts[row + 1] - starts[row]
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


@kernel
def _bid(starts: np.ndarray, lots: np.ndarray, worth: np.ndarray, budget: int) -> np.ndarray:
    """Each bidder's edge; nothing at all if that takes more than `budget` visits. The least raise shrinks to 1."""
    count = len(starts) - 1
    price, edge_of, least_raise = np.zeros(count, np.int64), np.full(count, NONE), RESOLUTION >> 1
    while least_raise:
        owner, waiting, outbid = np.full(count, NONE), np.arange(count), count
        while outbid:
            if budget < 0:
                return edge_of[:0]
            bidders, outbid = outbid, 0
            for turn in range(bidders):
                bidder, best, second = waiting[turn], -(1 << 62), -(1 << 62)
                for edge in range(starts[bidder], starts[bidder + 1]):
                    gain = worth[edge] - price[lots[edge]]
                    second = max(second, min(best, gain))
                    if gain > best:
                        best, edge_of[bidder] = gain, edge
                budget -= starts[bidder + 1] - starts[bidder]
                lot = lots[edge_of[bidder]]
                price[lot] += min(best - second, RESOLUTION) + least_raise
                if owner[lot] != NONE:
                    waiting[outbid] = owner[lot]
                    outbid += 1
                owner[lot] = bidder
        least_raise >>= 3
    return edge_of
