"""Training: passes of the search that gather ranked pairs, gradient rounds over them, and then tuning."""

import logging
from contextlib import suppress
from dataclasses import replace

from coref_spark import __version__
from coref_spark.calibration.default import load_default
from coref_spark.calibration.screening import without_idle_columns
from coref_spark.columns.column import Column, Mentions
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.evidence.derived import fit_embeddings, revisions, with_revisions
from coref_spark.learning.held_out import folds_to_hold_out, is_borne_out, tune_on_held_out
from coref_spark.learning.pairs import hard_pairs, has_labels, prepare_pairs
from coref_spark.learning.passes import fit_weights, parameters_of, with_parameters
from coref_spark.learning.training_set import TrainingSet, check_labels, labelled_reader, training_set_of
from coref_spark.metrics import Labelling
from coref_spark.scoring.model import Model, tuned_constants
from coref_spark.settings import Settings
from coref_spark.settings.loading import as_mapping
from coref_spark.store.checksums import digest
from coref_spark.store.folder import Location
from coref_spark.uris import shown

log = logging.getLogger(__name__)


def train(
    engine: Engine,
    mentions: Mentions,
    settings: Settings,
    labelling: Labelling,
    seed: int,
    out: str | None,
    overwrite: bool,
    constraints: Constraints | None = None,
) -> Model:
    """A model, which is also written to any `out`. One that is there from the same request is returned as it is."""
    if out is None:
        return train_model(engine, mentions, settings, labelling, seed, constraints)
    request = [mentions.digest, {**as_mapping(settings), "spark": None}, labelling, seed, __version__]
    request += [load_default(settings.model.defaults).digest]
    request += [constraints.digest()] if constraints else []
    if Location.at(out).exists() and not overwrite:
        with suppress(InputError):
            if ((earlier := Model.load(out)).training or {}).get("request") == digest(request):
                return earlier
        raise InputError(
            f"{shown(out)} exists, and is not this model. Add --overwrite to replace it, or choose another --out."
        )
    model = train_model(engine, mentions, settings, labelling, seed, constraints)
    model = replace(model, training={**(model.training or {}), "request": digest(request)})
    model.save(out)
    return model


def train_model(
    engine: Engine,
    mentions: Mentions,
    settings: Settings,
    labelling: Labelling,
    seed: int,
    constraints: Constraints | None = None,
    start: Model | None = None,
) -> Model:
    """Fine-tune `start`, or else the default model as it applies to these mentions."""
    if not engine.can_cache:
        raise InputError(
            "Training passes over the rows many times, and this Spark session refuses to cache them. "
            "Set spark.scratch to a folder that every executor reaches, such as one under /Volumes."
        )
    mentions = mentions if start else without_idle_columns(mentions, settings)
    fitted = fit_embeddings(mentions.rows, labelled_reader(mentions, settings), mentions.count)
    settings = with_revisions(settings, revisions(settings, fitted))
    known = hard_pairs(engine, mentions, constraints) if constraints else None
    paired = [prepare_pairs(engine, mentions, known, settings, seed, start)] if known else []
    if known and not has_labels(mentions, settings):
        return _from_pairs_alone(engine, mentions, settings, known, paired[0])
    training_set = training_set_of(engine, mentions, settings, labelling, seed, start)
    check_labels(training_set.labels, mentions.count, labelling)
    job, labels, left_out = training_set.job, training_set.labels, folds_to_hold_out(training_set)
    fit, pairs = fit_weights(engine, training_set, left_out, *paired)
    log.info("Tuning on %s.", "held-out names" if left_out else "the training rows, for want of names")
    share, tuned, score = tune_on_held_out(engine, training_set, fit)
    if share < 1:
        kept = "half of what was learned is kept" if share else "the weights stay as they were"
        log.warning("Held-out names score better nearer the model that training started from, so %s.", kept)
    training = {
        "labelled_mentions": labels.mentions,
        "labelled_entities": labels.entities,
        "ranked_pairs": pairs.count(),
        "labels": labelling,
        "seed": seed,
        "b3_f1": round(score, 4),
        "cross_validated": bool(left_out),
        "share_learned": share,
        "tuned_from": tuned_constants(settings),
    }
    job = with_parameters(job, parameters_of(job).towards(fit.whole, share))
    return Model(job.weights, tuned, _evidence(mentions), training, job.network)


def _from_pairs_alone(
    engine: Engine, mentions: Mentions, settings: Settings, known: Constraints, paired: TrainingSet
) -> Model:
    """Nothing is tuned or scored, since that takes whole entities."""
    for relation in ("same", "different"):
        if not known.says(relation).any():
            raise InputError(f'Nothing can be learned: no hard constraint says "{relation}". Give pairs of both kinds.')
    left_out = range(settings.train.folds if paired.job.network else 0)
    fit, pairs = fit_weights(engine, paired, left_out)
    share = float(not left_out or is_borne_out(engine, paired, known, fit))
    if not share:
        log.warning("What was learned does no better on held-out pairs, so the weights stay as they were.")
    training = {"labelled_pairs": len(known), "ranked_pairs": pairs.count(), "seed": paired.job.seed}
    job = with_parameters(paired.job, fit.whole) if share else paired.job
    return Model(job.weights, settings, _evidence(mentions), training | {"share_learned": share}, job.network)


def _evidence(mentions: Mentions) -> tuple[Column, ...]:
    return tuple(column for column in mentions.columns if column.kind != "entity_id")
