"""One table's ranked pairs, over the default's own inputs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import scipy.sparse

from coref_spark.calibration.default import Default, adapted, pooling
from coref_spark.calibration.measures import Calibration
from coref_spark.calibration.screening import without_noise
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.kernels.parts import TOKEN, offsets
from coref_spark.learning.ranking import PairSampling, rank_pairs
from coref_spark.learning.training_set import prepare
from coref_spark.scoring.features import END
from coref_spark.scoring.weights import Feature, features_of
from coref_spark.settings.loading import settings_from

EXAMPLES = 4000


def pooled_pairs(
    table: pa.Table, config: dict, default: Default, most: int, seed: int, merge_bonus: float
) -> tuple[pa.Table, list[Feature]]:
    """Up to about `most` ranked pairs, weighted per mention so that tables count alike, and their features."""
    node_cost = {"model": {"node_count": -merge_bonus if default.members else 1.0}}  # with no weights, nothing merges
    engine, settings, rng = LocalEngine(1), settings_from(config | node_cost), np.random.default_rng(seed)
    mentions = without_noise(understand(engine.distribute(table), settings.input, labels=True), settings)
    found = prepare(engine, mentions, settings, "complete", seed)
    features, labels = features_of(found.job.layout, settings.model), found.labels
    weights, network = adapted(default, features, replace(found.calibration, member=0, shift=0.0))
    sampling = PairSampling(EXAMPLES / labels.mentions, None)
    pairs = rank_pairs(engine, replace(found.job, weights=weights, network=network), found.leaves, sampling).collect()
    share = min(1.0, most / max(len(pairs), 1))
    pairs = pairs.filter(rng.random(len(pairs)) < share)
    repeated = 2 * (labels.mentions - labels.entities)
    weight = values(pairs["weight"]) / (share * (min(repeated, labels.mentions) + labels.mentions / 8 + 4))
    rows, inputs = _pooled(packed(pairs["features"], TOKEN), features, found.calibration)
    pairs = pairs.drop_columns(["weight", "features"]).append_column("weight", [weight])
    return pairs.append_column("features", rows), inputs


def _pooled(pairs: Packed, features: list[Feature], calibration: Calibration) -> tuple[pa.Array, list[Feature]]:
    inputs, entries = {}, []
    for number, feature in enumerate(features):
        for key, amount in pooling(feature, calibration) if feature.is_input else ():
            own = inputs.setdefault(key, (len(inputs), Feature(0, *key, feature.direction, True)))
            entries.append((amount or 1e-6, number, own[0]))
    amounts, *places = zip(*entries, strict=True)
    matrix = scipy.sparse.csr_matrix((amounts, places), (len(features), len(inputs)), np.float32)
    ends, ids, weights = pairs.data["id"] == END, pairs.data["id"], pairs.data["weight"]
    starts = np.append(0, np.flatnonzero(ends) - np.arange(ends.sum()))
    nodes = scipy.sparse.csr_matrix((weights[~ends], ids[~ends], starts), (len(starts) - 1, len(features))) @ matrix
    pair_starts = offsets(ends)[pairs.starts]
    tokens = bags_of(
        starts, np.insert(nodes.indices, nodes.indptr[1:], END), np.insert(nodes.data, nodes.indptr[1:], weights[ends])
    )
    return binaries(Packed(nodes.indptr[pair_starts] + pair_starts, tokens.data)), [own for _, own in inputs.values()]
