"""One table's ranked pairs, over the default's own inputs."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse

from coref_spark.calibration.default import CONSTANT, Calibration, pooling
from coref_spark.calibration.screening import without_idle_columns
from coref_spark.columns.mentions import understand
from coref_spark.engines.dataset import with_columns
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.graphs.bags import edge_bags, with_edge_weights, with_edges
from coref_spark.graphs.edges import attach
from coref_spark.graphs.reading import read_edges
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import TOKEN, offsets
from coref_spark.learning.ranking import PAIRS, PairSampling, rank_pairs
from coref_spark.learning.training_set import training_set_of
from coref_spark.scoring.features import END
from coref_spark.scoring.weights import EDGES, Feature, edge_features, features_of
from coref_spark.settings.loading import settings_from

EXAMPLES = 4000
PRIOR = Feature(0, "prior", "link")
"""The input's estimated prior. Its weight stays at 1, so that the rest is fitted as a likelihood ratio."""
TRAIT_NOISE, GROUP_NOISE = 0.35, 0.15
"""Standard deviations of what is added to a trait, and of the logarithm of a factor on any other group. Without this
noise the network recognises each corpus, and fails on others. The population is a prior, and stays exact."""


class Observed(NamedTuple):
    pairs: pa.Table
    features: list[Feature]
    calibration: Calibration


def observe(table: pa.Table, edges: pa.Table | None, config: dict, most: int, seed: int) -> Observed:
    """Up to about `most` ranked pairs, weighted per mention so that tables count alike."""
    engine, settings, rng = LocalEngine(1), settings_from(config), np.random.default_rng(seed)
    mentions = without_idle_columns(understand(engine.distribute(table), settings.input, labels=True), settings)
    found = training_set_of(engine, mentions, with_edges(settings, edges is not None), "complete", seed)
    job, labels, with_bags = with_edge_weights(found.job), found.labels, None
    if edges is not None:
        with_bags = edge_bags(
            job.layout, attach(read_edges(engine, engine.distribute(edges)), mentions.rows), mentions.rows
        )
    pairs = rank_pairs(engine, job, found.leaves, PairSampling(EXAMPLES / labels.mentions, None), with_bags).collect()
    share = min(1.0, most / max(len(pairs), 1))
    pairs = pairs.filter(rng.random(len(pairs)) < share)
    repeated = 2 * (labels.mentions - labels.entities)
    weights = values(pairs["weight"]) / (share * (min(repeated, labels.mentions) + labels.mentions / 8 + 4))
    # A table of namesakes has far more pairs to a mention, and must not outvote the rest.
    pairs = with_columns(pairs, PAIRS, weight=weights / np.sqrt(max(weights.sum(), 1)))
    return Observed(
        pairs, features_of(job.layout, settings.model) + edge_features(job.layout, settings.model), found.calibration
    )


def pooled(observed: Observed, inputs: dict[Feature, int], rng: np.random.Generator) -> pa.Table:
    """The pairs over the `inputs`, to which any new ones are added."""
    entries = []
    for number, feature in enumerate(observed.features):
        found = pooling(feature, observed.calibration) if feature.is_input or feature.group == EDGES else ()
        for key, amount in found:
            if amount or feature.key == CONSTANT:
                own = Feature(0, *key, feature.direction, feature.is_input)
                entries.append((amount or 1e-6, number, inputs.setdefault(own, len(inputs))))
        if feature.key == CONSTANT:
            entries.append((observed.calibration.prior, number, inputs.setdefault(PRIOR, len(inputs))))
    amounts, *places = zip(*entries, strict=True)
    matrix = scipy.sparse.csr_matrix((amounts, places), (len(observed.features), len(inputs)), np.float32)
    pair_starts, tokens = packed(observed.pairs["features"], TOKEN)
    ends, ids, weights = tokens["id"] == END, tokens["id"], tokens["weight"]
    starts = np.append(0, np.flatnonzero(ends) - np.arange(ends.sum()))
    nodes = scipy.sparse.csr_matrix((weights[~ends], ids[~ends], starts), (len(starts) - 1, matrix.shape[0])) @ matrix
    firsts = offsets(ends)[pair_starts]
    noisy = _with_noise(nodes.data, nodes.indices, nodes.indptr[firsts], list(inputs), rng)
    tokens = np.empty(len(noisy) + ends.sum(), TOKEN)
    tokens["id"] = np.insert(nodes.indices, nodes.indptr[1:], END)
    tokens["weight"] = np.insert(noisy, nodes.indptr[1:], weights[ends])
    return with_columns(observed.pairs, PAIRS, features=binaries(Packed(nodes.indptr[firsts] + firsts, tokens)))


def _with_noise(
    amounts: np.ndarray, ids: np.ndarray, starts: np.ndarray, inputs: list[Feature], rng: np.random.Generator
) -> np.ndarray:
    """Each pair draws once for each group of inputs, so that its two states stay comparable."""
    names, groups = np.unique([one.group for one in inputs], return_inverse=True)
    is_trait = np.array([one.group.startswith("input:") for one in inputs])[ids]
    is_other = np.array([one.name != CONSTANT[1] for one in inputs])[ids]
    draws = rng.standard_normal((len(starts) - 1, len(names)), np.float32)
    draws = draws[np.repeat(np.arange(len(draws)), np.diff(starts)), groups[ids]]
    return (amounts + is_trait * TRAIT_NOISE * draws) * np.exp(is_other * GROUP_NOISE * (draws - GROUP_NOISE / 2))
