"""The default's network, fitted by the workers and the aggregator of `train` to the ranked pairs of many tables."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from coref_spark.calibration.default import CONSTANT, POPULATION, USUAL_STEP, Default, load_default
from coref_spark.engines.dataset import with_columns
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.levels import SURPRISAL_UNIT
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import AMBIGUITY_FLOOR
from coref_spark.learning.aggregator import Aggregator
from coref_spark.learning.parameters import Parameters, sign_bounds
from coref_spark.learning.ranking import PAIRS
from coref_spark.learning.workers import as_shards
from coref_spark.scoring.layers import BIAS, FIRST_INPUT, WIDTH
from coref_spark.scoring.model import readable_json
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import EDGES, Feature, named
from coref_spark.settings.method import TrainSettings
from fitting.pooling import PRIOR, Observed, pooled

SHARDS, RATE = 2, 0.003
TRUSTED = 0.7
"""How much of Fellegi and Sunter's weights the fit starts from. They take all columns to be independent."""
_STEPS = {"close": USUAL_STEP, "loose": USUAL_STEP, "unequal": -USUAL_STEP, "different": -USUAL_STEP}
_COLUMN = {name: TRUSTED * weight for name, weight in (_STEPS | {"surprisal": SURPRISAL_UNIT}).items()}
START = {
    PRIOR.group: {PRIOR.name: 1.0},
    **{f"{behaviour}:value": _COLUMN for behaviour in ("key", "handle", "attribute", "position")},
    **{f"{group}:value": {name: weight / 2 for name, weight in _COLUMN.items()} for group in ("household", "site")},
    "given_name:value": {"different": -2 * USUAL_STEP},
    "name:ambiguity": {"of_people": TRUSTED * AMBIGUITY_FLOOR},
    "name:personal_ambiguity": {"of_running_text": TRUSTED * AMBIGUITY_FLOOR},
    POPULATION[0]: {POPULATION[1]: -4.0},
    **{f"name:{relation}": {"mean": -3.0} for relation in ("legal_form", "relative", "renumbered")},
    "value:entity_type": {"different": -3.0},
    "bag:aliases": {"lift": 4.0},
    EDGES: {"same_as": 24.0, "edge_between": -6.0},
}
"""The weights are pulled towards these. An address is shared, so it starts at half, and within a household only the
given name differs. Among people, the names' ambiguity has half of the logarithm of the rows, and the population half.
In running text it counts likewise, but only for personal names, since "United States" has common words too.
Another legal form, given name, number or class of thing is what sets two like entities apart. A listed row with more
aliases is likelier to be meant. An edge that calls two nodes one outweighs any likeness, and any other edge joins two
things."""
FITTING = TrainSettings(rounds=36, shrinkage=0.003)
TUNING = TrainSettings(rounds=12, shrinkage=0.03)


def fit(tables: Iterable[tuple[Observed, float]], seed: int, earlier: Default | None = None) -> Default:
    """Each table comes with its weight. An `earlier` fit is only fine-tuned, and the weights are pulled towards it."""
    inputs: dict[Feature, int] = {}
    rng, pairs = np.random.default_rng(seed), []
    for observed, weight in tables:
        own = pooled(observed, inputs, rng)
        shards = (values(own["order"]) >> 32) % SHARDS
        pairs.append(with_columns(own, PAIRS, shard=shards, weight=values(own["weight"]) * weight))
    features = list(inputs)
    weights, network = (START | earlier.pooled, earlier.network) if earlier else (START, _untrained(rng))
    start = Parameters.of(features, weights, network)
    bounds = sign_bounds(features, start)
    for bound in bounds:
        bound[inputs[PRIOR]] = 1.0
    aggregator = Aggregator(TUNING if earlier else FITTING, start, bounds, 1, adam_rate=RATE / (3 if earlier else 1))
    fitted = aggregator.fit(as_shards(LocalEngine().holding(pairs, PAIRS)), start).whole
    weights = {group: own for group, own in named(features, fitted.weights.round(4)).items() if group != PRIOR.group}
    return replace(load_default(None), pooled=weights, network=fitted.network(features))


def untrained() -> Default:
    """Under it nothing merges."""
    network = Network((CONSTANT,), np.zeros((FIRST_INPUT + 1, WIDTH)))
    return replace(load_default(None), pooled={CONSTANT[0]: {CONSTANT[1]: -4.0}, EDGES: {}}, network=network)


def _untrained(rng: np.random.Generator) -> Network:
    """Only the biases and the upper layers differ from 0, which is enough to make the hidden units differ."""
    matrix = rng.random((FIRST_INPUT + 1, WIDTH)) ** 3 * 0.4
    matrix[[BIAS, FIRST_INPUT]] = rng.normal(0, 0.5, (2, WIDTH))
    return Network((CONSTANT,), matrix)


def write(default: Default, path: Path) -> None:
    stored = {"weights": default.by_kind, "pooled": default.pooled, "network": default.network.as_json()}
    path.write_text(readable_json(stored))
