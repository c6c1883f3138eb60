"""A job with its weights: those of a trained model, or the default's as they suit the input."""

from dataclasses import replace

from coref_spark.calibration.default import adapted, load_default
from coref_spark.calibration.measures import Calibration, calibrate
from coref_spark.calibration.sampling import draw_pairs
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.statistics import Statistics
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.scoring.weights import as_vector, features_of, inputs_of, named, warn_of_mismatch


def calibrated(engine: Engine, job: Job, statistics: Statistics, leaves: Dataset) -> Calibration:
    return calibrate(job, statistics, draw_pairs(engine, job, leaves))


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
