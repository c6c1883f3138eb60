from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import linear_sum_assignment
from scorch import scores as scorch

from coref_spark.errors import InputError
from coref_spark.metrics import evaluate_labels, matching

seeded = settings(derandomize=True, deadline=None, max_examples=150)
labelled_rows = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=40)
partly_labelled_rows = st.tuples(labelled_rows, st.lists(st.tuples(st.integers(0, 9), st.none()), min_size=1)).map(
    lambda parts: parts[0] + parts[1]
)


def table(entities):
    return pa.table({"mention_id": np.arange(len(entities)), "entity_id": entities})


def evaluate(rows, labels="partial"):
    predicted, true = zip(*rows, strict=True)
    return evaluate_labels(table(predicted), table(true)[::-1], labels)


def clusters(entities):
    return [{m for m, e in enumerate(entities) if e == entity} for entity in set(entities) - {None}]


def parts(scores, name):
    return [scores[f"{name}_{part}"] for part in ("recall", "precision", "f1")]


@seeded
@given(labelled_rows, st.sampled_from(["partial", "complete"]))
def test_measures_agree_with_scorch(rows, labels):
    predicted, true = map(clusters, zip(*rows, strict=True))
    scores = evaluate(rows, labels)
    outside = {"b3": scorch.b_cubed, "muc": scorch.muc, "ceaf_m": scorch.ceaf_m, "ceaf_e": scorch.ceaf_e}
    for name, measure in outside.items():
        assert parts(scores, name) == approx(measure(true, predicted)), name
    assert scores["conll_f1"] == approx(scorch.conll2012(true, predicted))


@seeded
@given(labelled_rows | partly_labelled_rows)
def test_pairwise_counts_the_pairs_with_a_labelled_mention(rows):
    judged = [(a, b) for a, b in combinations(rows, 2) if a[1] is not None or b[1] is not None]
    claimed, wanted = (sum(a[side] == b[side] for a, b in judged) for side in (0, 1))
    right = sum(a == b for a, b in judged)
    expected = [right / wanted if wanted else 1, right / claimed if claimed else 1]
    assert parts(evaluate(rows, "complete"), "pairwise")[:2] == approx(expected)


@seeded
@given(partly_labelled_rows)
def test_partial_labels_take_nothing_from_unlabelled_rows(rows):
    labelled = [row for row in rows if row[1] is not None]
    assert evaluate(rows) == approx(evaluate(labelled) | {"mentions": len(rows)})


@seeded
@given(partly_labelled_rows)
def test_complete_labels_count_unlabelled_rows_as_errors(rows):
    predicted, true = map(clusters, zip(*rows, strict=True))
    touched = [found for found in predicted if any(found & entity for entity in true)]
    scores = evaluate(rows, "complete")
    precision = np.mean([sum(len(t & p) ** 2 / len(p) for p in predicted) / len(t) for t in true])
    recall = np.mean([sum(len(t & p) ** 2 / len(t) for p in predicted) / len(t) for t in true])
    assert parts(scores, "b3")[:2] == approx([recall, precision])
    assert parts(scores, "ceaf_e") == approx(scorch.ceaf_e(true, touched))
    assert parts(scores, "ceaf_m") == approx(scorch.ceaf_m(true, touched))


def test_muc_charges_one_link_for_the_strangers_in_an_entity():
    rows = [(0, 0), (0, 0), (0, None), (0, None), (0, None), (1, None), (1, None)]
    assert parts(evaluate(rows, "complete"), "muc")[:2] == [1, 0.5]


@pytest.mark.parametrize("true", [["a", "a", " "], [1.0, 1.0, float("nan")], ["a", "a"]])
def test_blank_and_absent_labels_are_no_labels(true):
    scores = evaluate_labels(table([0, 0, 0]), table(true), "complete")
    assert (scores["labelled_mentions"], scores["b3_precision"]) == (2, approx(2 / 3))


@pytest.mark.parametrize("seed", range(60))
def test_matching_equals_the_dense_solver(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    shape = rng.integers(2, 120, 2)
    weights = rng.integers(1, rng.choice([2, 4, 1000]), shape) / 7 * (rng.random(shape) < rng.choice([0.02, 0.05, 0.5]))
    weights[0, 0] = 1
    rows, columns = np.nonzero(weights)
    best = weights[linear_sum_assignment(weights, maximize=True)].sum()
    for solve in (matching.by_shortest_paths, matching.by_auction):
        assert solve(rows, columns, weights[rows, columns], 10**9) == approx(best)
    assert matching.by_auction(rows, columns, weights[rows, columns], 0) is None
    monkeypatch.setattr(matching, "FIRST_BUDGET", 1)
    assert matching.heaviest_matching(rows, columns, weights[rows, columns]) == approx(best)


def test_errors_that_chain_every_entity_into_one_component():
    mentions = np.arange(200_000)
    scores = evaluate_labels(table((mentions + 1) // 2), table(mentions // 2))
    assert scores["ceaf_m_f1"] == 0.5
    assert scores["ceaf_e_recall"] == approx((99_998 / 2 + 2 * 2 / 3) / 100_000)


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ({"mention_id": ["0"], "label": ["a"]}, "gold.csv has no entity_id column, only mention_id, label"),
        ({"mention_id": ["0"], "entity_id": [""]}, "no row has an entity_id"),
        ({"mention_id": ["0", "01"], "entity_id": ["a", "a"]}, '1 of the 2 labelled mentions .* "01"'),
        ({"mention_id": ["1", "1"], "entity_id": ["a", "b"]}, '"1" has two different entity ids'),
        ({"mention_id": ["1"], "entity_id": [["a"]]}, "must hold text or numbers"),
    ],
)
def test_unusable_gold_is_refused(gold, message):
    with pytest.raises(InputError, match=message):
        evaluate_labels(table([0, 0]), pa.table(gold), gold_name="gold.csv")
