"""The stored subtrees that each of some new mentions should be compared with: those that share the most with it.

Only the keys and terms of the forest are read. Weights are whole numbers and ties go by id, so it does not matter how
the run's files are cut.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from coref_spark.candidates.postings import held_keys
from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.names.keys import PASSIVE
from coref_spark.kernels.buffers import packed, places_in_runs, values
from coref_spark.kernels.hashing import hash_pairs

FEWEST_COMPARED = 40
COMMON_TERM = 2000
"""A term that more subtrees hold finds none of them. A name's key always does."""
_KEY_WEIGHT, _QUERIES_AT_ONCE = 4, 512
PAIRS = pa.schema([("query", pa.int64()), ("id", pa.int64()), ("shared", pa.int64())])


class Held(NamedTuple):
    """Each key or term in a batch of subtrees, with the row that holds it."""

    rows: np.ndarray
    terms: np.ndarray
    is_key: np.ndarray


def nearest_subtrees(forest: Dataset, queries: pa.Table, most: int) -> pa.Table:
    """PAIRS of a row of `queries`, which are subtrees too, and the id of one of the `most` nearest in the forest."""
    held, forest = _held(queries, asking=True), forest.select("id", "keys", "terms")
    wanted, columns = np.unique(held.terms, return_inverse=True)
    if not len(wanted):
        return PAIRS.empty_table()
    holders = forest.sum(partial(_tally, wanted), len(wanted))[columns]
    rarity = np.ceil(16 * np.log((forest.count() + 30) / holders.clip(min=1))).astype(np.int64)
    weights = rarity * np.where(held.is_key, _KEY_WEIGHT, holders <= COMMON_TERM)
    asked = scipy.sparse.csr_matrix((weights, (held.rows, columns)), (len(queries), len(wanted)))
    asked.eliminate_zeros()
    best = PAIRS.empty_table()
    for found in forest.map(partial(_nearest, wanted, asked, most), PAIRS).stream():
        best = _first(pa.concat_tables([best, found]), most)
    return best


def _held(table: pa.Table, asking: bool) -> Held:
    """Two passive holders of a key do not meet. So a passive one asks for a copy that only active ones offer."""
    (rows, keys, kinds), terms = held_keys(table), packed(table["terms"], np.int64)
    active, copies = kinds != PASSIVE, hash_pairs(keys, 1)
    if asking:
        keys = np.where(active, keys, copies)
    else:
        rows, keys = np.append(rows, rows[active]), np.append(keys, copies[active])
    rows = np.append(rows, np.repeat(np.arange(len(table)), np.diff(terms.starts)))
    return Held(rows, np.append(keys, terms.data), np.arange(len(rows)) < len(keys))


def _postings(wanted: np.ndarray, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The number of each wanted term that is held, and the row that holds it."""
    held = _held(table, asking=False)
    at = np.searchsorted(wanted, held.terms).clip(max=len(wanted) - 1)
    return at[found := wanted[at] == held.terms], held.rows[found]


def _tally(wanted: np.ndarray, table: pa.Table, holders: np.ndarray) -> None:
    holders += np.bincount(_postings(wanted, table)[0], minlength=len(wanted))


def _nearest(wanted: np.ndarray, asked: "scipy.sparse.csr_matrix", most: int, table: pa.Table) -> pa.Table:
    terms, rows = _postings(wanted, table)
    postings = scipy.sparse.csr_matrix((np.ones(len(rows), np.int64), (terms, rows)), (len(wanted), len(table)))
    ids, found = values(table["id"]), []
    for first in range(0, asked.shape[0], _QUERIES_AT_ONCE):
        shared = (asked[first : first + _QUERIES_AT_ONCE] @ postings).tocoo()
        found.append(_first(pa.table([first + shared.row, ids[shared.col], shared.data], schema=PAIRS), most))
    return pa.concat_tables(found)


def _first(pairs: pa.Table, most: int) -> pa.Table:
    pairs = pairs.sort_by([("query", "ascending"), ("shared", "descending"), ("id", "ascending")])
    return pairs.filter(places_in_runs(values(pairs["query"])) < most)
