"""A run says when it looks wrong, and only then."""

import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import coref_spark as cs
from tests.support.commands import EXAMPLE

GIVEN = ["Anna", "Peter", "Maria", "David", "Laura", "Simon", "Helen", "Oscar", "Julia", "Frank"]
FAMILY = ["Novak", "Smith", "Weber", "Rossi", "Lopez", "Khan", "Berg", "Moore"]
NAMES = [f"{given} {family}" for given, family in product(GIVEN, FAMILY)]


def said(mentions, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        stored = cs.resolve(mentions, **options).manifest["warnings"]
    assert set(stored) <= {str(warning.message) for warning in caught}
    return " ".join(stored)


@pytest.mark.parametrize("table", [EXAMPLE, EXAMPLE.with_name("customers.csv")])
def test_a_sound_run_says_nothing(table):
    assert not said(table)


def test_an_entity_of_many_unlike_names_is_named():
    assert "holds 80 mentions under 80 unlike names" in said(pd.DataFrame({"name": NAMES}), entities=1)


def test_a_rule_that_chained_unlike_names_is_named():
    rows = pd.DataFrame(
        {"name": NAMES, "a": [f"a{n // 2}" for n in range(80)], "b": [f"b{(n + 1) // 2}" for n in range(80)]}
    )
    assert "a=identifies and b=identifies chained them" in said(rows, rules={"a": "identifies", "b": "identifies"})


def test_merges_by_a_common_name_alone_are_named_unless_a_column_holds_them():
    rows = pd.DataFrame({"name": NAMES * 2})
    assert "Nothing but a common name" in said(rows, threshold=0.02)
    emails = [f"u{number}@example.org" for number in np.random.default_rng(0).integers(10**6, size=len(NAMES))]
    assert not said(rows.assign(email=emails * 2))


def test_a_result_that_hangs_on_the_cut_is_named(example_run):
    run = cs.load(example_run)
    faint = replace(run._stored().model, network=None, weights={"structure": {"link": 0.5}})
    with pytest.warns(cs.CorefWarning, match="100% of the joins only just pass"):
        cs.resolve(EXAMPLE, model=faint, config={"chain": {"rivals": 0}})
