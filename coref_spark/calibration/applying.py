"""A job with its weights: those of a trained model, or the default's as they suit the input."""

from dataclasses import replace

import numpy as np

from coref_spark.calibration.default import adapted, load_default
from coref_spark.calibration.measures import Calibration, calibrate
from coref_spark.calibration.sampling import PairSample, draw_pairs
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.statistics import Statistics
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import measure_parts, merge_gains
from coref_spark.scoring.model import Model
from coref_spark.scoring.weights import as_vector, features_of, inputs_of, named, warn_of_mismatch

DOUBTFUL, PRIOR_DOUBT = 2.0, 0.01
"""A pair counts e times less for each DOUBTFUL that its gain is from 0. Pairs that are all sure cause no shift."""


def calibrated(engine: Engine, job: Job, statistics: Statistics, leaves: Dataset) -> Calibration:
    sample = draw_pairs(engine, job, leaves)
    return _by_consensus(job, calibrate(job, statistics, sample), sample)


def _by_consensus(job: Job, calibration: Calibration, sample: PairSample) -> Calibration:
    """On a new kind of data, one fit can be far off where the others are not, and mostly by a constant.

    To run them all would multiply the cost of every gain. So the one nearest to their mean on the doubtful pairs of the
    sample stands for them, moved by its distance from that mean.
    """
    choices = [replace(calibration, member=n) for n in range(len(load_default(job.settings.model.defaults).members))]
    left, right = np.concatenate([sample.near, sample.namesakes]).T
    if len(choices) < 2 or not len(left):
        return calibration
    measured = measure_parts(sample.parts, left, right, job.layout.channels)
    gains = np.array([merge_gains(with_default(job, one).scorer(), *measured) for one in choices])
    mean = gains.mean(axis=0)
    doubt = np.exp(-np.abs(mean) / DOUBTFUL)
    shifts = (mean - gains) @ doubt / (doubt.sum() + PRIOR_DOUBT)
    best = int(np.argmin((gains + shifts[:, None] - mean) ** 2 @ doubt))
    return replace(choices[best], shift=round(float(shifts[best]), 3))


def with_default(job: Job, calibration: Calibration) -> Job:
    default, features = load_default(job.settings.model.defaults), features_of(job.layout, job.settings.model)
    weights, network = adapted(default, features, calibration)
    return replace(job, weights=weights, network=network)


def with_model(job: Job, model: Model) -> Job:
    if missing := set(job.settings.model.potentials) - set(model.settings.model.potentials):
        raise InputError(
            f'The model has no weights for the "{min(missing)}" potential. Train it with the same --config.'
        )
    features = features_of(job.layout, job.settings.model)
    warn_of_mismatch(features, model.weights)
    network = model.network.over(inputs) if model.network and (inputs := inputs_of(features)) else None
    return replace(job, weights=named(features, as_vector(features, model.weights), model.weights), network=network)
