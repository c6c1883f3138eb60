"""A score taken apart: what each relation between names, each field and the constant add to it."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple, cast

import numpy as np

from coref_spark.evidence.channels import RELATIONS
from coref_spark.kernels.parts import Parts
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import compare_parts
from coref_spark.scoring.terms import STRUCTURE
from coref_spark.scoring.weights import features_of
from coref_spark.views.explain.explanation import Kind, Share
from coref_spark.views.explain.sample import Sample
from coref_spark.views.explain.words import carriers

NAMES_COMPARED, NAMES_SHOWN = 40, 3
_CONSTANT = ("link", "node_count", "child_distance", "child_range")


class Name(NamedTuple):
    text: str
    uses: int
    row: int
    """Of the sample: one that bears the name."""


def shares_of(job: Job, sums: Parts, left: int, right: int) -> list[Share]:
    """Of joining two parts: the weightiest first, and the constant last. None has evidence yet."""
    scorer = job.scorer()
    terms = compare_parts(sums, np.array([left]), np.array([right]), scorer).features[0] * scorer.weights
    totals: dict[str, float] = defaultdict(float)
    for feature in features_of(job.layout, job.settings.model):
        if feature.name == "entropy":
            field = _field_number(job, feature.group.removeprefix("field:"))
            entropy = _entropy(np.concatenate([_bag(sums, left, field), _bag(sums, right, field)]))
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
    pairs = _related_names(sample, sides)

    def evidence(share: Share) -> list[str]:
        if share.kind == "field":
            field = _field_number(sample.job, share.name)
            return carriers(sample, sample.job.layout.fields[field], _bag(sums, 0, field), _bag(sums, 1, field), sides)
        return pairs.get(share.name, [])[:NAMES_SHOWN] if share.kind == "name" else []

    return [replace(share, evidence=evidence(share)) for share in shares]


def _bag(parts: Parts, part: int, field: int) -> np.ndarray:
    at = part * parts.bags.shape[1] + field
    return parts.tokens[parts.token_starts[at] : parts.token_starts[at + 1]]


def commonest_names(sample: Sample, rows: np.ndarray) -> list[Name]:
    texts = sample.rows["name"].take(rows).to_pylist()
    bearers = dict(zip(texts, rows.tolist(), strict=True))
    names = [Name(text, uses, bearers[text]) for text, uses in Counter(filter(None, texts)).items()]
    return sorted(names, key=lambda name: (-name.uses, name.text))


def _field_number(job: Job, name: str) -> int:
    """Field 0 holds the names, and a column may be called as it is."""
    return [field.name for field in job.layout.fields].index(name, 1)


def _related_names(sample: Sample, sides: list[np.ndarray]) -> dict[str, list[str]]:
    """For each relation, the pairs of names across the sides that stand in it, the commonest first."""
    left, right = (commonest_names(sample, rows)[:NAMES_COMPARED] for rows in sides)
    pairs = sorted(product(left, right), key=lambda pair: -prod(name.uses for name in pair))
    rows = np.array([(one.row, other.row) for one, other in pairs], np.int64).reshape(-1, 2)
    dots = compare_parts(sample.parts, rows[:, 0], rows[:, 1], sample.job.scorer()).dots[:, : len(RELATIONS)]
    found: dict[str, list[str]] = {}
    for pair, relation in np.argwhere(dots > 0):
        one, other = (name.text for name in pairs[pair])
        texts = found.setdefault(RELATIONS[relation], [])
        if f"{other} ~ {one}" not in texts:
            texts.append(one if one == other else f"{one} ~ {other}")
    return found


def _entropy(tokens: np.ndarray) -> float:
    weights = np.bincount(np.unique(tokens["id"] >> 1, return_inverse=True)[1], np.abs(tokens["weight"]))
    chances = weights[weights > 0] / weights.sum()
    return float(-chances @ np.log(chances))
