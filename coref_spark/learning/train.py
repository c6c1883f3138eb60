"""Training: passes of the search that gather ranked pairs, gradient rounds over them, and then tuning."""

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.columns import Mentions
from coref_spark.constraints.pairs import Constraints
from coref_spark.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.features.batch import Reader
from coref_spark.features.fields import lay_out
from coref_spark.features.statistics import count_corpus
from coref_spark.kernels.buffers import values
from coref_spark.kernels.parts import read_parts
from coref_spark.learning.aggregator import Aggregator, Fit, firmness, sign_bounds
from coref_spark.learning.labels import Labelling, Labels, folds_of, informative, read_labels
from coref_spark.learning.pairs import hard_pairs, has_labels, prepare_pairs
from coref_spark.learning.tuning import HeldOut, Tuner
from coref_spark.learning.workers import SHARDED, Weighing, pack_shards, rank_pairs
from coref_spark.model import Model, Weights, tuned_constants
from coref_spark.pipeline.adaptation import adapted_weights
from coref_spark.pipeline.job import Job
from coref_spark.pipeline.leaves import make_leaves
from coref_spark.pipeline.rows import ROUTED
from coref_spark.sampler.weights import as_vector, features_of, named
from coref_spark.settings import Settings
from coref_spark.settings.loading import as_mapping
from coref_spark.store.folder import Place

log = logging.getLogger(__name__)
FEWEST_NAMES = 6
"""With fewer labelled names than this, none can be spared to hold out."""
MANY_VARIANTS = 0.1


@dataclass(frozen=True)
class Course:
    """Labelled leaves, and a job with the default weights."""

    job: Job
    leaves: Dataset
    labels: Labels
    is_sample: bool = False
    """Whether whole entities are labelled among other mentions. They are then taken to have been drawn by size."""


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
    if Place.at(out).exists() and not overwrite:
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
    paired = [Course(*prepare_pairs(engine, mentions, known, settings, seed))] if known else []
    if known and not has_labels(mentions, settings):
        return _from_pairs_alone(engine, mentions, settings, known, paired[0])
    course = prepare(engine, mentions, settings, labelling, seed)
    job, labels, features = course.job, course.labels, features_of(course.job.layout, settings.model)
    fit, pairs = fit_weights(engine, course, *paired)
    weights = [named(features, _scaled(vector, settings), job.weights) for vector in (fit.weights, *fit.without_fold)]
    held_out = int(labels.blocks.sum()) >= FEWEST_NAMES and np.count_nonzero(labels.fold_sizes) > 1
    everything = HeldOut(replace(job, weights=weights[0]), course.leaves, labels.rows)
    folds = _folds(course, weights[1:]) if held_out else [everything]
    log.info(
        "Tuning on %s.", f"{len(folds)} folds of held-out names" if held_out else "the training rows, for want of names"
    )
    caution = (1 if held_out else 2) * 0.1 * settings.train.shrinkage / np.sqrt(labels.entities)
    tuner = Tuner(engine, folds, course.is_sample, caution)
    tuned, score = tuner.tune(replace(settings, model=replace(settings.model, tuned_size=job.mentions)))
    training = {
        "labelled_mentions": labels.mentions,
        "labelled_entities": labels.entities,
        "ranked_pairs": pairs.count(),
    }
    training |= {"labels": labelling, "seed": seed, "b3_f1": round(score, 4), "cross_validated": bool(held_out)}  # type: ignore[dict-item]
    columns = tuple(column for column in mentions.columns if column.kind != "entity_id")
    return Model(weights[0], tuned, columns, {**training, "tuned_from": tuned_constants(settings)})


def _from_pairs_alone(
    engine: Engine, mentions: Mentions, settings: Settings, known: Constraints, paired: Course
) -> Model:
    """Nothing is tuned or scored, since that takes whole entities."""
    for relation in ("same", "different"):
        if not known.says(relation).any():
            raise InputError(f'Nothing can be learned: no hard constraint says "{relation}". Give pairs of both kinds.')
    fit, pairs = fit_weights(engine, paired)
    weights = named(features_of(paired.job.layout, settings.model), _scaled(fit.weights, settings), paired.job.weights)
    training = {"labelled_pairs": len(known), "ranked_pairs": pairs.count(), "seed": paired.job.seed}
    return Model(
        weights, settings, tuple(column for column in mentions.columns if column.kind != "entity_id"), training
    )


