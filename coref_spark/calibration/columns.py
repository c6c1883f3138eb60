"""What each column is worth in one input, from how it compares in a sample of pairs.

Only sure pairs vote on a column. They are found by counting the chances to agree in the other columns, and not by the
network, whose mistakes would then confirm themselves.
"""

from functools import partial

import numpy as np

from coref_spark.calibration.behaviours import (
    CLOSE,
    DIFFERENT,
    EQUAL,
    LOOSE,
    PARTS_OF_A_NAME,
    Prior,
    Weighting,
    chance_outcomes,
    priors_of,
    weighting,
)
from coref_spark.calibration.prior import USUAL_SHARE
from coref_spark.columns.column import Column
from coref_spark.evidence import channels as ch
from coref_spark.evidence.fields import Layout
from coref_spark.evidence.levels import SURPRISAL_UNIT
from coref_spark.evidence.weighting import PRIOR_ROWS
from coref_spark.kernels.forest import COUNT
from coref_spark.kernels.logistic import expit
from coref_spark.kernels.parts import AMBIGUITY_FLOOR
from coref_spark.scoring.comparing import Comparisons, level_dots
from coref_spark.tables.headers import STANDARD

DISCOUNT = 0.85
"""No two columns are quite independent."""
_NAME_ON_MATCH = (0.65, 0.15, 0.1, 0.1)
SURE, MARGIN = 2.0, 1.0
"""A pair votes on a column if the others give it these log odds, of which the margin is not trusted."""
REPEATING = 0.3
"""Columns whose agreement has a squared correlation above this do not vouch for each other."""
SAME_HOUSEHOLD, PRIOR_VARIANCE = 0.7, 2.0
"""The correlation that is assumed between two columns of a household, and how much variance must be seen to undo it."""
_COSINES = {
    "text": (0.7, 0.45, 0.2),
    "grams": (0.8, 0.6, 0.3),
    "list": (0.7, 0.35, 0.1),
    "vector": (0.8, 0.6, 0.4),
    "number": (np.inf, 0.999, 0.95),
}
"""Above these, bags of each kind count as equal, close and loosely similar."""


def _channels(layout: Layout) -> dict[Column, list[int]]:
    """The name and every column that is not standard, each with the channels that are drawn from it alone."""
    found: dict[Column, list[int]] = {layout.fields[0].columns[0]: []}
    for channel, field in enumerate(layout.evidence, ch.FIELD_CHANNEL + 1):
        if field.column and not field.kind.startswith("row_") and not field.others:
            found.setdefault(field.column, []).append(channel)
    return {column: channels for column, channels in found.items() if column.name not in STANDARD[2:]}


def weigh_columns(
    layout: Layout, rows: int, anchors: np.ndarray, votes: np.ndarray, likely: Comparisons, strangers: Comparisons
) -> dict[str, Weighting]:
    """Each anchor has one vote on a column, which its sure pairs share in proportion to their `votes`."""
    channels = _channels(layout)
    columns, priors = list(channels), priors_of(list(channels))
    outcomes, far = (np.stack([_outcomes(layout, own, at) for at in channels.values()]) for own in (likely, strangers))
    by_chance = [chance_outcomes(own.sum(axis=0)) for own in far]
    evidence = np.stack(list(map(partial(_evidence, layout, likely), channels.values(), priors, by_chance, outcomes)))
    is_part = np.array([column.kind in PARTS_OF_A_NAME for column in columns])
    evidence[0] = _name_evidence(rows, likely, outcomes[0]) * (is_part.sum() < len(PARTS_OF_A_NAME))
    odds = np.log(USUAL_SHARE / (rows + PRIOR_ROWS))
    homes = np.array([prior.behaviour in ("household", "position") for prior in priors])
    repeats = _repeats(outcomes, expit(odds + _discounted(evidence)), homes)
    repeats[0, [(column.name,) == columns[0].parts for column in columns]] = 1.0
    shares = (1 - repeats[0] * ~is_part) / repeats[:, 1:].sum(axis=1).clip(min=1)
    evidence[1:] *= shares[1:, None]
    found = {}
    for at in range(1, len(columns)):
        sure = odds + _discounted(evidence[repeats[:, at] < REPEATING])
        voters = np.flatnonzero((sure > SURE) & outcomes[at].any(axis=1))
        own = votes[voters] / np.bincount(anchors[voters], votes[voters])[anchors[voters]]
        voted = outcomes[at, voters] * own[:, None]
        found[columns[at].name] = weighting(priors[at], shares[at], by_chance[at], voted, expit(sure[voters] - MARGIN))
    return found | {name: Weighting("row") for name in layout.settings.distinct if name in found}  # they must differ


