"""How a column behaves: its kind and header give the prior, and the pairs that are surely one entity may overrule it.

Two cells are equal, close as by a typing error, loosely similar, or different. As in Fellegi and Sunter's model,
each outcome is worth the logarithm of its probability on a match over that between strangers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coref_spark.columns.column import Column
from coref_spark.columns.kinds.date import BIRTH
from coref_spark.columns.kinds.identifier import OF_AN_ENTITY
from coref_spark.columns.kinds.number import COORDINATE
from coref_spark.tables.headers import hints

EQUAL, CLOSE, LOOSE, DIFFERENT = range(4)
IN_WORDS = {
    "key": "one entity's, which has only one",
    "handle": "one entity's, which may have several",
    "attribute": "shared by many entities, each of which has only one",
    "position": "a distance",
    "household": "a household's or an office's",
    "row": "the row's, so no evidence",
}
PARTS_OF_A_NAME = ("given_name", "family_name")
STRANGERS_PRIOR = np.array([2.0, 0.7, 2.0, 95.3])
"""Outcomes imagined between strangers, beside the real ones. Few columns have under fifty values."""
COMMON = 0.1
"""If strangers agree this often, a value is not one entity's, whatever its header says."""
USUAL_PAIRS, CLEAR_PAIRS, STRONG_PAIRS = 8, 20, 40
"""How many sure pairs count as much as a prior: for any column, for a specific kind, and for what cannot change."""
_ROW_HEADER = (
    r"(order|invoice|transaction|txn|purchase|payment|sale|visit|booking|ship\w*|deliver\w*|receipt|ticket|bestell\w*)"
    r"( \w+)?$|amount|total|subtotal|quantity|qty|balance|betrag|menge|item|ref|reference"
)
_HOME_HEADER = (
    r"city|town|suburb|village|state|county|province|region|country|street|house|neighbou?rhood|district|ort|stadt"
    r"|\w*land|hausnummer|web\w*|url"
)


class Prior(NamedTuple):
    behaviour: str
    on_match: tuple[float, float, float, float]
    """The probabilities of the outcomes for two rows of one entity."""
    pairs: int = USUAL_PAIRS

    def given(self, by_chance: np.ndarray) -> np.ndarray:
        """`on_match`, where a value that has changed may still agree by chance."""
        return np.array([*self.on_match[:DIFFERENT], 0.0]) + self.on_match[DIFFERENT] * by_chance


_KEY = Prior("key", (0.9, 0.068, 0.002, 0.03), STRONG_PAIRS)
_FIXED = Prior("attribute", (0.8, 0.13, 0.03, 0.04), STRONG_PAIRS)
"""A birth date or a given name is wholly different only by mistake."""
_HANDLE = Prior("handle", (0.55, 0.04, 0.01, 0.4), CLEAR_PAIRS)
_HOUSEHOLD = Prior("household", (0.6, 0.08, 0.04, 0.28), CLEAR_PAIRS)
"""People move, so about a quarter of an entity's pairs of rows have two addresses."""
_ATTRIBUTE = Prior("attribute", (0.65, 0.1, 0.05, 0.2))
_ROW = Prior("row", (0.25, 0.05, 0.05, 0.65))
"""Where an amount does recur, as a subscription's does, another amount still says little."""
_BY_KIND = {
    "identifier": Prior("key", (0.75, 0.09, 0.01, 0.15)),
    "email": _HANDLE,
    "given_name": _FIXED,
    "family_name": Prior("attribute", (0.8, 0.1, 0.04, 0.06), STRONG_PAIRS),
    **dict.fromkeys(("phone", "address", "postcode"), _HOUSEHOLD),
    **dict.fromkeys(("text", "list", "vector"), Prior("attribute", (0.4, 0.15, 0.15, 0.3))),
}


@dataclass(frozen=True)
class Weighting:
    """How one column is taken in one input."""

    behaviour: str
    share: float = 1.0
    """One over the number of columns that say the same."""
    equal: float = 0.0
    """How much of an equal value's rarity counts, from 0 to 1."""
    close: float = 0.0
    loose: float = 0.0
    different: float = 0.0
    """The log odds that those outcomes add."""

    def __str__(self) -> str:
        return IN_WORDS[self.behaviour] + ", partly repeating other columns" * (self.share < 0.7)


