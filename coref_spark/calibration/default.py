"""The default model, which knows behaviours and kinds of field and not columns, as it applies to one input.

Each of an input's features stands for some amount of one of the default's inputs, such as a rare equal value in a
household's column. No amount is negative, so a feature keeps its direction.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import resources
from pathlib import Path

import msgspec
import numpy as np

from coref_spark.calibration.behaviours import PARTS_OF_A_NAME, Weighting
from coref_spark.errors import InputError
from coref_spark.evidence.fields import Field
from coref_spark.scoring.layers import FIRST_INPUT
from coref_spark.scoring.model import Weights
from coref_spark.scoring.network import Input, Network
from coref_spark.scoring.weights import CHANCE, Feature, as_vector, inputs_of, named

CONSTANT = ("structure", "link")
POPULATION = ("population", "link")
"""In a larger table of people an equal value is worth more, and any two rows are as much less likely to be one."""
USUAL_COLUMNS = 4
"""Each of more columns than this counts for less, since no columns are truly independent."""
USUAL_STEP = 2.0
"""In log odds, so that amounts are about 1."""


@dataclass(frozen=True)
class Calibration:
    """All that was estimated from one input."""

    traits: dict[str, float]
    chances: dict[str, float]
    """The cosine of unrelated mentions in each bag."""
    columns: dict[str, Weighting]
    matched: float = 0.0
    """The share of rows that have a duplicate, or in two tables a partner."""
    prior: float = 0.0
    """The log odds that go with that share."""
    cut: float = 0.0
    """In two tables, what the runners-up add. Every gain gets both."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", msgspec.convert(self.columns, dict[str, Weighting]))  # JSON gives dicts

    @cached_property
    def sorts(self) -> dict[str, float]:
        """How far the names are of each sort. In text they are of `namesakes`, as authors are, or `running_text`."""
        namesakes = self.traits["context"] * self.traits["namesakes"]
        in_tables = {sort: self.traits[sort] for sort in ("people", "organisations")}
        return in_tables | {"namesakes": namesakes, "running_text": self.traits["context"] - namesakes}

    @cached_property
    def discount(self) -> float:
        """What each column counts for, where there are more than USUAL_COLUMNS."""
        columns = sum(one.share * one.equal for one in self.columns.values())
        return float(min(USUAL_COLUMNS / (columns + 1e-9), 1) ** 0.5)


@dataclass(frozen=True)
class Default:
    by_kind: dict[str, Weights]
    """Where the papers' potentials start, for `open` text and among `namesakes`."""
    pooled: Weights = field(default_factory=dict)
    network: Network | None = None
    """These two are over the inputs that `pooling` names."""
    digest: str = ""


@cache
def load_default(path: str | None) -> Default:
    try:
        file = Path(path) if path else resources.files("coref_spark").joinpath("default_model.json")
        stored = msgspec.json.decode(content := file.read_bytes())
        by_kind = {name: stored["weights"][name] for name in ("open", "namesakes")}
        network, digest = Network.from_json(stored["network"]), hashlib.sha256(content).hexdigest()[:32]
        return Default(by_kind, stored["pooled"], network, digest)
    except (OSError, msgspec.DecodeError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"model.defaults: {path} holds no default weights ({error!r}). Remove the setting.") from None


def pooling(feature: Feature, calibration: Calibration) -> Iterator[tuple[Input, float]]:
    """The default's inputs that a feature stands for, and how much of each."""
    people = calibration.traits["people"]
    if (own := feature.field) is None:
        yield feature.key, 1.0
        for sort, share in calibration.sorts.items() if feature.name == "mean" else ():
            yield (feature.group, f"of_{sort}"), share
        for trait, value in calibration.traits.items() if feature.key == CONSTANT else ():
            yield (f"input:{trait}", feature.name), value
        if feature.key == CONSTANT:
            yield POPULATION, calibration.traits["size"] * people
    elif own.kind.startswith(("row_", "name_")):
        # A row of nothing but the parts of a name only repeats the name.
        beside = [column.name for column in own.columns if column.kind not in PARTS_OF_A_NAME]
        others = [calibration.columns[name] for name in beside if name in calibration.columns]
        amount = min(sum(one.share * one.equal for one in others), 1.0) if own.kind.startswith("row_") else 1.0
        yield (f"people:{own.kind}", feature.name), amount * people
        yield (f"bag:{own.kind}", feature.name), amount * (1 - people)
    elif weighting := calibration.columns.get(own.columns[0].name):
        amount = _amount(feature, own, weighting) * weighting.share * calibration.discount
        for group, part in _groups(own, weighting.behaviour, people):
            yield (group, feature.name), amount * part
    else:
        yield (f"value:{own.columns[0].kind}" if own.kind == "value" else f"bag:{_bag(own)}", feature.name), 1.0


