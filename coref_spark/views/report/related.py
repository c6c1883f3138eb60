"""Which of the entities shown are near each other, and what joining them would score."""

import numpy as np

from coref_spark.evidence.channels import AKIN, CONFLICT
from coref_spark.evidence.names.keys import name_keys
from coref_spark.kernels.buffers import Packed, packed
from coref_spark.rounds.choices import REACH
from coref_spark.rounds.rows import terms_of
from coref_spark.scoring.comparing import compare_parts
from coref_spark.scoring.rules import FORBIDDEN
from coref_spark.views.explain.sample import ExplainedRows
from coref_spark.views.report.choosing import Outline, rows_of

NEAR = np.dtype([("one", "i8"), ("other", "i8"), ("score", "f8")])
"""Two outlines, by index."""
WINDOW = 24
"""The owners of a key are compared with this many of its largest owners."""
MOST_PAIRS, _PAIRS_AT_ONCE = 150_000, 4_096
_KIND_BITS = 2
"""The lowest bits of a name key give its kind, which is ignored here."""


def relate(sample: ExplainedRows, outlines: list[Outline]) -> np.ndarray:
    """NEAR pairs, the best first. Pairs that are unrelated, or that a rule forbids, are left out."""
    sizes = [outline.size for outline in outlines]
    sums, scorer = sample.sums(rows_of(outlines), sizes), sample.job.scorer()
    each = np.arange(len(outlines) + 1)
    names, terms = Packed(*name_keys(sums, each, 0)), packed(terms_of(sample.job.layout, sums, each), np.int64)
    owners = np.concatenate([np.repeat(each[:-1], np.diff(starts)) for starts in (names.starts, terms.starts, each)])
    supers = np.array([outline.super_entity for outline in outlines], np.int64)
    keys = np.concatenate([names.data[: names.starts[-1]] >> _KIND_BITS, terms.data, supers])
    near = _sharing_a_key(keys, owners, np.array(sizes, np.int64))
    for start in range(0, len(near), _PAIRS_AT_ONCE):
        pairs = near[start : start + _PAIRS_AT_ONCE]
        found = compare_parts(sums, pairs["one"], pairs["other"], scorer)
        pairs["score"] = np.where(
            found.dots[:, AKIN] + found.dots[:, CONFLICT] + (found.scores > -REACH) > 0, found.scores, FORBIDDEN
        )
    near = near[near["score"] > FORBIDDEN / 2]
    return near[np.argsort(-near["score"], kind="stable")]


def _sharing_a_key(keys: np.ndarray, owners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Pair each owner of a key with the key's largest owners."""
    order = np.lexsort((owners, -sizes[owners], keys))
    keys, owners = keys[order], owners[order]
    firsts, codes = np.searchsorted(keys, keys), np.zeros(0, np.int64)
    for rank in range(WINDOW):
        later = np.flatnonzero(np.arange(len(keys)) > firsts + rank)
        one, other = owners[firsts[later] + rank], owners[later]
        codes = np.union1d(codes, (np.minimum(one, other) * len(sizes) + np.maximum(one, other))[one != other])
        if len(codes) > MOST_PAIRS:
            break
    near = np.zeros(len(codes), NEAR)
    near["one"], near["other"] = np.divmod(codes, max(len(sizes), 1))
    return near
