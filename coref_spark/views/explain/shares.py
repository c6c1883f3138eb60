"""A score taken apart: what each relation between names, each field and the constant add to it."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import RELATIONS
from coref_spark.evidence.fields import Field
from coref_spark.kernels.parts import Parts
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import compare_parts, features_of_merge
from coref_spark.scoring.potentials.structure import REGULARISERS
from coref_spark.scoring.weights import EDGES, Feature, edge_features, features_of
from coref_spark.tables.headers import STANDARD
from coref_spark.views.explain.explanation import EMPTY, ONE_SIDED, UNSHARED, Kind, Share
from coref_spark.views.explain.sample import Sample
from coref_spark.views.explain.words import nearest_values, shared_terms

NAMES_COMPARED, NAMES_SHOWN = 40, 3
_CONSTANT = ("link", "node_count", "child_distance", "child_range")
WHOLE_ROW = "whole row"
_EDGE_SHARES = {"edge_between": "direct edge", "same_as": "alias edge"}
_NAME_SHARES = {
    **dict.fromkeys(("overlap_share", "first_word", "last_word"), "spelling"),
    "excess_crowd": "crowd",
    "substituted": "leftover",
    "attested": "established",
    "full_names": "form",
    "personal_ambiguity": "ambiguity",
    **dict.fromkeys(("numbered", "unnumbered", "renumbered"), "numbers"),
    **dict.fromkeys(("one_word", "many_words", "given_name", "common_surname", "corporate"), "form"),
}


class Name(NamedTuple):
    text: str
    uses: int
    row: int
    """A row of the sample that has this name."""


def shares_of(job: Job, sums: Parts, left: int, right: int) -> list[Share]:
    """The shares of joining two parts, the largest first and the constant last, without their evidence."""
    scorer, features = job.scorer(), features_of(job.layout, job.settings.model)
    features = features + edge_features(job.layout, job.settings.model)
    found = features_of_merge(sums, left, right, scorer)
    terms, totals = found * scorer.function.weights, defaultdict[tuple[Kind, str], float](float)
    if job.network:
        inputs = [feature for feature in features if feature.is_input]
        positions, constant = [feature.position for feature in inputs], [_is_constant(feature) for feature in inputs]
        network = job.network.over([feature.key for feature in inputs])
        added, totals["structure", "constant"] = network.contributions(found[positions], found[positions] * constant)
        terms[positions] += added
    for feature in features:
        if feature.field and feature.name == "entropy":
            field = job.layout.fields.index(feature.field)
            entropy = _entropy(np.concatenate([_bag(sums, left, field), _bag(sums, right, field)]))
            terms[feature.position] = -scorer.function.weights[feature.position] * entropy
        totals[_owner(job, feature)] += terms[feature.position]
    for position, name in enumerate(REGULARISERS):
        totals["structure", "constant" if name in _CONSTANT else "sizes"] += terms[position]
    shares = [Share(kind, name, float(total), []) for (kind, name), total in totals.items() if total]
    return sorted(shares, key=lambda share: (share.kind == "structure", share.name == "constant", -share.share))


def _is_constant(feature: Feature) -> bool:
    """Any two mentions with names have the fields that are made of them."""
    of_names = feature.field is not None and feature.field.name.startswith("name:") and feature.name == "filled"
    return of_names or feature.key == ("structure", "link")


def _owner(job: Job, feature: Feature) -> tuple[Kind, str]:
    """The share that a feature counts towards."""
    if _is_constant(feature):
        return "structure", "constant"
    if feature.field and feature.field.kind == "aliases" and feature.direction < 0:
        return "name", "spelling"  # to lack an alias says nothing, and these only follow how alike the names are
    if feature.field:
        return field_owner(job, feature.field)
    if feature.group == EDGES:
        return "graph", _EDGE_SHARES.get(feature.name, "neighbours")
    if feature.group == "structure":
        return "structure", "constant" if feature.name in _CONSTANT else "sizes"
    name = feature.group.removeprefix("name:")
    return "name", _NAME_SHARES.get(name, name)


def field_owner(job: Job, field: Field) -> tuple[Kind, str]:
    """A column has one share, however many ways it is compared in."""
    if not job.layout.settings.spelling or not field.column or field.derivation:
        return "field", field.name
    if field.kind.startswith("row_"):
        return "field", WHOLE_ROW
    if field.column.name == "name":
        return "name", "aliases" if field.kind == "aliases" else "spelling"
    return "field", field.name if field.column.name in STANDARD else field.column.name


def with_evidence(shares: list[Share], sample: Sample, sums: Parts, sides: list[np.ndarray]) -> list[Share]:
    """`sums` has a part for each of the two `sides`, which are rows of the sample."""
    names = _related_names(sample, sides)
    return [
        _with_cells(share, sample, sums, sides)
        if share.kind == "field"
        else replace(share, evidence=names.get(share.name, [])[:NAMES_SHOWN] if share.kind == "name" else [])
        for share in shares
    ]


def _with_cells(share: Share, sample: Sample, sums: Parts, sides: list[np.ndarray]) -> Share:
    """A column is described by its values if it has any. Where those differ, the words that they share are added."""
    fields = sample.job.layout.fields
    first, *others = (n for n, own in enumerate(fields) if n and field_owner(sample.job, own) == ("field", share.name))
    field, is_column = fields[first], share.name in sample.rows.column_names
    share = replace(share, column_kind=field.column.kind.replace("_", " ") if field.column and is_column else "")

    def shared(number: int) -> list[str] | None:
        return shared_terms(sample, fields[number], _bag(sums, 0, number), _bag(sums, 1, number), sides)

    if not (filled := sums.bags["values" if field.kind == "value" else "count"][:, first] > 0).all():
        return replace(share, level=ONE_SIDED if filled.any() else EMPTY)
    if field.kind != "value":
        return replace(share, level=UNSHARED) if (terms := shared(first)) is None else replace(share, evidence=terms)
    level, cells = nearest_values(sample, first, sums, sides)
    texts = [number for number in others if fields[number].kind == "text" and not level.startswith("equal")]
    words = [f"both have {', '.join(found)}" for found in map(shared, texts) if found]
    return replace(share, level=level, evidence=[cells, *words])


def _bag(parts: Parts, part: int, field: int) -> np.ndarray:
    at = part * parts.bags.shape[1] + field
    return parts.tokens[parts.token_starts[at] : parts.token_starts[at + 1]]


def commonest_names(sample: Sample, rows: np.ndarray) -> list[Name]:
    texts = sample.rows["name"].take(rows).to_pylist()
    bearers = dict(zip(texts, rows.tolist(), strict=True))
    names = [Name(text, uses, bearers[text]) for text, uses in Counter(filter(None, texts)).items()]
    return sorted(names, key=lambda name: (-name.uses, name.text))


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
    probabilities = weights[weights > 0] / weights.sum()
    return float(-probabilities @ np.log(probabilities))
