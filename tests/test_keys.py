"""The keys that take an entity's summary with them, against a look at every pair of holders."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from coref_spark.candidates.shared_keys import flag_keys, held_keys, is_crowded, meeting
from coref_spark.evidence.names.keys import PASSIVE
from coref_spark.kernels.buffers import Packed, binaries

CROWD = 4


def forest_of(rng, rows=600):
    """Three keys a row, from few enough that some are shared and some are not."""
    pool = rng.integers(-(1 << 60), 1 << 60, 1000)
    keys = np.concatenate([rng.choice(pool, 3, replace=False) for _ in range(rows)])
    tagged = keys << 2 | rng.choice(3, len(keys), p=[0.1, 0.3, 0.6])
    return pa.table({"keys": binaries(Packed(np.arange(rows + 1) * 3, tagged)), "pending": rng.random(rows) < 0.4})


def pairs_of(held):
    return set(zip(held.rows.tolist(), held.keys.tolist(), strict=True))


@pytest.mark.parametrize(("size", "is_exact"), [(1 << 20, True), (1 << 10, False)])
def test_no_key_with_someone_to_meet_is_left_behind_and_a_roomy_filter_sends_no_other(engine, size, is_exact):
    forest = forest_of(np.random.default_rng(0))
    held, pending = held_keys(forest), forest["pending"].to_pylist()
    holders = list(zip(*(column.tolist() for column in held), strict=True))
    wanted = {
        (row, key)
        for row, key, kind in holders
        for other, others_key, others_kind in holders
        if key == others_key and row != other and (pending[row] or pending[other]) and {kind, others_kind} != {PASSIVE}
    }
    flags = flag_keys(engine.distribute(forest, 100), size, CROWD)
    found = pairs_of(meeting(flags, forest))
    assert 0 < len(wanted) < len(holders) and found >= wanted
    assert (found == wanted) == is_exact
    counts, shared = Counter(held.keys.tolist()), {key for _, key in wanted}
    crowded, seeming = {key for key in shared if counts[key] > CROWD}, set(held.keys[is_crowded(flags, held)].tolist())
    assert crowded and seeming & shared <= crowded
    assert (seeming == crowded) == is_exact
