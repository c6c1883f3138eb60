"""The lists that a new potential must join agree with each other."""

from typing import get_args

from coref_spark.scoring.terms import POTENTIALS, REGULARISERS, Shape
from coref_spark.settings.choices import Potential


def test_each_potential_can_be_chosen_and_has_a_switch():
    assert set(POTENTIALS) == set(get_args(Potential))
    assert set(POTENTIALS) <= set(Shape._fields)


def test_no_two_potentials_share_a_weight():
    once = [*REGULARISERS, *(name for found in POTENTIALS.values() for name in found.structure)]
    per_channel = ["chance", *(name for found in POTENTIALS.values() for name in {*found.names, *found.fields})]
    assert len(set(once)) == len(once) and len(set(per_channel)) == len(per_channel)