def _evidence(
    layout: Layout, pairs: Comparisons, channels: list[int], prior: Prior, by_chance: np.ndarray, outcomes: np.ndarray
) -> np.ndarray:
    """The log odds that one column adds to each pair, by its prior and the rarity of an equal value."""
    odds = outcomes @ np.log(prior.given(by_chance) / by_chance)
    for channel in channels:
        if channel < layout.channels.values.stop:
            rarity = SURPRISAL_UNIT * level_dots(layout.channels, channel, pairs.dots)[:, ch.SURPRISAL]
            odds = np.where(pairs.dots[:, channel] > 0, rarity + np.log(prior.on_match[EQUAL]), odds)
    return odds * (prior.behaviour != "row")


def _name_evidence(rows: int, pairs: Comparisons, outcomes: np.ndarray) -> np.ndarray:
    """A name is as rare as its words make it, however often it recurs."""
    ambiguity = pairs.dots[:, ch.AMBIGUITY] / pairs.dots[:, ch.COMPATIBLE].clip(min=1e-6)
    rarity = (np.log(rows + PRIOR_ROWS) - AMBIGUITY_FLOOR * (1 - ambiguity)).clip(min=0) * (
        pairs.dots[:, ch.COMPATIBLE] > 0
    )
    return outcomes @ np.log(_NAME_ON_MATCH) + rarity * (outcomes @ [1.0, 0.8, 0.7, 0.0])


def _discounted(evidence: np.ndarray) -> np.ndarray:
    """The sum over the columns, in which each agreement counts for less than the next stronger."""
    ranked = -np.sort(-evidence, axis=0)
    return np.where(ranked > 0, ranked * DISCOUNT ** np.arange(len(ranked))[:, None], ranked).sum(axis=0)


def _outcomes(layout: Layout, pairs: Comparisons, channels: list[int]) -> np.ndarray:
    """For each pair, a 1 under the closest outcome in these channels, or none if a side has no value."""
    closest, present = np.full(len(pairs.dots), DIFFERENT), np.zeros(len(pairs.dots), bool)
    for channel in channels:
        kind, dots = layout.fields[channel - ch.FIELD_CHANNEL].kind, pairs.dots[:, channel]
        reached = [dots > least for least in _COSINES.get(kind.removeprefix("name_"), [np.inf] * DIFFERENT)]
        if kind == "value":
            levels = level_dots(layout.channels, channel, pairs.dots) > 0
            reached = [dots > 0, levels[:, ch.TYPO] | levels[:, ch.VARIANT], levels[:, ch.SIMILAR]]
        closest = np.minimum(closest, np.select(reached, [EQUAL, CLOSE, LOOSE], DIFFERENT))
        present |= pairs.sums[:, :, COUNT, channel].all(axis=1)
    return np.eye(DIFFERENT + 1)[closest] * present[:, None]


def _repeats(outcomes: np.ndarray, matches: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """For each two columns, the squared correlation of their agreement among matches and among the rest."""
    agree, present = outcomes @ [1.0, 0.7, 0.4, 0.0], outcomes.sum(axis=2)
    products, squares = np.zeros((2, len(agree), len(agree)))
    for weights in (matches, 1 - matches):
        usual = agree @ weights / (present @ weights + 1e-9)
        residuals = (agree - usual[:, None]) * present
        products += residuals * weights @ residuals.T
        squares += residuals**2 * weights @ present.T
    assumed = SAME_HOUSEHOLD * np.outer(homes, homes)
    correlations = (products + PRIOR_VARIANCE * assumed) / (np.sqrt(squares * squares.T) + PRIOR_VARIANCE)
    repeats = np.maximum(correlations, assumed * 0.8).clip(0, 1) ** 2
    np.fill_diagonal(repeats, 1.0)
    return repeats
