"""Scoring candidate pairs. One entity is measured against several others at once, which together are a star."""

from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import COMPATIBLE
from coref_spark.evidence.levels import add_values
from coref_spark.evidence.names.relations import add_names
from coref_spark.kernels.buffers import places_in_runs
from coref_spark.kernels.compiler import inner, kernel
from coref_spark.kernels.forest import COUNT, cell
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.gain import Scorer, model_gain, rule_gain
from coref_spark.scoring.gram import Gram, add_bags, add_within, new_gram

RAYS = 15
"""The most pairs in one star."""
LEAST_COMPATIBLE = 0.15
SCORE = np.dtype([("model", "f8"), ("rules", "f8")])
"""The two terms of a pair's gain. The model's is minus infinity for a pair that was rejected by its names."""


class Stars(NamedTuple):
    """Star `s` has the parts `members[starts[s] : starts[s + 1]]`: its centre, then the other side of each pair."""

    members: np.ndarray
    starts: np.ndarray
    any_name: np.ndarray
    """For each member, whether it is scored even if its names are not compatible to the centre's."""


def stars_of(left: np.ndarray, right: np.ndarray, any_name: np.ndarray) -> Stars:
    """The pairs keep their order, in which those with one left part are side by side."""
    firsts = np.flatnonzero(places_in_runs(left) % RAYS == 0)
    members = np.insert(right, firsts, left[firsts])
    return Stars(members, np.append(firsts + np.arange(len(firsts)), len(members)), np.insert(any_name, firsts, True))


@inner
def fill_star(gram: Gram, parts: Parts, stars: Stars, star: int, scratch: np.ndarray) -> int:
    """As `gram.fill`, for the centre with each other member. Returns how many passed the test of names.

    Their places in the star are left in `scratch[1]`, after that of the centre.
    """
    first, members, places, count = stars.starts[star], scratch[0], scratch[1], 0
    centre = stars.members[first]
    for place in range(stars.starts[star + 1] - first):
        part, across, within = stars.members[first + place], gram.dots[cell(place, 0)], gram.dots[cell(place, place)]
        for channel in range(len(across)):
            across[channel] = 0.0
        if place:
            add_names(parts, part, centre, across)
            smaller = min(parts.bags[part, 0].count, parts.bags[centre, 0].count)
            if across[COMPATIBLE] < LEAST_COMPATIBLE * smaller and not stars.any_name[first + place]:
                continue
            add_values(parts, part, centre, gram.channels, across)
        for channel in range(len(within)):
            within[channel], gram.sums[place, COUNT, channel] = 0.0, 0.0
        add_within(parts, part, part, gram.channels, within)
        members[count], places[count], count = part, place, count + 1
    if count > 1:
        add_bags(gram, parts, members[:count], places, 1)
    return count - 1


@kernel
def score_stars(parts: Parts, stars: Stars, scorer: Scorer) -> np.ndarray:
    """A SCORE for each pair."""
    gram = new_gram(parts, stars.members, stars.starts, scorer.spec.channels)
    scores, scratch = np.zeros(len(stars.members) - len(stars.starts) + 1, SCORE), np.empty((2, RAYS + 1), np.int64)
    for pair in range(len(scores)):
        scores[pair].model = -np.inf
    for star in range(len(stars.starts) - 1):
        for place in scratch[1, 1 : 1 + fill_star(gram, parts, stars, star, scratch)]:
            score, dots = scores[stars.starts[star] - star + place - 1], gram.dots[cell(place, 0)]
            score.model = model_gain(scorer, gram.sums[place], gram.sums[0], dots)
            score.rules = rule_gain(scorer.spec.channels, gram.sums[place], gram.sums[0], dots)
    return scores
