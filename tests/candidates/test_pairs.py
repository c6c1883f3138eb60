"""Candidate pairs, against a look at every pair of entities."""

from collections import Counter, defaultdict
from math import log

import numpy as np
import pyarrow as pa
import pytest

from coref_spark.candidates import pairs
from coref_spark.candidates.pairs import (
    BY_TERMS,
    HUBS,
    RARE_HOLDERS,
    RARE_VALUE_TERMS,
    SEEN,
    WINDOW,
    distinct_pairs,
    find_pairs,
)
from coref_spark.candidates.postings import wanted_terms
from coref_spark.candidates.terms import IS_VALUE
from coref_spark.columns.column import Column
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.names.keys import ACTIVE, PASSIVE
from coref_spark.kernels.buffers import packed
from coref_spark.sampler.job import Job
from coref_spark.settings import Settings

SETTINGS = Settings()
BY_KEYS = SETTINGS.rounds.panel // 2


def entities_of(rng, rows, terms=(), keys=(), pending=1.0, sizes=None, clashes=0):
    """`terms` has the rows that hold each term, and `keys` the kind by which each row holds each key."""
    entities = [{"id": int(rng.integers(-(1 << 62), 1 << 62)), "terms": [], "keys": {}} for _ in range(rows)]
    for holders in terms:
        term = int(rng.integers(1 << 62))
        for row in holders:
            entities[row]["terms"].append(term)
    for kinds in keys:
        key = int(rng.integers(1 << 60))
        for row, kind in kinds.items():
            entities[row]["keys"][key] = kind
    for row, entity in enumerate(entities):
        size = sizes[row] if sizes else 1
        entity |= {"size": size, "pending": rng.random() < pending, "clash": int(rng.integers(clashes + 1))}
    return entities


def found_among(engine, entities, rows_per_batch=None, filtered=False):
    """Whether each pair was found by its terms."""
    columns = {name: [entity[name] for entity in entities] for name in ("id", "size", "pending")}
    columns["clash"] = np.array([entity["clash"] for entity in entities], np.int32)
    tagged = [[key << 2 | kind for key, kind in entity["keys"].items()] for entity in entities]
    for name, lists in (("keys", tagged), ("terms", [entity["terms"] for entity in entities])):
        columns[name] = pa.array([np.array(own, np.int64).tobytes() for own in lists], pa.large_binary())
    forest = engine.distribute(pa.table(columns), rows_per_batch)
    job = Job(lay_out((Column("name", "name"),), SETTINGS.features), SETTINGS, {}, len(entities), 0)
    wanted = wanted_terms(engine, SETTINGS.features, forest, 2 * len(entities)) if filtered else None
    table = find_pairs(job, 2, forest, wanted).collect()
    left, right, by_terms = (column.tolist() for column in distinct_pairs(table))
    found = dict(zip(map(frozenset, zip(left, right, strict=True)), by_terms, strict=True))
    assert len(found) == len(left)
    return found


def drawn_holders(rng, rows, count, most):
    return [rng.choice(rows, rng.integers(1, most + 1), replace=False).tolist() for _ in range(count)]


def drawn_keys(rng, rows, count, most):
    return [{row: int(rng.choice([ACTIVE, PASSIVE])) for row in own} for own in drawn_holders(rng, rows, count, most)]


@pytest.mark.parametrize("terms", [0, 30, 400])
def test_a_pending_entity_meets_those_that_share_the_most_and_rarest_terms(terms):
    rng = np.random.default_rng(0)
    entities = entities_of(rng, 100, drawn_holders(rng, 100, terms, WINDOW + 1), pending=0.7)
    holders, found = Counter(term for one in entities for term in one["terms"]), found_among(LocalEngine(), entities)

    def shared(one, other):
        times = {term: RARE_VALUE_TERMS if term & IS_VALUE else 1 for term in {*one["terms"]} & {*other["terms"]}}
        return sum(int(16 * log(130 / holders[term])) * times[term] for term in times)

    pending = [one for one in entities if one["pending"]]
    for one in pending:
        best = [shared(one, other) for other in entities if other is not one]
        best = sorted(weight for weight in best if weight >= int(16 * log(130 / RARE_HOLDERS)))
        met = [shared(one, other) for other in entities if frozenset([one["id"], other["id"]]) in found]
        assert sorted(met)[-BY_TERMS:] == best[-BY_TERMS:]
    assert len(found) <= BY_TERMS * len(pending) and all(found.values()) and bool(found) == bool(terms)


def test_holders_of_a_key_meet_unless_both_are_passive_or_settled_or_they_clash():
    rng = np.random.default_rng(0)
    entities = entities_of(rng, 400, keys=drawn_keys(rng, 400, 100, 3), pending=0.5, clashes=2)
    expected = {
        frozenset([one["id"], other["id"]])
        for one in entities
        for other in entities
        for key in one["keys"].keys() & other["keys"].keys()
        if one is not other and one["pending"] and ACTIVE in (one["keys"][key], other["keys"][key])
        if not one["clash"] or one["clash"] != other["clash"]
    }
    assert found_among(LocalEngine(), entities) == dict.fromkeys(expected, False) and len(expected) > 30


def test_every_bearer_of_a_crowded_name_meets_its_largest_entities():
    sizes = [50] * 3 + [1] * 500
    entities = entities_of(np.random.default_rng(0), 503, keys=[dict.fromkeys(range(503), ACTIVE)], sizes=sizes)
    found = found_among(LocalEngine(), entities)
    assert all(frozenset([one["id"], large["id"]]) in found for one in entities[3:] for large in entities[:3])
    assert len(found) <= BY_KEYS * len(entities)


def test_pairs_are_the_same_on_every_engine_in_any_order_and_with_settled_terms_left_behind(engine):
    rng = np.random.default_rng(0)
    terms, keys, sizes = drawn_holders(rng, 300, 200, 30), drawn_keys(rng, 300, 100, 60), rng.integers(1, 9, 300)
    entities = entities_of(rng, 300, terms, keys, pending=0.2, sizes=sizes.tolist(), clashes=3)
    found = found_among(LocalEngine(), entities)
    assert found_among(engine, rng.permutation(entities).tolist(), 37, filtered=True) == found and len(found) > 300


@pytest.mark.parametrize("rows", [3000, 2048])
def test_a_term_and_a_key_that_all_have_cost_a_window_each_and_hide_no_rare_term(rows, monkeypatch):
    listed, seen = defaultdict(int), pairs._seen

    def counting(*arguments):
        found = seen(*arguments)
        listed[id(found)] += len(packed(found["seen"], SEEN).data)
        return found

    monkeypatch.setattr(pairs, "_seen", counting)
    terms, keys = [range(rows), *np.arange(200).reshape(-1, 2)], [dict.fromkeys(range(rows), ACTIVE)]
    entities = entities_of(np.random.default_rng(0), rows, terms, keys)
    found = found_among(LocalEngine(1), entities, filtered=True)
    assert 0 < sum(listed.values()) <= rows * (WINDOW + BY_KEYS + HUBS) + 200
    assert all(found[frozenset([entities[row]["id"], entities[row ^ 1]["id"]])] for row in range(200))