def _amount(feature: Feature, own: Field, weighting: Weighting) -> float:
    """Where even a similar value counts against a merge, every unequal one pays that, and the levels add steps."""
    if own.kind == "date":  # its levels say all that there is to say, and two birthdays in one year say nothing
        return 0.0
    if own.kind == "number" and feature.direction > 0:  # nearness counts only as far as it does in this column
        return min(max(weighting.close, weighting.loose, 0) / USUAL_STEP, 1.0)
    unequal = min(weighting.loose, 0) if own.kind == "value" else 0
    match feature.name:
        case "typo" | "other_form" | "similar":
            step = 0.0
        case "close":
            step = weighting.close - unequal
        case "loose":
            step = weighting.loose
        case "unequal":
            step = -unequal
        case "different":
            step = unequal - weighting.different
        case _:
            return weighting.equal if feature.direction > 0 else -weighting.different / USUAL_STEP
    return max(step, 0) / USUAL_STEP


def _groups(own: Field, behaviour: str, people: float) -> list[tuple[str, float]]:
    """An address is shared by the people of a household, while it tells one shop from the next."""
    sort = "value" if own.kind == "value" else _bag(own)
    if behaviour == "household" and sort in ("value", "text", "grams"):
        return [(f"household:{sort}", people), (f"site:{sort}", 1 - people)]
    if sort == "value":
        return [(f"{own.columns[0].kind if own.columns[0].kind in PARTS_OF_A_NAME else behaviour}:value", 1.0)]
    return [(f"bag:{'position' if behaviour == 'position' else sort}", 1.0)]


def _bag(own: Field) -> str:
    return "topics" if own.derivation == "topics" else {"vector": "text", "category": "list"}.get(own.kind, own.kind)


def adapted(default: Default, features: list[Feature], calibration: Calibration) -> tuple[Weights, Network | None]:
    vector, chances = _by_kind(default, features, calibration), {CHANCE: calibration.chances}
    seen = [at for at, feature in enumerate(features) if feature.is_input]
    if not default.network or not seen:
        return named(features, vector, chances), None
    pooled = [(at, *found) for at in seen for found in pooling(features[at], calibration)]
    owners, inputs, amounts = zip(*pooled, strict=True)
    linear = np.array([default.pooled.get(group, {}).get(name, 0.0) for group, name in inputs])
    rows = np.column_stack([linear, default.network.first_layer(inputs)]) * np.array(amounts)[:, None]
    rows = np.add.reduceat(rows, np.searchsorted(owners, seen))
    vector[seen] += rows[:, 0]
    vector[[feature.key == CONSTANT for feature in features]] += calibration.prior + calibration.cut
    matrix = np.vstack([default.network.matrix[:FIRST_INPUT], rows[:, 1:]])
    return named(features, vector, chances), Network(tuple(inputs_of(features)), matrix)


def _by_kind(default: Default, features: list[Feature], calibration: Calibration) -> np.ndarray:
    """Columns of one kind repeat each other, as city and country do, so they count for less."""
    kinds = [f._replace(group=f"kind:{f.field.kind}") if f.field else f for f in features]
    alike = Counter(kind.key for kind in kinds)
    share = calibration.traits["namesakes"] * (1 - calibration.traits["small"])
    for_open, for_namesakes = (as_vector(kinds, default.by_kind[name]) for name in ("open", "namesakes"))
    blend = (1 - share) * for_open + share * for_namesakes
    return blend / np.sqrt([alike[kind.key] for kind in kinds])
