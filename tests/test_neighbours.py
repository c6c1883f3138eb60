"""Nearest neighbours by shared terms, against a look at every pair."""

from collections import Counter, defaultdict
from math import log

import numpy as np
import pyarrow as pa
import pytest

from coref_spark.candidates import neighbours
from coref_spark.candidates.neighbours import NEAREST, SEEN, WINDOW, find_neighbours
from coref_spark.engines.local import LocalEngine
from coref_spark.kernels.buffers import Packed, binaries, packed
from coref_spark.kernels.parts import offsets


def forest_of(rng, holders, rows, pending=1.0):
    """A term for each list of its `holders`, and each row's terms by its id."""
    ids, terms = rng.integers(-(1 << 62), 1 << 62, rows), [[] for _ in range(rows)]
    for term, own in zip(rng.integers(-(1 << 62), 1 << 62, len(holders)).tolist(), holders, strict=True):
        for row in own:
            terms[row].append(term)
    held = Packed(offsets(np.array([*map(len, terms)])), np.array([term for own in terms for term in own], np.int64))
    table = pa.table({"id": ids, "terms": binaries(held), "pending": rng.random(rows) < pending})
    return table, dict(zip(ids.tolist(), map(set, terms), strict=True))


def nearest_of(engine, forest, rows_per_batch=None):
    searches = find_neighbours(engine, engine.distribute(forest, rows_per_batch), len(forest), 1 << 16, 0).collect()
    found = defaultdict(set)
    for row in searches.to_pylist():
        for searcher in np.frombuffer(row["searchers"], np.int64).tolist():
            found[searcher].add(row["id"])
    assert all(searcher in own for searcher, own in found.items())
    return {searcher: own - {searcher} for searcher, own in found.items()}


def met_by(found):
    """Each pair from both its sides. None may have been listed from both."""
    met = defaultdict(set, {one: set(own) for one, own in found.items()})
    for one, other in ((one, other) for one, own in found.items() for other in own):
        assert one not in found.get(other, ())
        met[other].add(one)
    return met


def drawn_holders(rng, rows, terms, most):
    return [rng.choice(rows, rng.integers(1, most + 1), replace=False) for _ in range(terms)]


@pytest.mark.parametrize("terms", [0, 30, 400])
def test_the_nearest_share_the_most_and_rarest_terms(terms):
    rng = np.random.default_rng(0)
    forest, held = forest_of(rng, drawn_holders(rng, 100, terms, WINDOW + 1), 100, pending=0.7)
    holders, found = Counter(term for own in held.values() for term in own), nearest_of(LocalEngine(), forest)

    def shared(one, other):
        return sum(int(16 * log((len(forest) + 30) / holders[term])) for term in held[one] & held[other])

    met = met_by(found)
    for one, pending in zip(held, forest["pending"].to_pylist(), strict=True):
        best = sorted(filter(None, (shared(one, other) for other in held if other != one)))[-NEAREST:]
        assert not Counter(shared(one, other) for other in found.get(one, ())) - Counter(best if pending else [])
        assert not pending or sorted(shared(one, other) for other in met[one])[-NEAREST:] == best


def test_neighbours_are_the_same_on_every_engine_and_in_any_order(engine):
    rng = np.random.default_rng(0)
    forest, _ = forest_of(rng, drawn_holders(rng, 300, 100, 60), 300, pending=0.7)
    found = nearest_of(LocalEngine(), forest)
    assert nearest_of(engine, forest.take(rng.permutation(300)), 37) == found and len(found) > 150


@pytest.mark.parametrize("rows", [3000, 2048])
def test_a_term_that_all_have_costs_a_window_each_and_hides_no_rare_one(rows, monkeypatch):
    compared, seen = [], neighbours._seen

    def counting(mentions, table):
        found = seen(mentions, table)
        compared.append(len(packed(found["seen"], SEEN).data))
        return found

    monkeypatch.setattr(neighbours, "_seen", counting)
    forest, _ = forest_of(np.random.default_rng(0), [range(rows), *np.arange(200).reshape(-1, 2)], rows)
    found, ids = nearest_of(LocalEngine(), forest), forest["id"].to_pylist()
    assert 0 < sum(compared) <= rows * WINDOW + 200
    met = met_by(found)
    assert all(ids[row ^ 1] in met[ids[row]] for row in range(200))
    assert all(len(found[one]) <= NEAREST <= len(met[one]) for one in ids)
