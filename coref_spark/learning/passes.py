"""Passes of the search that gather ranked pairs, each followed by gradient rounds over all the pairs so far."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.learning.aggregator import Aggregator, Fit, prior_strength
from coref_spark.learning.parameters import Parameters, sign_bounds
from coref_spark.learning.ranking import rank_pairs
from coref_spark.learning.training_set import TrainingSet
from coref_spark.learning.workers import as_shards
from coref_spark.sampler.job import Job
from coref_spark.scoring.weights import features_of, named

log = logging.getLogger(__name__)


def parameters_of(job: Job) -> Parameters:
    return Parameters.of(features_of(job.layout, job.settings.model), job.weights, job.network)


def with_parameters(job: Job, parameters: Parameters) -> Job:
    features = features_of(job.layout, job.settings.model)
    total = np.abs(parameters.weights).sum() if job.settings.train.normalise and not job.network else 0
    weights = named(features, parameters.weights / (total or 1), job.weights)
    return replace(job, weights=weights, network=parameters.network(features))


def fit_weights(
    engine: Engine, training_set: TrainingSet, left_out: Sequence[int], *paired: TrainingSet
) -> tuple[Fit, Dataset]:
    """The pairs of every pass are kept, so the weights suit all the states that the search has visited."""
    job, labels, train = training_set.job, training_set.labels, training_set.job.settings.train
    features, prior = features_of(job.layout, job.settings.model), parameters_of(job)
    prior = prior if train.shrinkage or job.network else prior.with_weights(0 * prior.weights)
    strength = prior_strength(features, labels.entities, labels.names)
    aggregator = Aggregator(train, prior, sign_bounds(features, prior), labels.entities, strength)
    fit, found = Fit(prior, {}), []
    for number in range(train.passes):
        for one in (training_set, *paired):
            tried = with_parameters(one.job, fit.whole) if number else one.job
            found.append(rank_pairs(engine, replace(tried, seed=job.seed + number), one.leaves, one.sampling))
        if not (count := (pairs := found[0].union(*found[1:])).count()):
            raise InputError(
                "Nothing can be learned: no labelled mention is like another, so no two are ever compared. "
                "Label mentions that are alike, of one entity and of several."
            )
        fit = aggregator.fit(as_shards(pairs), fit.whole, left_out if number == train.passes - 1 else ())
        log.info("Pass %d: learned from %s ranked pairs of states.", number + 1, f"{count:,}")
    return fit, pairs
