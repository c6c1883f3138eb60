"""A score taken apart: what each relation between names, each field and the constant add to it."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import cast

import numpy as np

from coref_spark.explaining.explanation import Kind, Share
from coref_spark.explaining.sample import Sample
from coref_spark.explaining.words import carriers
from coref_spark.features.channels import RELATIONS
from coref_spark.kernels.parts import Parts
from coref_spark.pipeline.job import Job
from coref_spark.sampler.comparing import compare_parts
from coref_spark.sampler.terms import STRUCTURE
from coref_spark.sampler.weights import features_of

NAMES_COMPARED, NAMES_SHOWN = 40, 3
_CONSTANT = ("link", "node_count", "child_distance", "child_range")


def shares_of(job: Job, sums: Parts, left: int, right: int) -> list[Share]:
    """Of joining two parts: the weightiest first, and the constant last. None has evidence yet."""
    scorer = job.scorer()
    terms = compare_parts(sums, np.array([left]), np.array([right]), scorer).features[0] * scorer.weights
    totals: dict[str, float] = defaultdict(float)
    for feature in features_of(job.layout, job.settings.model):
        if feature.name == "entropy":
            field = [field.name for field in job.layout.fields].index(feature.group.removeprefix("field:"), 1)
            entropy = _entropy(np.concatenate([bag(sums, left, field), bag(sums, right, field)]))
            totals[feature.group] -= scorer.weights[feature.position] * entropy
        elif feature.group != "structure":
            totals[feature.group] += terms[feature.position]
    for position, name in enumerate(STRUCTURE):
        totals["structure:constant" if name in _CONSTANT else "structure:sizes"] += terms[position]
    groups = [(group.split(":", 1), float(total)) for group, total in totals.items() if total]
    shares = [Share(cast(Kind, kind), name, total, []) for (kind, name), total in groups]
    return sorted(shares, key=lambda share: (share.kind == "structure", share.name == "constant", -share.share))


def with_evidence(shares: list[Share], sample: Sample, sums: Parts, sides: list[np.ndarray]) -> list[Share]:
    """`sums` has a part for each of the two `sides`, which are rows of the sample."""
    pairs, fields = related_names(sample, sides), [field.name for field in sample.job.layout.fields]

    def evidence(share: Share) -> list[str]:
        if share.kind == "field":
            field = fields.index(share.name, 1)
            return carriers(sample, sample.job.layout.fields[field], bag(sums, 0, field), bag(sums, 1, field), sides)
        return pairs.get(share.name, [])[:NAMES_SHOWN] if share.kind == "name" else []

    return [replace(share, evidence=evidence(share)) for share in shares]


def bag(parts: Parts, part: int, field: int) -> np.ndarray:
    at = part * parts.bags.shape[1] + field
    return parts.tokens[parts.token_starts[at] : parts.token_starts[at + 1]]


def commonest_names(sample: Sample, rows: np.ndarray) -> list[tuple[str, int, int]]:
    """Each name among the rows, how many have it, and one that does."""
    names = sample.rows["name"].take(rows).to_pylist()
    counts, bearers = Counter(filter(None, names)), dict(zip(names, rows.tolist(), strict=True))
    return [(name, counts[name], bearers[name]) for name in sorted(counts, key=lambda name: (-counts[name], name))]


def related_names(sample: Sample, sides: list[np.ndarray]) -> dict[str, list[str]]:
    """For each relation, the pairs of names across the sides that stand in it, the commonest first."""
    left, right = (commonest_names(sample, rows)[:NAMES_COMPARED] for rows in sides)
    pairs = sorted(((one, other) for one in left for other in right), key=lambda pair: -pair[0][1] * pair[1][1])
    rows = np.array([(one[2], other[2]) for one, other in pairs], np.int64).reshape(-1, 2)
    dots = compare_parts(sample.parts, rows[:, 0], rows[:, 1], sample.job.scorer()).dots[:, : len(RELATIONS)]
    found: dict[str, list[str]] = {}
    for pair, relation in np.argwhere(dots > 0):
        one, other = (side[0] for side in pairs[pair])
        texts = found.setdefault(RELATIONS[relation], [])
        if f"{other} ~ {one}" not in texts:
            texts.append(one if one == other else f"{one} ~ {other}")
    return found


def _entropy(tokens: np.ndarray) -> float:
    weights = np.bincount(np.unique(tokens["id"] >> 1, return_inverse=True)[1], np.abs(tokens["weight"]))
    chances = weights[weights > 0] / weights.sum()
    return float(-chances @ np.log(chances))
