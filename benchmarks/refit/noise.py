"""Noise on the features of ranked pairs, without which the network recognises each corpus and fails on others."""

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed
from coref_spark.kernels.parts import TOKEN
from coref_spark.scoring.weights import Feature

TRAIT_NOISE, GROUP_NOISE = 0.35, 0.3
"""Standard deviations of what is added to a trait, and of the logarithm of a factor on any other group."""


def with_noise(pairs: pa.Table, features: list[Feature], rng: np.random.Generator) -> pa.Table:
    """Each pair draws once for each group of features, so that its two states stay comparable."""
    starts, tokens = packed(pairs["features"], TOKEN)
    names, groups = np.unique([feature.group for feature in features], return_inverse=True)
    traits = np.array([feature.group.startswith("input:") for feature in features])
    others = ~traits & [feature.key != ("structure", "link") for feature in features]
    # The id that ends a node is -1, which takes the entry that is appended here.
    group, is_trait, is_other = (np.append(own, False)[tokens["id"]] for own in (groups, traits, others))
    draws = rng.normal(size=(len(pairs), len(names)))[np.repeat(np.arange(len(pairs)), np.diff(starts)), group]
    tokens = tokens.copy()
    tokens["weight"] += is_trait * TRAIT_NOISE * draws
    tokens["weight"] *= np.exp(is_other * GROUP_NOISE * (draws - GROUP_NOISE / 2))
    return with_columns(pairs, pairs.schema, features=binaries(Packed(starts, tokens)))
