"""How near the values of one column are, as the model compares them, and the same in words."""

from collections import Counter
from itertools import product

import numpy as np

from coref_spark.evidence import channels as ch
from coref_spark.kernels.forest import COUNT
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.comparing import level_dots, measure_parts
from coref_spark.tables.portable import as_text
from coref_spark.views.explain.sample import Sample
from coref_spark.wording import clipped

LEVELS = ("equal", "another form", "one typing error apart", "similar", "different")
"""The nearest first."""
EQUAL, _, _ONE_EDIT, _, DIFFERENT = range(len(LEVELS))
_RARE, _COMMON = 0.4, 0.1
"""Bounds on the specificity: at most seven rows have the value, or more than a hundred."""
_LONGEST, _COMPARED = 40, 16


def pairs_by_level(channels: ch.Channels, field: int, dots: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """For each two parts that were measured, how many pairs of their mentions are at each of the LEVELS."""
    channel = ch.FIELD_CHANNEL + field
    inexact = level_dots(channels, channel, dots)[:, [ch.VARIANT, ch.TYPO, ch.SIMILAR]]
    near = np.column_stack([dots[:, channel], inexact])
    return np.column_stack([near, sums[:, :, COUNT, channel].prod(axis=1) - near.sum(axis=1)])


def nearest_values(sample: Sample, field: int, sums: Parts, sides: list[np.ndarray]) -> tuple[str, str]:
    """The nearest level that occurs across the sides, both of which have values, and two cells that show it."""
    channels, (column,) = sample.job.layout.channels, sample.job.layout.fields[field].columns
    rows, uses = _commonest_pairs(sample.parts, field, sides)
    measured = measure_parts(sample.parts, rows[:, 0], rows[:, 1], channels)
    levels = pairs_by_level(channels, field, *measured).argmax(axis=1)
    example = np.lexsort((-uses, levels))[0]
    cells = as_text(sample.rows[column.name].take(rows[example])).to_pylist()
    dots, totals = measure_parts(sums, np.array([0]), np.array([1]), channels)
    level, (pairs,) = levels[example], pairs_by_level(channels, field, dots, totals)
    words = "one digit apart" if level == _ONE_EDIT and column.kind in ("number", "date") else LEVELS[level]
    if (share := pairs[level] / pairs.sum()) < 0.995:
        words += f" in {share:.0%} of pairs" if share >= 0.01 else " in under 1% of pairs"
    if level == EQUAL and pairs[EQUAL]:
        specificity = level_dots(channels, ch.FIELD_CHANNEL + field, dots)[0, ch.SPECIFICITY] / pairs[EQUAL]
        words += ", and rare" if specificity > _RARE else ", but common" if specificity < _COMMON else ""
    if level != DIFFERENT and (share := pairs[DIFFERENT] / pairs.sum()) > 0.5:
        words += f"; different in {min(share, 0.99):.0%}"
    return words, " against ".join(dict.fromkeys(clipped((cell or "").strip(), _LONGEST) for cell in cells))


def _commonest_pairs(parts: Parts, field: int, sides: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, and how many pairs each stands for. The commonest shared value is always among them."""
    starts, chosen = parts.value_starts[field :: parts.bags.shape[1]], []
    filled = [rows[parts.bags["values"][rows, field] > 0] for rows in sides]
    ids = [parts.values["id"][starts[rows]].tolist() for rows in filled]
    left, right = counts = [Counter(own) for own in ids]
    commonest = max(sorted(left.keys() & right.keys()), key=lambda id_: left[id_] * right[id_], default=None)
    for rows, own, uses in zip(filled, ids, counts, strict=True):
        bearers = dict(zip(own, rows.tolist(), strict=True))
        ranked = sorted((id_ != commonest, -count, id_) for id_, count in uses.items())
        chosen.append([(bearers[id_], uses[id_]) for _, _, id_ in ranked[:_COMPARED]])
    pairs = np.array(list(product(*chosen)))
    return pairs[:, :, 0], pairs[:, :, 1].prod(axis=1)
