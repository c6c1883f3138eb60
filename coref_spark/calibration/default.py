"""The default model, which knows kinds of field and not columns, as it applies to one input.

Each of an input's features is a weighted sum of the default's inputs: that of its field's kind, and one for each
measure of the field. So a column that agrees on most matches, and seldom otherwise, gets other weights than one of the
same kind that does not. No weight in that sum is negative for a feature with a direction, which is thereby kept.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from coref_spark.calibration.measures import Calibration
from coref_spark.errors import InputError
from coref_spark.evidence.fields import Field
from coref_spark.scoring.layers import FIRST_INPUT
from coref_spark.scoring.model import Weights, renamed_weights
from coref_spark.scoring.network import Input, Network
from coref_spark.scoring.weights import CHANCE, Feature, as_vector, inputs_of, named

_CLEAR_CONFLICT = 0.25
_CONSTANT = ("structure", "link")
_NEAREST_KINDS = {"vector": "text", "category": "list"}
"""Bags that the default was not fitted on."""


class Member(NamedTuple):
    """One fit, over the inputs that `pooling` names."""

    pooled: Weights
    network: Network


@dataclass(frozen=True)
class Default:
    members: tuple[Member, ...]
    """Each input uses one of them, which its calibration names."""
    by_kind: dict[str, Weights]
    """Where the papers' potentials start, for `open` text and among `namesakes`."""
    digest: str = ""


@cache
def load_default(path: str | None) -> Default:
    try:
        file = Path(path) if path else resources.files("coref_spark").joinpath("default_model.json")
        stored = msgspec.json.decode(content := file.read_bytes())
        by_kind = {name: renamed_weights(stored["weights"][name]) for name in ("open", "namesakes")}
        members = tuple(Member(one["pooled"], Network.from_json(one["network"])) for one in stored.get("members", ()))
        return Default(members, by_kind, hashlib.sha256(content).hexdigest()[:32])
    except (OSError, msgspec.DecodeError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"model.defaults: {path} holds no default weights ({error!r}). Remove the setting.") from None


def pooling(feature: Feature, calibration: Calibration) -> Iterator[tuple[Input, float]]:
    """The default's inputs that a feature stands for, and how much of each."""
    if (field := feature.field) is None:
        yield feature.key, 1.0
        for trait, value in calibration.traits.items() if feature.key == _CONSTANT else ():
            yield (f"input:{trait}", feature.name), value
        return
    measures, sort = calibration.fields[field.name], "value" if field.kind == "value" else "bag"
    is_doubted = sort == "value" and feature.direction < 0
    trust = _trust_in_conflict(measures) if is_doubted else 1.0
    yield (f"{sort}:{_kind_of(field)}", feature.name), trust * measures["independence"] ** 0.5
    if is_doubted:  # a kind with one notation, such as an identifier, conflicts even where the closest rows all differ
        yield (f"doubted:{_kind_of(field)}", feature.name), (1 - trust) * measures["independence"] ** 0.5
    for measure, value in measures.items():
        yield (f"{sort}s:{measure}", feature.name), trust * value


def _trust_in_conflict(measures: dict[str, float]) -> float:
    """A column that differs as often on a match as on a near miss says nothing by differing."""
    return min(measures["conflict"] / max(measures["independence"], 1e-3) / _CLEAR_CONFLICT, 1.0)


def _kind_of(field: Field) -> str:
    return field.column.kind if field.kind == "value" and field.column else _NEAREST_KINDS.get(field.kind, field.kind)


def adapted(default: Default, features: list[Feature], calibration: Calibration) -> tuple[Weights, Network | None]:
    vector, chances = _by_kind(default, features, calibration), {CHANCE: calibration.chances}
    seen = [at for at, feature in enumerate(features) if feature.is_input]
    if not default.members or not seen:
        return named(features, vector, chances), None
    member = default.members[calibration.member]
    pooled = [(at, *found) for at in seen for found in pooling(features[at], calibration)]
    owners, inputs, amounts = zip(*pooled, strict=True)
    linear = np.array([member.pooled.get(group, {}).get(name, 0.0) for group, name in inputs])
    rows = np.column_stack([linear, member.network.first_layer(inputs)]) * np.array(amounts)[:, None]
    rows = np.add.reduceat(rows, np.searchsorted(owners, seen))
    vector[seen] += rows[:, 0]
    vector[[feature.key == _CONSTANT for feature in features]] += calibration.shift
    matrix = np.vstack([member.network.matrix[:FIRST_INPUT], rows[:, 1:]])
    return named(features, vector, chances), Network(tuple(inputs_of(features)), matrix)


def _by_kind(default: Default, features: list[Feature], calibration: Calibration) -> np.ndarray:
    """Columns of one kind repeat each other, as city and country do, so they count for less."""
    kinds = [f._replace(group=f"kind:{f.field.kind}") if f.field else f for f in features]
    alike = Counter(kind.key for kind in kinds)
    share = calibration.traits["namesakes"] * (1 - calibration.traits["small"])
    for_open, for_namesakes = (as_vector(kinds, default.by_kind[name]) for name in ("open", "namesakes"))
    blend = (1 - share) * for_open + share * for_namesakes
    return blend / np.sqrt([alike[kind.key] for kind in kinds])
