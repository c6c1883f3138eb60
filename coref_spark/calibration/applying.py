"""A job with its weights: those of a trained model, or the default's as they suit the input."""

import logging
from dataclasses import replace

import numpy as np

from coref_spark.calibration.columns import weigh_columns
from coref_spark.calibration.default import Calibration, adapted, load_default
from coref_spark.calibration.prior import NO_GAIN, best_three, by_duplicates, by_runners_up
from coref_spark.calibration.sampling import NEIGHBOURS, draw_pairs, is_linked
from coref_spark.calibration.traits import chances_of, traits_of
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.statistics import Statistics
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import Comparisons, compare_parts, merge_gains
from coref_spark.scoring.model import Model
from coref_spark.scoring.weights import as_vector, features_of, inputs_of, named, warn_of_mismatch
from coref_spark.settings.method import ModelSettings
from coref_spark.tables.headers import LISTED_COLUMNS

log = logging.getLogger(__name__)


def calibrated(engine: Engine, job: Job, statistics: Statistics, leaves: Dataset) -> Calibration:
    """The columns are weighed first. The gains that they lead to then give the prior."""
    sample, scorer = draw_pairs(engine, job, leaves), job.scorer()
    drawn = sample.near, sample.namesakes, sample.strangers
    near, namesakes, far = (compare_parts(sample.parts, pairs[:, 0], pairs[:, 1], scorer) for pairs in drawn)
    pairs, firsts = np.unique(np.concatenate([sample.namesakes, sample.near]), axis=0, return_index=True)
    likely = Comparisons(*(np.concatenate(both)[firsts] for both in zip(namesakes, near, strict=True)))
    # Neighbours were found by what they share, so namesakes, which were drawn at random, say more of what differs.
    votes = np.where(firsts < len(sample.namesakes), NEIGHBOURS, 1)
    columns = weigh_columns(job.layout, statistics.mentions, pairs[:, 0], votes, likely, far)
    traits = traits_of(job, statistics, columns, sample, near, namesakes, far)
    found = Calibration(traits, chances_of(job, far), columns)
    if "link" not in job.settings.model.potentials:
        return found
    # The user's price on a merge is left out, or the estimate would undo it.
    unpriced = replace(job, settings=replace(job.settings, model=ModelSettings(defaults=job.settings.model.defaults)))
    gains = merge_gains(with_default(unpriced, found).scorer(), likely.dots.astype(np.float32), likely.sums)
    best = best_three(pairs[:, 0], gains, sample.anchors)
    # An anchor whose name is too common to search by has no candidates, which does not show that it has no duplicate.
    crowds = np.append(sample.parts.names["crowd"], 0)[sample.parts.name_starts[: sample.anchors]]
    matched, prior = by_duplicates(best[0, (best[0] > NO_GAIN) | (crowds == 0) | is_linked(job)], sample.askers)
    cut = 0.0
    if is_linked(job):
        matched, cut = by_runners_up(best + prior, sample.askers, sample.is_one_to_one)
    if job.mentions:
        _describe(found, matched)
    return replace(found, matched=round(matched, 3), prior=round(prior, 3), cut=cut)


def _describe(calibration: Calibration, matched: float) -> None:
    taken: dict[str, list[str]] = {}
    for name, weighting in calibration.columns.items():
        taken.setdefault(str(weighting), []).extend([name] * (weighting.share > 0))
    for words, names in taken.items():
        if names:
            log.info("Values of %s are taken to be %s.", ", ".join(names[:LISTED_COLUMNS]), words)
    log.info("About %.0f%% of the mentions seem to have a match.", 100 * matched)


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
