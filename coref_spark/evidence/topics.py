"""A topic model: a non-negative factorisation of TF-IDF over hashed words. Only fitting needs the `topics` extra."""

import warnings
from typing import NamedTuple

import numpy as np
import scipy  # which imports `sparse` only once it is used

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import Packed

MOST_TERMS = 8192
STEPS = 20
_SLOT_BITS = 22


class Topics(NamedTuple):
    slots: np.ndarray
    """The slot of each term in a hash table, in ascending order."""
    rarities: np.ndarray
    loadings: np.ndarray
    """A row for each term, and a column of unit length for each topic."""


def fit_topics(texts: Packed, count: int) -> Topics | None:
    """Fewer topics if there are few texts, and None if they share too little to have two."""
    try:
        from sklearn.decomposition import NMF
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits
    except ImportError:
        raise InputError(
            "features.vectors.topics needs scikit-learn, which is not installed. Run pip install 'coref-spark[topics]'."
        ) from None
    slots, rarities = _vocabulary(texts)
    if (count := min(count, len(slots), (len(texts.starts) - 1) // 2)) < 2:
        return None
    # With one thread, so that the rounding does not depend on the number of cores.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = NMF(count, init="nndsvda", max_iter=50, tol=1e-3, random_state=0).fit(_tf_idf(texts, slots, rarities))
    loadings = model.components_.T
    return Topics(slots, rarities, (loadings / np.linalg.norm(loadings, axis=0).clip(1e-12)).astype(np.float32))


def topic_shares(topics: Topics, texts: Packed) -> np.ndarray:
    """The square roots of each text's shares of the topics, or NaN where it has no known word.

    These are Lee and Seung's updates, a fixed number and in sparse products. A library's solver stops by the error of
    the whole batch, and BLAS sums by its shape, so a row's result would depend on the rows beside it.
    """
    loadings = topics.loadings.astype(np.float64)
    overlaps = scipy.sparse.csr_matrix(scipy.sparse.csr_matrix(loadings.T) @ loadings)
    shares = matches = np.ascontiguousarray((_tf_idf(texts, topics.slots, topics.rarities) @ loadings).T)
    for _ in range(STEPS):
        shares = shares * matches / (overlaps @ shares + 1e-12)
    totals = shares.cumsum(axis=0)[-1]
    return np.sqrt(shares / np.where(totals > 0, totals, np.nan)).T


def _vocabulary(texts: Packed) -> tuple[np.ndarray, np.ndarray]:
    """The commonest terms of those that two texts have, and their inverse document frequencies."""
    rows, slots = _occurrences(texts)
    slots, counts = np.unique(np.unique(rows << _SLOT_BITS | slots) & ((1 << _SLOT_BITS) - 1), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_TERMS, np.count_nonzero(counts > 1))])
    return slots[kept], np.log(len(texts.starts) / counts[kept])


def _tf_idf(texts: Packed, known: np.ndarray, rarities: np.ndarray) -> "scipy.sparse.csr_matrix":
    rows, slots = _occurrences(texts)
    columns = np.searchsorted(known, slots).clip(max=len(known) - 1)
    found, shape = known[columns] == slots, (len(texts.starts) - 1, len(known))
    matrix = scipy.sparse.csr_matrix((np.ones(found.sum()), (rows[found], columns[found])), shape)
    matrix.data = np.sqrt(matrix.data) * rarities[matrix.indices]
    matrix.data /= np.repeat(np.sqrt(matrix.power(2) @ np.ones(len(known))), np.diff(matrix.indptr))
    return matrix


def _occurrences(texts: Packed) -> tuple[np.ndarray, np.ndarray]:
    rows = np.repeat(np.arange(len(texts.starts) - 1, dtype=np.int64), np.diff(texts.starts))
    return rows, texts.data[: texts.starts[-1]].astype(np.int64) >> 1 & ((1 << _SLOT_BITS) - 1)
