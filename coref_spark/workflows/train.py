"""Training: passes of the search that gather ranked pairs, gradient rounds over them, and then tuning."""

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence.columns import Column, Mentions
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import read_parts
from coref_spark.learning.aggregator import Aggregator, Fit, prior_strength, sign_bounds
from coref_spark.learning.labels import folds_of
from coref_spark.learning.pairs import hard_pairs, has_labels, prepare_pairs
from coref_spark.learning.ranking import rank_pairs
from coref_spark.learning.training_set import TrainingSet, prepare
from coref_spark.learning.tuning import HeldOut, Tuner
from coref_spark.learning.workers import as_shards
from coref_spark.metrics import Labelling
from coref_spark.rounds.rows import ROUTED
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model, Weights, tuned_constants
from coref_spark.scoring.weights import as_vector, features_of, named
from coref_spark.settings import Settings
from coref_spark.settings.loading import as_mapping
from coref_spark.store.folder import Location

log = logging.getLogger(__name__)
FEWEST_NAMES = 6
"""With fewer labelled names than this, none can be spared to hold out."""
MANY_VARIANTS = 0.1
CAUTION = 0.1
"""The B³ F1 that tuning must gain at the end of a range. It falls with the square root of the labelled entities."""


def train_to_file(
    engine: Engine,
    mentions: Mentions,
    settings: Settings,
    labelling: Labelling,
    seed: int,
    out: str,
    overwrite: bool,
    constraints: Constraints | None = None,
) -> Model:
    """The model at `out`: the one that is there if it came from the same request, or else a new one."""
    request = [mentions.digest, {**as_mapping(settings), "spark": None}, labelling, seed]
    request += [constraints.digest()] if constraints else []
    digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:16]
    if Location.at(out).exists() and not overwrite:
        with suppress(InputError):
            if ((earlier := Model.load(out)).training or {}).get("request") == digest:
                return earlier
        raise InputError(
            f"{out} exists, and is not this model. Add --overwrite to replace it, or choose another --out."
        )
    model = train_model(engine, mentions, settings, labelling, seed, constraints)
    model = replace(model, training={**(model.training or {}), "request": digest})
    model.save(out)
    return model


def train_model(
    engine: Engine,
    mentions: Mentions,
    settings: Settings,
    labelling: Labelling,
    seed: int,
    constraints: Constraints | None = None,
) -> Model:
    known = hard_pairs(engine, mentions, constraints) if constraints else None
    paired = [prepare_pairs(engine, mentions, known, settings, seed)] if known else []
    if known and not has_labels(mentions, settings):
        return _from_pairs_alone(engine, mentions, settings, known, paired[0])
    training_set = prepare(engine, mentions, settings, labelling, seed)
    job, labels = training_set.job, training_set.labels
    fit, pairs = fit_weights(engine, training_set, *paired)
    weights = [_named(job, vector) for vector in (fit.weights, *fit.without_fold)]
    held_out = labels.names >= FEWEST_NAMES and sum(map(bool, labels.fold_sizes)) > 1
    everything = HeldOut(replace(job, weights=weights[0]), training_set.leaves, labels.rows)
    folds = _folds(training_set, weights[1:]) if held_out else [everything]
    where = f"{len(folds)} folds of held-out names" if held_out else "the training rows, for want of names"
    log.info("Tuning on %s.", where)
    caution = CAUTION * (1 if held_out else 2) * settings.train.shrinkage / np.sqrt(labels.entities)
    tuner = Tuner(engine, folds, training_set.is_sample, caution)
    tuned, score = tuner.tune(replace(settings, model=replace(settings.model, tuned_size=job.mentions)))
    training = {
        "labelled_mentions": labels.mentions,
        "labelled_entities": labels.entities,
        "ranked_pairs": pairs.count(),
        "labels": labelling,
        "seed": seed,
        "b3_f1": round(score, 4),
        "cross_validated": held_out,
        "tuned_from": tuned_constants(settings),
    }
    return Model(weights[0], tuned, _evidence(mentions), training)


def _from_pairs_alone(
    engine: Engine, mentions: Mentions, settings: Settings, known: Constraints, paired: TrainingSet
) -> Model:
    """Nothing is tuned or scored, since that takes whole entities."""
    for relation in ("same", "different"):
        if not known.says(relation).any():
            raise InputError(f'Nothing can be learned: no hard constraint says "{relation}". Give pairs of both kinds.')
    fit, pairs = fit_weights(engine, paired)
    training = {"labelled_pairs": len(known), "ranked_pairs": pairs.count(), "seed": paired.job.seed}
    return Model(_named(paired.job, fit.weights), settings, _evidence(mentions), training)


def fit_weights(engine: Engine, training_set: TrainingSet, *paired: TrainingSet) -> tuple[Fit, Dataset]:
    """The pairs of every pass are kept, so the weights suit all the states that the search has visited."""
    job, features = training_set.job, features_of(training_set.job.layout, training_set.job.settings.model)
    train, labels, weights = job.settings.train, training_set.labels, job.weights
    prior = as_vector(features, weights) * (train.shrinkage > 0)
    firm = prior_strength(features, labels.entities, labels.names)
    aggregator, fit, found = Aggregator(train, prior, sign_bounds(features), labels.entities, firm), Fit(prior, []), []
    for number in range(train.passes):
        for one in (training_set, *paired):
            tried = replace(one.job, weights=weights, seed=job.seed + number)
            found.append(rank_pairs(engine, tried, one.leaves, one.sampling))
        if not (count := (pairs := found[0].union(*found[1:])).count()):
            raise InputError(
                "Nothing can be learned: no labelled mention has a name like another's, so no two are ever compared. "
                "Label mentions that share a name, of one entity and of several."
            )
        fit = aggregator.fit(as_shards(pairs), fit.weights, range(train.folds if number == train.passes - 1 else 0))
        weights = _named(job, fit.weights)
        log.info("Pass %d: learned from %s ranked pairs of states.", number + 1, f"{count:,}")
    return fit, pairs


def _named(job: Job, vector: np.ndarray) -> Weights:
    total = np.abs(vector).sum() if job.settings.train.normalise else 0
    return named(features_of(job.layout, job.settings.model), vector / (total or 1), job.weights)


def _evidence(mentions: Mentions) -> tuple[Column, ...]:
    return tuple(column for column in mentions.columns if column.kind != "entity_id")


def _folds(training_set: TrainingSet, weights: list[Weights]) -> list[HeldOut]:
    """Where entities go by several names, a fold alone would lack most of those that it could wrongly join."""
    job, labels, folds = training_set.job, training_set.labels, []
    among_all = job.settings.train.states == "chain" and labels.variants > MANY_VARIANTS * labels.mentions
    for fold in np.flatnonzero(labels.fold_sizes).tolist():
        leaves = (
            training_set.leaves if among_all else training_set.leaves.map(partial(_in_fold, job, fold), ROUTED).cache()
        )
        own = labels.rows.map(partial(_labels_in_fold, fold), labels.rows.schema).cache()
        folds.append(HeldOut(replace(job, weights=weights[fold], mentions=leaves.count()), leaves, own))
    return folds


def _in_fold(job: Job, fold: int, leaves: pa.Table) -> pa.Table:
    return leaves.filter(folds_of(job, read_parts(leaves, len(job.layout))[0]) == fold)


def _labels_in_fold(fold: int, labels: pa.Table) -> pa.Table:
    return labels.filter(values(labels["fold"]) == fold)
