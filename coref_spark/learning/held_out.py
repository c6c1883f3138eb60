"""Which names are held out, and what they say of a fit: how much of it to keep, and with which constant and cut."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import read_parts
from coref_spark.learning.aggregator import Fit
from coref_spark.learning.labels import folds_of
from coref_spark.learning.pairs import pair_folds
from coref_spark.learning.passes import parameters_of, with_parameters
from coref_spark.learning.training_set import TrainingSet
from coref_spark.learning.tuning import HeldOut, Tuner, entities_of
from coref_spark.rounds.loop import Rounds
from coref_spark.rounds.rows import ROUTED
from coref_spark.rounds.selection import cut_at_threshold
from coref_spark.sampler.job import Job
from coref_spark.settings import Settings
from coref_spark.tables.keyed import as_keys

FEWEST_NAMES = 6
"""With fewer labelled names than this, none can be spared to hold out."""
AMPLE_ENTITIES = 600
"""Where each fold must be resolved among all the mentions, only one is held out if this many entities are labelled."""
CAUTION = 0.1
"""The B³ F1 that tuning must gain at the end of a range. It falls with the square root of the labelled entities."""
DEVIATIONS = 2.5
"""By how many standard deviations pairs alone must show a gain. Pairs of one entity are not independent."""
SHARES = (1.0, 0.5, 0.0)
"""How much of what was learned may be kept. The next is tried only while less has been better. They are compared
before tuning, which would favour the tuned one."""


def folds_to_hold_out(training_set: TrainingSet) -> list[int]:
    labels = training_set.labels
    folds = np.flatnonzero(labels.fold_sizes).tolist()
    if labels.names < FEWEST_NAMES or len(folds) < 2:
        return []
    return folds[:1] if _among_all(training_set) and labels.entities >= AMPLE_ENTITIES else folds


def tune_on_held_out(engine: Engine, training_set: TrainingSet, fit: Fit) -> tuple[float, Settings, float]:
    """The share of the way from the starting weights to the fitted ones that is kept, the settings, and their B³ F1."""
    job, start = training_set.job, parameters_of(training_set.job)
    settings = replace(job.settings, model=replace(job.settings.model, tuned_size=job.mentions))
    folds = {fold: _held_out(training_set, fold) for fold in fit.without_fold}
    folds = folds or {-1: HeldOut(job, training_set.leaves, training_set.labels.rows)}
    caution = (
        CAUTION * (1 if fit.without_fold else 2) * settings.train.shrinkage / np.sqrt(training_set.labels.entities)
    )

    @cache
    def tuner(share: float) -> Tuner:
        fitted = [
            replace(own, job=with_parameters(own.job, start.towards(fit.without_fold.get(fold, fit.whole), share)))
            for fold, own in folds.items()
        ]
        return Tuner(engine, fitted, training_set.is_sample, caution)

    share = SHARES[0]
    for less in SHARES[1:] if fit.without_fold and job.network else ():
        if tuner(less).score(settings) <= tuner(share).score(settings):
            break
        share = less
    return share, *tuner(share).tune(settings)


def is_borne_out(engine: Engine, paired: TrainingSet, pairs: Constraints, fit: Fit) -> bool:
    """Whether clearly more of the pairs come out right under weights that never saw them than under the starting ones.

    This is McNemar's test. A few hundred pairs say nothing of most merges, so a slight gain on them is mostly a loss.
    """
    was_right, mended, broken = _are_kept(engine, paired.job, paired.leaves, pairs), 0, 0
    folds = pair_folds(pairs, paired.job.settings.train.folds)
    for fold, parameters in fit.without_fold.items():
        is_right = _are_kept(engine, with_parameters(paired.job, parameters), paired.leaves, pairs)
        changed = is_right[(is_right != was_right) & (folds == fold)]
        mended, broken = mended + changed.sum(), broken + (~changed).sum()
    return bool(mended - broken > DEVIATIONS * np.sqrt(mended + broken))


def _are_kept(engine: Engine, job: Job, leaves: Dataset, pairs: Constraints) -> np.ndarray:
    """For each pair, whether the job's entities are as it says."""
    rounds = Rounds(engine, job, quiet=True)
    forest = rounds.converge(rounds.first(leaves), job.mentions).select("nodes")
    found = entities_of(forest, cut_at_threshold(job)).join(as_keys(engine, np.unique(pairs.keys)), "key", "inner")
    keys, entities = map(values, found.collect().sort_by("key").columns)
    left, right = entities[np.searchsorted(keys, pairs.keys.T)]
    return np.equal(left == right, pairs.says("same"))


def _among_all(training_set: TrainingSet) -> bool:
    """Where entities go by several names, a fold alone would lack most of those that it could wrongly join."""
    return training_set.job.settings.train.states == "chain" and training_set.labels.has_many_variants


def _held_out(training_set: TrainingSet, fold: int) -> HeldOut:
    job, leaves, labels = training_set.job, training_set.leaves, training_set.labels.rows
    if not _among_all(training_set):
        leaves = leaves.map(partial(_in_fold, job, fold), ROUTED).cache()
    own = labels.map(partial(_labels_in_fold, fold), labels.schema).cache()
    return HeldOut(replace(job, mentions=leaves.count()), leaves, own)


def _in_fold(job: Job, fold: int, leaves: pa.Table) -> pa.Table:
    return leaves.filter(folds_of(job, read_parts(leaves, len(job.layout))[0]) == fold)


def _labels_in_fold(fold: int, labels: pa.Table) -> pa.Table:
    return labels.filter(values(labels["fold"]) == fold)
