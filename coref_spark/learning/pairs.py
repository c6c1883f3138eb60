"""Learning from constraints. Each component of `same` pairs is a label, but two labels are not known to differ.

So components meet only in *trials*: units in which every two are known to differ, searched for one round.
"""

import logging
from collections import defaultdict
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.columns import Column, Mentions
from coref_spark.constraints.amending import amend
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.dataset import Dataset, Engine
from coref_spark.features.batch import Reader
from coref_spark.features.fields import lay_out
from coref_spark.features.statistics import count_corpus
from coref_spark.kernels.buffers import run_starts
from coref_spark.kernels.hashing import hash_strings
from coref_spark.learning.labels import Labels, read_labels
from coref_spark.pipeline.job import Job
from coref_spark.pipeline.leaves import make_leaves
from coref_spark.pipeline.rows import ROUTED, with_columns
from coref_spark.reading.cells import evidence
from coref_spark.reading.portable import TEXT
from coref_spark.sampler.weights import blend_default, features_of
from coref_spark.settings import Settings
from coref_spark.updating.keyed import keys_of, picked

log = logging.getLogger(__name__)
MOST_COMPONENTS, MOST_MEMBERS = 32, 48
"""In one trial, and of one component."""
_NAMED = pa.schema([("mention_id", TEXT), ("name", TEXT), ("key", pa.int64())])


class Trials(NamedTuple):
    job: Job
    leaves: Dataset
    """A mention's leaf, once for each of its trials."""
    labels: Labels
    namesakes: float


def hard_pairs(engine: Engine, mentions: Mentions, given: Constraints) -> Constraints:
    checked = amend(engine, Constraints(), given, keys_of(mentions.rows.select("mention_id")))
    if soft := int(checked.is_soft.sum()):
        log.warning("Soft constraints are no labels, and are left out of training: %d.", soft)
    return checked.where(~checked.is_soft)


def has_labels(mentions: Mentions, settings: Settings) -> bool:
    def tally(table: pa.Table, total: np.ndarray) -> None:
        total += len(evidence(table["entity_id"], Column("entity_id", "category"), settings.input).drop_null())

    return "entity_id" in mentions.rows.schema.names and bool(mentions.rows.select("entity_id").sum(tally, 1)[0])


def set_trials(engine: Engine, mentions: Mentions, pairs: Constraints, settings: Settings, seed: int) -> Trials:
    layout, tied = lay_out(mentions.columns, settings.features, labelled=True), Components.of_hard(pairs)
    reader, members = Reader(layout, settings.input), _members(pairs, tied)
    named = mentions.rows.select("mention_id", "name").map(_keyed, _NAMED)
    truths = engine.distribute(pa.table({"key": members["key"], "entity_id": members["component"].cast(TEXT)}))
    labels = read_labels(named.join(truths, "key", "inner"), reader, settings.train.folds)
    statistics = count_corpus(mentions.rows, reader, mentions.count)
    weights = blend_default(features_of(layout, settings.model), statistics.namesakes)
    job = Job(layout, replace(settings, rounds=replace(settings.rounds, most=1)), weights, labels.mentions, seed)
    rows, bags = picked(mentions.rows, truths.select("key"), "inner"), labels.rows.select("key", "label", "label_share")
    leaves = make_leaves(job, rows, engine.share(statistics), bags, around=mentions.rows)
    seats = _trials(pairs, tied).join(members, "component").select(["key", "trial"]).rename_columns(["id", "trial"])
    seated = engine.distribute(seats).join(leaves, "id", "inner").map(_seated, ROUTED).cache()
    return Trials(job, seated, labels, statistics.namesakes)


def _members(pairs: Constraints, tied: Components) -> pa.Table:
    keys = np.unique(pairs.keys)
    order = np.argsort(components := tied.label_of(keys), kind="stable")
    starts = run_starts(components[order])
    kept = order[np.arange(len(order)) - np.repeat(starts[:-1], np.diff(starts)) < MOST_MEMBERS]
    return pa.table({"key": keys[kept], "component": components[kept]})


def _trials(pairs: Constraints, tied: Components) -> pa.Table:
    """Cliques that cover the `different` pairs, grown greedily, and each other component alone."""
    edges = np.unique(np.sort(tied.label_of(pairs.keys[pairs.says("different")])), axis=0).tolist()
    others: dict[int, set[int]] = defaultdict(set)
    for one, other in edges:
        others[one].add(other)
        others[other].add(one)
    cliques, covered = (
        [[alone] for alone in np.unique(tied.labels).tolist() if alone not in others],
        set[tuple[int, int]](),
    )
    for one, other in edges:
        if (one, other) not in covered:
            clique, common = [one, other], others[one] & others[other]
            while common and len(clique) < MOST_COMPONENTS:
                clique.append(min(common, key=lambda third: ((one, third) in covered, third)))
                common &= others[clique[-1]]
            cliques.append(clique)
            covered.update(permutations(clique, 2))
    numbers = np.repeat(np.arange(len(cliques)), [len(clique) for clique in cliques])
    return pa.table({"trial": numbers, "component": np.concatenate(cliques)})


def _keyed(table: pa.Table) -> pa.Table:
    return pa.table([*table.columns, hash_strings(table["mention_id"])], schema=_NAMED)


def _seated(table: pa.Table) -> pa.Table:
    return with_columns(table, ROUTED, unit=table["trial"])
