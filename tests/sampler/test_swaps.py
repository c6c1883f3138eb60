"""The best assignment wins, not the first come."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import coref_spark as cs
from coref_spark.kernels.assignment import best_assignment
from coref_spark.kernels.compiler import kernel
from tests.workflows.test_link import LEFT, links_of


def test_the_assignment_is_as_good_as_scipy_s():
    rng, solve = np.random.default_rng(0), kernel(best_assignment.py_func)
    for _ in range(300):
        gains = rng.integers(-4, 6, rng.integers(1, 9, 2)) / rng.choice([1, 3.7])
        chosen = solve(gains)
        (rows,) = np.nonzero(chosen >= 0)
        assert len(set(chosen[rows])) == len(rows) and (gains[rows, chosen[rows]] > 0).all()
        best = linear_sum_assignment(gains.clip(min=0), maximize=True)
        assert gains[rows, chosen[rows]].sum() == pytest.approx(gains.clip(min=0)[best].sum())


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_compete_get_the_assignment_of_greatest_gain(seed):
    """Soft constraints that dwarf the evidence set the gains. The strongest pair, a with x, is not part of the best."""
    gains = {"ax": 1000, "ay": 900, "bx": 900, "bz": 500, "cz": 800, "cw": 100}
    rows = [{"left": one, "right": other, "relation": "same", "weight": gain} for (one, other), gain in gains.items()]
    left, right = (pd.DataFrame({"mention_id": list(ids), "name": "Marta Quill"}) for ids in ("abc", "wxyz"))
    run = cs.link(left, right, one_to_one=True, constraints=pd.DataFrame(rows), seed=seed)
    assert links_of(run) == {("a", "y"), ("b", "x"), ("c", "z")}


@pytest.mark.parametrize("mode", ["one_to_one", "reference"])
def test_a_better_partner_that_comes_later_takes_the_place_of_the_first(mode):
    left, right = LEFT.drop(columns="source"), LEFT.drop(columns="source")
    exact = right[3:4].assign(id="exact")
    right.loc[3, ["city", "e-mail"]] = None
    first = cs.link(left, right, **{mode: True})
    assert ("3", "3") in links_of(first)
    second = cs.update(first, exact, side="right", config={"update": {"refresh_after": 10.0}})
    assert links_of(second) == links_of(first) - {("3", "3")} | {("3", "exact")}