def priors_of(columns: list[Column]) -> list[Prior]:
    """Beside an amount or an order's number, a plain date is the row's too."""
    priors = [prior_of(column) for column in columns]
    is_ledger = _ROW in priors
    return [
        _ROW if is_ledger and column.kind == "date" and prior == _ATTRIBUTE else prior
        for column, prior in zip(columns, priors, strict=True)
    ]


def prior_of(column: Column) -> Prior:
    if column.kind == "identifier" and hints(column.name, OF_AN_ENTITY):
        return _KEY
    if column.kind in ("date", "number") and hints(column.name, rf"{BIRTH}|b date"):
        return _FIXED
    if column.kind == "number" and hints(column.name, COORDINATE):
        return Prior("position", (0.3, 0.5, 0.15, 0.05), STRONG_PAIRS)
    if column.kind not in ("email", "phone", "address", "postcode") and hints(column.name, _ROW_HEADER):
        return _ROW
    if hints(column.name, r"mobile?|cell|handy|user ?name|handle|login"):
        return _HANDLE
    if (
        column.kind in ("category", "text", "number")
        and hints(column.name, _HOME_HEADER)
        and not hints(column.name, BIRTH)
    ):
        return _HOUSEHOLD
    return _BY_KIND.get(column.kind, _ATTRIBUTE)


def chance_outcomes(strangers: np.ndarray) -> np.ndarray:
    return (strangers + STRANGERS_PRIOR) / (strangers + STRANGERS_PRIOR).sum()


def weighting(prior: Prior, share: float, by_chance: np.ndarray, outcomes: np.ndarray, sure: np.ndarray) -> Weighting:
    """Each row of `outcomes` is the vote of a pair that is one entity with the probability `sure`."""
    on_match = imagined = prior.given(by_chance)
    for _ in range(12):  # a sure pair may yet be two entities, and is likelier to be if it differs here
        matched = sure[:, None] * on_match
        counts = (outcomes * matched / (matched + (1 - sure[:, None]) * by_chance)).sum(axis=0)
        on_match = (counts + prior.pairs * imagined) / (counts.sum() + prior.pairs)
    if _belongs_to_row(prior, by_chance, outcomes.sum(axis=0)):
        return Weighting("row")
    odds = np.log(on_match / by_chance)
    agreeing = np.log(on_match[:DIFFERENT].sum() / by_chance[:DIFFERENT].sum())
    equal = max(odds[EQUAL] / -np.log(by_chance[EQUAL]), agreeing / (0.1 - np.log(by_chance[:DIFFERENT].sum())), 0)
    steps = np.minimum.accumulate(odds - [1, 0, 0, 0])[CLOSE:]  # no value is worth more than a closer one
    is_common = prior.behaviour in ("key", "handle") and by_chance[EQUAL] > COMMON
    if prior.behaviour == "key" and not is_common:  # codes that are only alike were issued together, to two entities
        steps[LOOSE - CLOSE] = steps[-1]
    behaviour = "attribute" if prior.behaviour == "row" or is_common else prior.behaviour
    return Weighting(behaviour, *np.round([share, equal, *steps[:-1], min(steps[-1], 0)], 3).tolist())


def _belongs_to_row(prior: Prior, by_chance: np.ndarray, counts: np.ndarray) -> bool:
    """Whether sure pairs agree about as strangers do, rather than at least a quarter of the way from that to always."""
    steps, usual = np.linspace(0.25, 0.98, 6)[:, None, None], prior.given(by_chance)
    evidence = (np.log((1 - steps) * by_chance + steps * [usual, *np.eye(len(usual))[:LOOSE]]) @ counts).ravel()
    odds = np.log(0.97 * by_chance + 0.03 * usual) @ counts - np.logaddexp.reduce(evidence) + np.log(len(evidence))
    return bool(odds > (-prior.pairs if prior.behaviour == "row" else prior.pairs) / 3)
