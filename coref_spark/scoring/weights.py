"""Named weights as the vector that the kernels read."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import FIELD_CHANNEL, NAME_CHANNELS
from coref_spark.evidence.fields import Layout
from coref_spark.scoring.model import SORTS, Weights, default_weights
from coref_spark.scoring.terms import (
    BY_CHANCE,
    PER_CHANNEL,
    POTENTIALS,
    REGULARISERS,
    STRUCTURE,
    UNLIKE,
    Features,
    Scorer,
    Shape,
)
from coref_spark.settings.method import ModelSettings

log = logging.getLogger(__name__)
CHANCE, BLEND = "chance", "blend"
USUAL_CHANCE = 0.015
"""The cosine of unrelated mentions, where it has not been measured."""


class Feature(NamedTuple):
    position: int
    group: str
    name: str
    default_group: str


@lru_cache(32)
def features_of(layout: Layout, settings: ModelSettings) -> list[Feature]:
    """The features of the chosen potentials, which are what is learned. Every batch asks, and none may change them."""
    chosen = [features for potential, features in POTENTIALS.items() if potential in settings.potentials]

    def of_channel(channel: int, group: str, default: str, names: Iterable[str]) -> list[Feature]:
        first = len(STRUCTURE) + channel * len(PER_CHANNEL)
        return [Feature(first + PER_CHANNEL.index(name), group, name, default) for name in names]

    every = Features(*(tuple(chain(*level)) for level in zip(*chosen, strict=True)))
    found = [Feature(STRUCTURE.index(name), "structure", name, "structure") for name in every.structure]
    for channel, name in enumerate(NAME_CHANNELS):
        found += of_channel(channel, f"name:{name}", f"name:{name}", every.names)
    for channel, field in enumerate(layout.evidence, FIELD_CHANNEL + 1):
        found += of_channel(channel, f"field:{field.name}", f"kind:{field.kind}", every.fields)
    return found


def named(features: list[Feature], vector: np.ndarray, like: Weights | None = None) -> Weights:
    """The chances, which are measured and not learned, are those of `like`."""
    weights: Weights = {CHANCE: like[CHANCE]} if like and CHANCE in like else {}
    for feature, weight in zip(features, vector.round(5).tolist(), strict=True):
        weights.setdefault(feature.group, {})[feature.name] = weight + 0.0
    return weights


def as_vector(features: list[Feature], weights: Weights) -> np.ndarray:
    return np.array([weights.get(feature.group, {}).get(feature.name, 0.0) for feature in features])


def blend_default(layout: Layout, settings: ModelSettings, shares: Mapping[str, float]) -> Weights:
    features, defaults = features_of(layout, settings), default_weights(settings.defaults)
    by_kind = [feature._replace(group=feature.default_group) for feature in features]
    blend = sum(shares[sort] * as_vector(by_kind, defaults[sort]) for sort in SORTS)
    return named(features, blend * default_shares(features))


def default_shares(features: list[Feature]) -> np.ndarray:
    """Columns of one kind repeat each other, as city and country do: they count for less, and differ all at once."""
    alike = Counter((feature.default_group, feature.name) for feature in features)
    counts = np.array([alike[feature.default_group, feature.name] for feature in features], float)
    return counts ** np.where([feature.name in UNLIKE for feature in features], -1.0, -0.5)


def warn_of_mismatch(features: list[Feature], weights: Weights) -> None:
    have, learned = {feature.group for feature in features}, set(weights)
    for groups, message in (
        (learned - have, "The model weighs fields that this input lacks: %s. Going on without them."),
        (have - learned, "The model has no weights for these fields, which are not used: %s."),
    ):
        if names := sorted(group.removeprefix("field:") for group in groups if group.startswith("field:")):
            log.warning(message, ", ".join(names))


def make_scorer(layout: Layout, settings: ModelSettings, weights: Weights, mentions: int, bonus: float = 0.0) -> Scorer:
    channels, features = FIELD_CHANNEL + len(layout), features_of(layout, settings)
    vector = np.zeros(len(STRUCTURE) + channels * len(PER_CHANNEL))
    vector[[feature.position for feature in features]] = as_vector(features, weights)
    chances = vector[len(STRUCTURE) :].reshape(channels, -1)[FIELD_CHANNEL + 1 :, BY_CHANCE]
    measured = weights.get(CHANCE, {})
    chances[: len(layout.evidence)] = [measured.get(field.name) or USUAL_CHANCE for field in layout.evidence]
    vector[: len(REGULARISERS)] = [getattr(settings, name) for name in REGULARISERS]
    vector[STRUCTURE.index("pairs")] -= settings.pair_bias
    document, apart, label = (FIELD_CHANNEL + layout.find(kind) for kind in ("doc_id", "apart", "label"))
    shape = Shape(
        **{potential: potential in settings.potentials for potential in POTENTIALS},
        document=document if document > FIELD_CHANNEL else 0,
        apart=apart,
        soft=apart + 1,
        label=label if label > FIELD_CHANNEL else channels,
        children=settings.children,
        fewest=settings.fewest_children,
        most=settings.most_children,
        depth_scale=settings.tuned_size / max(mentions, 1) if settings.tuned_size else 1.0,
        bonus=float(bonus),
    )
    return Scorer(vector, np.zeros_like(vector), shape)