def prepare(engine: Engine, mentions: Mentions, settings: Settings, labelling: Labelling, seed: int) -> Course:
    if "entity_id" not in mentions.rows.schema.names:
        raise InputError(
            f"{mentions.origin} has no entity_id column to learn from. Add one, name it with "
            "--column entity_id=HEADER, or give pairs in --constraints."
        )
    layout = lay_out(mentions.columns, settings.features, labelled=True)
    reader = Reader(layout, settings.input)
    labels = read_labels(mentions.rows, reader, settings.train.folds)
    _check(labels, mentions.count, labelling)
    log.info("%s mentions are labelled, with %s entities.", f"{labels.mentions:,}", f"{labels.entities:,}")
    statistics = count_corpus(mentions.rows, reader, mentions.count)
    weights = adapted_weights(layout, settings, mentions.rows, statistics)
    job = Job(layout, settings, weights, mentions.count, seed)
    leaves = make_leaves(
        job, mentions.rows, engine.share(statistics), labels.rows.select("key", "label", "label_share")
    )
    blocks = engine.share(labels.blocks) if labelling == "complete" and settings.train.states == "chain" else None
    leaves = leaves.map(partial(informative, job, blocks), ROUTED).cache()
    job = replace(job, mentions=leaves.count())
    return Course(job, leaves, labels, labels.mentions < job.mentions)


def fit_weights(engine: Engine, course: Course, *paired: Course) -> tuple[Fit, Dataset]:
    """The pairs of every pass are kept, so the weights suit all the states that the search has visited."""
    job, train, pairs = course.job, course.job.settings.train, None
    features = features_of(job.layout, job.settings.model)
    prior = as_vector(features, job.weights) * (train.shrinkage > 0)
    firm = firmness(features, course.labels.entities, int(course.labels.blocks.sum()))
    aggregator, fit = Aggregator(train, prior, sign_bounds(features), course.labels.entities, firm), Fit(prior, [])
    for number in range(train.passes):
        weights = named(features, _scaled(fit.weights, job.settings), job.weights) if number else job.weights
        found = rank_pairs(
            engine, replace(job, weights=weights, seed=job.seed + number), course.leaves, weighing(course)
        )
        for other in paired:
            tried = replace(other.job, weights=weights, seed=job.seed + number)
            found = found.union(rank_pairs(engine, tried, other.leaves, weighing(other)))
        pairs = found if pairs is None else pairs.union(found)
        if not (count := pairs.count()):
            raise InputError(
                "Nothing can be learned: no labelled mention has a name like another's, so no two are ever compared. "
                "Label mentions that share a name, of one entity and of several."
            )
        fit = aggregator.fit(pairs.map_groups("shard", pack_shards, SHARDED).cache(), fit.weights)
        log.info("Pass %d: learned from %s ranked pairs of states.", number + 1, f"{count:,}")
    assert pairs is not None
    return fit, pairs


def weighing(course: Course) -> Weighing:
    labels, share = course.labels, course.job.settings.train.examples / course.labels.mentions
    return Weighing(min(1.0, share), labels.mentions / labels.entities if course.is_sample else None)


def _check(labels: Labels, mentions: int, labelling: Labelling) -> None:
    if not labels.mentions:
        raise InputError(
            "The entity_id column is empty, so nothing can be learned. Label some rows, or resolve with no model."
        )
    if labels.entities == labels.mentions:
        raise InputError(
            "Nothing can be learned: no two rows have the same entity_id. Label several mentions of some entities."
        )
    if labels.entities == 1 and (labelling == "partial" or labels.mentions == mentions):
        raise InputError("Nothing can be learned: every labelled row has the same entity_id. Label a second entity.")


def _scaled(weights: np.ndarray, settings: Settings) -> np.ndarray:
    total = np.abs(weights).sum()
    return weights / total if settings.train.normalise and total else weights


def _folds(course: Course, weights: list[Weights]) -> list[HeldOut]:
    """Where entities go by several names, a fold alone would lack most of those that it could wrongly join."""
    job, labels, folds = course.job, course.labels, []
    among_all = job.settings.train.states == "chain" and labels.variants > MANY_VARIANTS * labels.mentions
    for fold in np.flatnonzero(labels.fold_sizes).tolist():
        leaves = course.leaves if among_all else course.leaves.map(partial(_in_fold, job, fold), ROUTED).cache()
        own = labels.rows.map(partial(_labels_in_fold, fold), labels.rows.schema).cache()
        folds.append(HeldOut(replace(job, weights=weights[fold], mentions=leaves.count()), leaves, own))
    return folds


def _in_fold(job: Job, fold: int, leaves: pa.Table) -> pa.Table:
    return leaves.filter(folds_of(job, read_parts(leaves, len(job.layout))[0]) == fold)


def _labels_in_fold(fold: int, labels: pa.Table) -> pa.Table:
    return labels.filter(values(labels["fold"]) == fold)
