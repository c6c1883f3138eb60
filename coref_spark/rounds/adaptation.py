"""The default model, adapted to the input at hand without any label."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.bags import mention_parts
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.fields import Layout
from coref_spark.evidence.statistics import Statistics
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.model import Weights
from coref_spark.scoring.weights import BLEND, CHANCE, USUAL_CHANCE, blend_default
from coref_spark.settings import Settings

SAMPLE = 384
IMAGINED_PAIRS = 300
"""Unrelated mentions are taken to share what they usually do, until more pairs than this say otherwise."""
ONE_TOPIC = 0.03
"""A median above this is no chance: most of the mentions are then about one thing."""
LOOSE, TIGHT = 0.04, 0.09
"""The coherence at which the `topical` weights begin to count, and at which they take over from the `open` ones."""
SMALL = 20
"""Below about this many mentions, counts say too little about a corpus, and the weights for small inputs take over."""
_UNMEASURED = ("doc_id", "entity_type", "neighbours")


def adapted_weights(layout: Layout, settings: Settings, rows: Dataset, statistics: Statistics) -> Weights:
    """The blend of the default weights that suits the corpus, and what two mentions share by chance in each field."""
    sample = rows.map(partial(_drawn, SAMPLE / max(statistics.mentions, 1)), rows.schema).collect()
    chances, coherence = {field.name: USUAL_CHANCE for field in layout.evidence}, 0.0
    if len(sample):
        batch = Batch(Reader(layout, settings.input), sample.sort_by("mention_id"))
        parts = mention_parts(batch, statistics, {})
        for number, field in enumerate(layout.evidence, 1):
            if field.kind not in _UNMEASURED:
                cosines, strangers = _cosines(parts, number, batch.names.names["block"])
                chances[field.name] = _chance(cosines, strangers)
                if field.kind == "context":
                    coherence = (cosines[~strangers] - chances[field.name]).sum() / ((~strangers).sum() + 10)
    shares = _shares(statistics, round(float(coherence), 3))
    return blend_default(layout, settings.model, shares) | {CHANCE: chances, BLEND: shares}


def _shares(statistics: Statistics, coherence: float) -> dict[str, float]:
    """Coherence is how much context the mentions of one name share beyond chance: if much, sharing none tells."""
    small, topical = 1 / (1 + (statistics.mentions / SMALL) ** 3), min(max((coherence - LOOSE) / (TIGHT - LOOSE), 0), 1)
    namesakes, text = (1 - small) * statistics.namesakes, (1 - small) * (1 - statistics.namesakes)
    inflecting, plain = text * statistics.inflection, text * (1 - statistics.inflection)
    shares = {"open": plain * (1 - topical), "topical": plain * topical, "inflecting": inflecting}
    shares |= {"namesakes": namesakes, "small": small}
    return {sort: round(share, 3) for sort, share in shares.items()}


def _drawn(share: float, table: pa.Table) -> pa.Table:
    return table.filter(hash_strings(table["mention_id"]) % (1 << 40) < share * (1 << 40))


def _cosines(parts: Parts, field: int, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of mentions that have the field: their cosine, and whether their names differ."""
    bags = np.repeat(np.arange(parts.bags.size), np.diff(parts.token_starts))
    wanted, present = bags % parts.bags.shape[1] == field, parts.bags["count"][:, field] > 0
    tokens, owners = parts.tokens[wanted], bags[wanted] // parts.bags.shape[1]
    _, ids, uses = np.unique(tokens["id"], return_inverse=True, return_counts=True)
    shared = uses[ids] > 1
    vectors = np.zeros((len(blocks), np.count_nonzero(uses > 1)))
    vectors[owners[shared], (np.cumsum(uses > 1) - 1)[ids[shared]]] = tokens["weight"][shared]
    (left, right), vectors, blocks = np.triu_indices(int(present.sum()), 1), vectors[present], blocks[present]
    return (vectors @ vectors.T)[left, right], blocks[left] != blocks[right]


def _chance(cosines: np.ndarray, strangers: np.ndarray) -> float:
    """The mean cosine of mentions with different names. Where all have one name, the median of all pairs stands in."""
    mean = (cosines[strangers].sum() + USUAL_CHANCE * IMAGINED_PAIRS) / (strangers.sum() + IMAGINED_PAIRS)
    median = min(np.median(cosines) * 1.3, ONE_TOPIC) if len(cosines) > IMAGINED_PAIRS else 0.0
    return float(f"{np.clip(max(mean, median), 0.001, 0.5):.2g}")
