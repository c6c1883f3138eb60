"""In words, how near two groups' values of one column are."""

from collections import Counter

import numpy as np

from coref_spark.evidence import channels as ch
from coref_spark.kernels.forest import COUNT
from coref_spark.kernels.parts import Parts
from coref_spark.scoring.comparing import compare_parts
from coref_spark.tables.portable import as_text
from coref_spark.views.explain.sample import ExplainedRows

_LEVELS = {ch.TYPO: "one typing error apart", ch.VARIANT: "another form", ch.SIMILAR: "similar"}
_RARE, _COMMON = 0.4, 0.1
"""Bounds on the specificity: at most seven rows have the value, or more than a hundred."""
_LONGEST = 40


def level_between(sample: ExplainedRows, field: int, sums: Parts) -> str:
    """The level at which most pairs across the first two of the `sums` are, or nothing if a side has no value."""
    channels, channel = sample.job.layout.channels, ch.FIELD_CHANNEL + field
    found = compare_parts(sums, np.array([0]), np.array([1]), sample.job.scorer())
    if not (pairs := found.sums[0, :, COUNT, channel].prod()):
        return ""
    levels = found.dots[0, channels.levels :].reshape(-1, len(ch.LEVELS))[channel - channels.values.start]
    specificity = levels[ch.SPECIFICITY] / max(equal := found.dots[0, channel], 1e-9)
    rarity = ", and rare" if specificity > _RARE else ", but common" if specificity < _COMMON else ""
    counts = {f"equal{rarity}": equal} | {words: levels[level] for level, words in _LEVELS.items()}
    counts["different"] = pairs - sum(counts.values())
    level = max(counts, key=counts.__getitem__)
    return level if counts[level] > 0.9 * pairs else f"mostly {level}"


def values_across(sample: ExplainedRows, column: str, sides: list[np.ndarray]) -> str:
    """The commonest value of each side, as it is written."""
    cells = as_text(sample.rows[column])
    found = [Counter(cells.take(rows).drop_null().to_pylist()) for rows in sides]
    commonest = [min((-uses, text) for text, uses in own.items())[1].strip()[:_LONGEST] for own in found if own]
    return " against ".join(dict.fromkeys(commonest))
