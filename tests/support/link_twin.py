"""The `link` potential, written from the README beside its code. It shares no formula with the kernels."""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from coref_spark.evidence.channels import CROWD_UNIT, NAME_CHANNELS


class Side(NamedTuple):
    """`filled` counts the mentions that have each field. `own` holds the side's sums with itself, by name."""

    size: int
    filled: dict
    own: dict


def g(size):
    return 1 - 1 / sqrt(size)


def m(total, mentions):
    return total / (total + mentions**2 / 2)


def within(value):
    return min(max(value, 0.0), 1.0)


def link_features(one, other, across, values, chances):
    """By group and name. `across` holds the sums over pairs: by relation, by field, and by (field, level)."""
    a, b = sorted([one.size, other.size])
    compatible = sqrt(across["compatible"] / (a * b))
    alike = sum(across[name] for name in ("identical", "identical_common", "respelled", "legal_form"))
    varied = max(compatible - sqrt(alike / (a * b)), 0)
    groups = {"structure": _of_merge(one, other, across, compatible)}
    for name in NAME_CHANNELS:
        groups[f"name:{name}"] = _of_relation(across[name], a, b, across["doc_id"])
    for field in (field for field in (*values, *chances) if one.filled[field] and other.filled[field]):
        groups[f"field:{field}"] = (
            _of_value(field, one, other, across, compatible)
            if field in values
            else _of_bag(field, one, other, across[field], chances[field], compatible, varied)
        )
    return {(group, name): value for group, own in groups.items() for name, value in own.items() if value}


def _of_merge(one, other, across, compatible):
    a, b = sorted([one.size, other.size])
    crowd = CROWD_UNIT * across["crowd"] / across["compatible"] if compatible else 0
    variety = [1 - (side.own["identical"] + side.own["identical_common"]) / side.size**2 for side in (one, other)]
    return {
        "link": 1,
        "smaller_size": g(a),
        "larger_size": g(b),
        "log_size": log(min(b, 300)) / 4,
        "smaller": compatible * g(a),
        "larger": compatible * g(b),
        "crowding": compatible / 2 * max(crowd - log(a + b), 0),
        "overcrowding": compatible * max(across["excess_crowd"] / across["compatible"] - log(b), 0)
        if compatible
        else 0,
        "name_variety": sum(variety) / 2,
    }


def _of_relation(d, a, b, in_one_document):
    root = sqrt(d / (a * b))
    return {
        "mean": d / (a * b),
        "root": root,
        "best": m(d, a),
        "in_document": root * m(in_one_document, a),
        "match_by_smaller_size": root * g(a),
        "match_by_larger_size": root * g(b),
    }


def _coherence(side, field):
    p = side.filled[field]
    return within(round(side.own[field] - p, 6) / (p * (p - 1) + 1))  # a root would magnify the error of float32


def _of_bag(field, one, other, d, c, compatible, varied):
    p, q = one.filled[field], other.filled[field]
    s, excess = d / (p * q), d - c * p * q
    norms = np.prod([max(side.own[field] - c * side.filled[field] ** 2, side.own[field] / 4) for side in (one, other)])
    net_cosine = within(excess / sqrt(norms)) if norms else float(excess > 0)
    return {
        "filled": 1,
        "present": compatible,
        "similarity": within(s),
        "similarity_root": within(sqrt(s)),
        "similarity_high": within(2.5 * (s - 0.6)),
        "root": compatible * sqrt(s),
        "lift": compatible * log(1 + s / c) / 4,
        "net_cosine": net_cosine,
        "cosine": net_cosine * compatible,
        "variant": net_cosine * varied,
        "best": compatible * m(max(excess, 0), min(p, q)),
        "no_overlap_by_size": compatible * g(min(one.size, other.size)) * c / (c + s),
        "shortfall": max(sqrt(max(_coherence(one, field), _coherence(other, field))) - sqrt(s), 0),
    }


def _of_value(field, one, other, across, compatible):
    p, q = one.filled[field], other.filled[field]
    equal = across[field] / (p * q)
    typo, variant, similar, surprisal, specificity = (
        across[field, level] / (p * q) for level in ("typo", "variant", "similar", "surprisal", "specificity")
    )
    near = equal + typo + variant + similar
    return {
        "equal": equal,
        "typo": equal + typo,
        "other_form": equal + variant,
        "similar": near,
        "surprisal": surprisal,
        "specificity": specificity,
        "rare_if_compatible": compatible * surprisal,
        "matched": m(across[field, "surprisal"], min(p, q)),
        "different": 1 - near,
        "different_if_compatible": compatible * (1 - near),
        "close": typo + variant,
        "loose": similar,
        "unequal": 1 - equal,
        "unmatched": (1 - near) * max(1 - near * max(p, q), 0),
        "contradicted": (1 - equal) * (_coherence(one, field) + _coherence(other, field)) / 2,
    }


def network_output(first_layer, hidden, bias, output):
    """From the sum that reaches each unit of the first layer, in its last axis, and the weights above."""

    def kept(totals):
        positive, negative = np.split(totals, 2, axis=-1)
        return np.concatenate([positive.clip(min=0), negative.clip(max=0)], axis=-1)

    return kept(kept(first_layer) @ hidden + bias) @ output
