"""Named weights as the arrays that the kernels read."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from coref_spark.errors import InputError
from coref_spark.evidence.channels import NAME_CHANNELS
from coref_spark.evidence.fields import Field, Layout
from coref_spark.scoring.features import FeatureSpec, Potential
from coref_spark.scoring.gain import Scorer, new_function
from coref_spark.scoring.layers import FIRST_INPUT, WIDTH
from coref_spark.scoring.model import Weights
from coref_spark.scoring.network import Input, Network
from coref_spark.scoring.potentials import POTENTIALS
from coref_spark.scoring.potentials.graph import GRAPH
from coref_spark.scoring.potentials.structure import STRUCTURE
from coref_spark.settings.method import ModelSettings

log = logging.getLogger(__name__)
CHANCE, EDGES = "chance", "edges"
USUAL_CHANCE = 0.015
"""The cosine of unrelated mentions, where it has not been measured."""
_DIFFERENCES = (
    *("conflict", "relative", "unrelated"),
    *("leftover", "excess_crowd", "ambiguity", "substituted", "attested", "established", "full_names"),
    "personal_ambiguity",
)
_SUPPORT = {"equal": 0.5, "rare_if_compatible": 4.0, "similarity": 0.5, "cosine": 2.5}
"""The weights of a column that only supports, under any model. Nearly all of its worth, which is under half of a
value's rarity, depends on the names being compatible, so it never decides alone. No difference counts."""
_PAIRS = ("structure", "pairs")


class Feature(NamedTuple):
    position: int
    group: str
    name: str
    direction: int = 0
    """1 if it may only count for a merge, and -1 if only against."""
    is_input: bool = False
    """Whether the network sees it."""
    field: Field | None = None

    @property
    def key(self) -> Input:
        return self.group, self.name


def _chosen(layout: Layout, settings: ModelSettings) -> list[Potential]:
    names = [potential.name for potential in POTENTIALS if potential not in (STRUCTURE, GRAPH)]
    if unknown := set(settings.potentials) - set(names):
        raise InputError(f'model.potentials has "{min(unknown)}", which is unknown. Choose from {", ".join(names)}.')
    wanted = {STRUCTURE.name, *settings.potentials, *[GRAPH.name] * bool(layout.settings.edges)}
    return [potential for potential in POTENTIALS if potential.name in wanted]


def _starts(layout: Layout, chosen: list[Potential]) -> list[int]:
    """Where the features of each potential start, and then where the last end."""
    sizes = [len(potential.shared) + potential.width * layout.channels.bags.stop for potential in chosen]
    return [0, *np.cumsum(sizes).tolist()]


@lru_cache(32)
def features_of(layout: Layout, settings: ModelSettings) -> list[Feature]:
    """The features whose weights are learned. The list is cached, so callers must not change it."""
    chosen = _chosen(layout, settings)
    placed = zip(chosen[1:], _starts(layout, chosen)[1:], strict=False)
    return [feature for one, start in placed if one is not GRAPH for feature in _features(layout, one, start)]


def edge_features(layout: Layout, settings: ModelSettings) -> list[Feature]:
    """Their weights are the default's under any model, since `train` takes no edges."""
    chosen = _chosen(layout, settings)
    names = enumerate(GRAPH.shared, _starts(layout, chosen)[chosen.index(GRAPH)]) if GRAPH in chosen else ()
    return [Feature(at, EDGES, name, -1 if name in GRAPH.against else 1) for at, name in names]


def _features(layout: Layout, potential: Potential, start: int) -> Iterator[Feature]:
    def is_input(name: str) -> bool:
        return potential.linear is not None and name not in potential.linear

    first = start + len(potential.shared)
    for at, name in enumerate(potential.shared, start):
        yield Feature(at, "structure", name, 0, is_input(name))
    for channel, relation in enumerate(NAME_CHANNELS):
        for at, name in enumerate(potential.names, first + channel * potential.width):
            yield Feature(at, f"name:{relation}", name, -(relation in _DIFFERENCES), is_input(name))
    for channel, field in enumerate(layout.evidence, layout.channels.values.start):
        names = potential.values if field.kind == "value" else potential.bags
        for at, name in enumerate(names, first + channel * potential.width):
            yield Feature(
                at, f"field:{field.name}", name, -1 if name in potential.against else 1, is_input(name), field
            )


