"""The logistic function. To import scipy's would add a tenth to the time of a small run."""

import numpy as np


def expit(odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))
