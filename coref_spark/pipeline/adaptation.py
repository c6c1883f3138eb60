"""The default model, adapted to the input at hand without any label."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset
from coref_spark.features.bags import mention_parts
from coref_spark.features.batch import Batch, Reader
from coref_spark.features.fields import Layout
from coref_spark.features.statistics import Statistics
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import Parts
from coref_spark.model import Weights
from coref_spark.sampler.weights import CHANCE, blend_default
from coref_spark.settings import Settings

SAMPLE = 256
USUAL_CHANCE, IMAGINED_PAIRS = 0.015, 300
"""What unrelated mentions are taken to share until more pairs than this say otherwise."""
ONE_TOPIC = 0.03
"""A median above this is no chance: most of the mentions are then about one thing."""
_UNMEASURED = ("doc_id", "entity_type", "neighbours")


def adapted_weights(layout: Layout, settings: Settings, rows: Dataset, statistics: Statistics) -> Weights:
    """The blend of the default weights that suits the corpus, and what two mentions share by chance in each field."""
    sample = rows.map(partial(_drawn, SAMPLE / max(statistics.mentions, 1)), rows.schema).collect()
    chances = {field.name: USUAL_CHANCE for field in layout.evidence}
    if len(sample):
        sample = sample.take(np.argsort(hash_strings(sample["mention_id"])))
        batch = Batch(Reader(layout, settings.input), sample)
        parts = mention_parts(batch, statistics, {"neighbours": pa.nulls(len(sample), pa.large_binary())})
        for number, field in enumerate(layout.evidence, 1):
            if field.kind not in _UNMEASURED:
                chances[field.name] = _chance(parts, number, batch.names.names["block"])
    return blend_default(layout, settings.model, statistics) | {CHANCE: chances}


def _drawn(share: float, table: pa.Table) -> pa.Table:
    return table.filter(hash_strings(table["mention_id"]) % (1 << 40) < share * (1 << 40))


def _chance(parts: Parts, field: int, blocks: np.ndarray) -> float:
    """The mean cosine of mentions with different names. Where all have one name, the median of all pairs stands in."""
    bags = np.repeat(np.arange(parts.bags.size), np.diff(parts.token_starts))
    wanted, present = bags % parts.bags.shape[1] == field, parts.bags["count"][:, field] > 0
    tokens, owners = parts.tokens[wanted], bags[wanted] // parts.bags.shape[1]
    _, ids, uses = np.unique(tokens["id"], return_inverse=True, return_counts=True)
    shared = uses[ids] > 1
    vectors = np.zeros((len(blocks), np.count_nonzero(uses > 1)))
    vectors[owners[shared], (np.cumsum(uses > 1) - 1)[ids[shared]]] = tokens["weight"][shared]
    left, right = np.triu_indices(int(present.sum()), 1)
    cosines, strangers = (
        (vectors[present] @ vectors[present].T)[left, right],
        blocks[present][left] != blocks[present][right],
    )
    mean = (cosines[strangers].sum() + USUAL_CHANCE * IMAGINED_PAIRS) / (strangers.sum() + IMAGINED_PAIRS)
    median = min(np.median(cosines) * 1.3, ONE_TOPIC) if len(cosines) > IMAGINED_PAIRS else 0.0
    return float(f"{np.clip(max(mean, median), 0.001, 0.5):.2g}")