def inputs_of(features: list[Feature]) -> list[Input]:
    return [feature.key for feature in features if feature.is_input]


def named(features: list[Feature], vector: np.ndarray, like: Weights | None = None) -> Weights:
    """The vector as weights by name. The chance values, which are measured and not learned, are those of `like`."""
    weights: Weights = {CHANCE: like[CHANCE]} if like and CHANCE in like else {}
    for feature, weight in zip(features, vector.round(5).tolist(), strict=True):
        weights.setdefault(feature.group, {})[feature.name] = weight + 0.0
    return weights


def as_vector(features: list[Feature], weights: Weights) -> np.ndarray:
    return np.array([weights.get(feature.group, {}).get(feature.name, 0.0) for feature in features])


def warn_of_mismatch(features: list[Feature], weights: Weights) -> None:
    have, learned = {feature.group for feature in features}, set(weights)
    for groups, message in (
        (learned - have, "The model weighs fields that this input lacks: %s. Going on without them."),
        (have - learned, "The model has no weights for these fields, which are not used: %s."),
    ):
        if names := sorted(group.removeprefix("field:") for group in groups if group.startswith("field:")):
            log.warning(message, ", ".join(names))


def make_scorer(
    layout: Layout, settings: ModelSettings, weights: Weights, network: Network | None, mentions: int, bonus: float
) -> Scorer:
    features, chosen = features_of(layout, settings) + edge_features(layout, settings), _chosen(layout, settings)
    *starts, size = _starts(layout, chosen)
    valued = {field.column for field in layout.evidence if field.kind == "value"}
    positions, vector, rows = [feature.position for feature in features], np.zeros(size), np.full(size, -1)
    vector[positions] = as_vector(features, weights)
    vector[: len(STRUCTURE.shared)] = [getattr(settings, name) for name in STRUCTURE.shared]
    vector[[feature.position for feature in features if feature.key == _PAIRS]] -= settings.pair_bias
    if network:
        rows[positions] = network.rows([feature.key for feature in features])
    for feature in features:
        if (own := feature.field) and len(own.columns) == 1 and own.columns[0].name in layout.settings.supports:
            is_repeat = own.kind != "value" and own.column in valued
            vector[feature.position], rows[feature.position] = _SUPPORT.get(feature.name, 0.0) * (not is_repeat), -1
    measured = [weights.get(CHANCE, {}).get(field.name) or USUAL_CHANCE for field in layout.evidence]
    spec = FeatureSpec(
        channels=layout.channels,
        chances=np.array([USUAL_CHANCE] * len(NAME_CHANNELS) + measured),
        starts=tuple(starts[chosen.index(potential)] if potential in chosen else -1 for potential in POTENTIALS),
        binary=any(potential.binary for potential in chosen),
        rooted=any(potential.rooted for potential in chosen),
        spelled_out=any(potential.spelled_out for potential in chosen),
        children=settings.children,
        fewest=settings.fewest_children,
        most=settings.most_children,
        depth_scale=settings.tuned_size / max(mentions, 1) if settings.tuned_size else 1.0,
        bonus=float(bonus),
    )
    matrix = network.matrix if network else np.zeros((FIRST_INPUT, WIDTH), np.float32)
    return Scorer(spec, new_function(vector, rows, matrix))


def entropy_weights(layout: Layout, weights: Weights) -> np.ndarray:
    """For selection by entropy: each channel's share of the positive weights of the bags."""
    totals = np.zeros(layout.channels.total)
    for channel, field in enumerate(layout.evidence, layout.channels.values.start):
        own = weights.get(f"field:{field.name}", {}).values() if field.kind != "value" else ()
        totals[channel] = sum(max(weight, 0.0) for weight in own)
    return totals / (totals.sum() or 1.0)
