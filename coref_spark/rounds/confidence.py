"""The chance that a mention is rightly placed: a logistic model over four signals."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.kernels.buffers import values

WEIGHTS = {"constant": 0.61, "weakness": -5.96, "rival": -0.34, "one_word": -0.8, "no_capitals": -0.6}
"""In log-odds, as `python -m benchmarks.confidence --fit` prints them."""
RIVAL_RANGE = (-6.0, 3.0)
"""Even with no rival in sight, an entity may have one that the search never met."""
DECIMALS = 4


def signals(mentions: pa.Table) -> dict[str, np.ndarray]:
    """From each mention's `name`, and the `weakness` and `rival` that selection gave it.

    The scores say little of the names that never met, and a bare or common word has the most of those.
    """
    names = pc.utf8_trim_whitespace(mentions["name"].fill_null(""))
    return {
        "constant": np.ones(len(mentions)),
        "weakness": values(mentions["weakness"]).astype(float),
        "rival": values(mentions["rival"]).astype(float).clip(*RIVAL_RANGE),
        "one_word": ~values(pc.match_substring(names, " ")),
        "no_capitals": values(pc.utf8_is_lower(names)),
    }


def confidence(mentions: pa.Table) -> np.ndarray:
    log_odds = sum(WEIGHTS[name] * signal for name, signal in signals(mentions).items())
    return np.round(1 / (1 + np.exp(-log_odds)), DECIMALS)
