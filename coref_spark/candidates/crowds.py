"""Among the many bearers of one name, those that share the most with each, found through an inverted index."""

from typing import NamedTuple

import numpy as np

from coref_spark.kernels.bags import entry, keep_best, new_accumulator
from coref_spark.kernels.compiler import inline, inner, kernel
from coref_spark.kernels.parts import Parts

NEAREST = 3
LONGEST_LIST = 48
"""A token that more entities have leads only to the first of them, which keeps the search linear."""
_POSTING = np.dtype([("row", "i4"), ("weight", "f4")])


class _Postings(NamedTuple):
    """Row `r` has the tokens `held[row_starts[r] : row_starts[r + 1]]`, each with the number of its list as `row`."""

    row_starts: np.ndarray
    held: np.ndarray
    list_starts: np.ndarray
    postings: np.ndarray


@kernel
def find_nearest(parts: Parts, rows: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """For each of `rows`, the others with the highest sum of cosines over `fields`; -1 where too few share a token."""
    index, nearest = _index(parts, rows, fields), np.full((len(rows), NEAREST), -1)
    _search(index, np.zeros(len(rows), np.float32), np.empty(len(rows), np.int32), np.empty(NEAREST), nearest)
    return nearest


@kernel
def _index(parts: Parts, rows: np.ndarray, fields: np.ndarray) -> _Postings:
    width, room = parts.bags.shape[1], 0
    for part in rows:
        room += parts.token_starts[(part + 1) * width] - parts.token_starts[part * width]
    lists, distinct = new_accumulator(room), 0
    row_starts, held, used = np.zeros(len(rows) + 1, np.int64), np.empty(room, _POSTING), 0
    for row in range(len(rows)):
        for field in fields:
            bag = rows[row] * width + field
            tokens = parts.tokens[parts.token_starts[bag] : parts.token_starts[bag + 1]]
            scale = _inverse_length(tokens)
            for token in tokens:
                found = entry(lists, distinct, (token.id >> 1) + (field << 32))
                lists.weights[found] = min(lists.weights[found] + 1, LONGEST_LIST)
                held[used].row, held[used].weight = found, token.weight * scale
                distinct, used = distinct + (found == distinct), used + 1
        row_starts[row + 1] = used
    list_starts = np.zeros(distinct + 1, np.int64)
    for found in range(distinct):
        list_starts[found + 1] = list_starts[found] + int(lists.weights[found])
    index = _Postings(row_starts, held, list_starts, np.empty(list_starts[-1], _POSTING))
    _post(index, list_starts.copy())
    return index


@inline
def _inverse_length(tokens: np.ndarray) -> float:
    norm = 1e-12
    for token in tokens:
        norm += token.weight * token.weight
    return 1 / np.sqrt(norm)


@inner
def _post(index: _Postings, ends: np.ndarray) -> None:
    for row in range(len(index.row_starts) - 1):
        for token in index.held[index.row_starts[row] : index.row_starts[row + 1]]:
            if ends[token.row] < index.list_starts[token.row + 1]:
                index.postings[ends[token.row]].row, index.postings[ends[token.row]].weight = row, token.weight
                ends[token.row] += 1


@inner
def _search(index: _Postings, sums: np.ndarray, touched: np.ndarray, best: np.ndarray, nearest: np.ndarray) -> None:
    for row in range(len(nearest)):
        count = 0
        for token in index.held[index.row_starts[row] : index.row_starts[row + 1]]:
            for posting in index.postings[index.list_starts[token.row] : index.list_starts[token.row + 1]]:
                product = token.weight * posting.weight
                if product > 0 and posting.row != row:
                    touched[count], count = posting.row, count + (sums[posting.row] == 0)
                    sums[posting.row] += product
        for place in range(NEAREST):
            best[place] = 0.0
        for other in touched[:count]:
            keep_best(nearest[row], best, other, sums[other])
            sums[other] = 0.0
