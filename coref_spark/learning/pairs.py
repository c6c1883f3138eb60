"""Learning from constraints, where nothing is known of any other two mentions.

The search runs as ever, on the blocks of names that the pairs touch. Each pair has a token of its own in the label
bags, with the same sign on both mentions if they are the same. So the dot product of two groups' labels is the `same`
pairs across them less the `different` ones: the objective ranks a merge by that, and passes over one with no pair.
"""

import logging
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column, Mentions
from coref_spark.constraints.amending import amend
from coref_spark.constraints.leaves import paired_bags
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine, with_columns
from coref_spark.kernels.buffers import Packed, binaries, packed
from coref_spark.kernels.hex_ids import as_ids
from coref_spark.kernels.parts import BAG
from coref_spark.learning.labels import MOST_FOLDS, informative, read_labels
from coref_spark.learning.training_set import TrainingSet, labelled_leaves, labelled_reader
from coref_spark.rounds.rows import ROUTED
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.tables.keyed import keys_of, mention_keys, picked
from coref_spark.tables.portable import TEXT

log = logging.getLogger(__name__)
PAIRS_PER_ENTITY = 10
"""How many pairs it takes to move the weights as far from the default ones as a labelled entity does."""
_NAMED = pa.schema([(name, TEXT) for name in ("mention_id", "name", "entity_id")])


def hard_pairs(engine: Engine, mentions: Mentions, given: Constraints) -> Constraints:
    checked = amend(engine, Constraints(), given, keys_of(mentions.rows.select("mention_id")))
    if soft := int(checked.is_soft.sum()):
        log.warning("Soft constraints are no labels, and are left out of training: %d.", soft)
    return checked.where(~checked.is_soft)


def has_labels(mentions: Mentions, settings: Settings) -> bool:
    def tally(table: pa.Table, total: np.ndarray) -> None:
        total += len(evidence(table["entity_id"], Column("entity_id", "category"), settings.input).drop_null())

    return "entity_id" in mentions.rows.schema.names and bool(mentions.rows.select("entity_id").sum(tally, 1)[0])


def prepare_pairs(
    engine: Engine, mentions: Mentions, pairs: Constraints, settings: Settings, seed: int, start: Model | None = None
) -> TrainingSet:
    settings = replace(settings, train=replace(settings.train, objective="pairwise", states="chain"))
    bags = engine.distribute(_label_bags(pairs, settings.train.folds))
    named = picked(mentions.rows.select("mention_id", "name"), bags.select("key"), "inner")
    named = named.map(_with_singleton_labels, _NAMED)
    labels = read_labels(named, labelled_reader(mentions, settings), settings.train.folds)
    job, leaves, _ = labelled_leaves(engine, mentions, settings, seed, bags, start)
    leaves = leaves.map(partial(informative, job, engine.share(labels.blocks)), ROUTED)
    leaves = leaves.map(partial(_without_label_counts, job), ROUTED).cache()
    labels = replace(labels, entities=-(-len(pairs) // PAIRS_PER_ENTITY))
    return TrainingSet(replace(job, mentions=leaves.count()), leaves, labels)


def pair_folds(pairs: Constraints, folds: int) -> np.ndarray:
    return np.arange(len(pairs)) % folds


def _label_bags(pairs: Constraints, folds: int) -> pa.Table:
    """Give each pair a token of its own, which also encodes its fold."""
    tokens = np.repeat(2 * (MOST_FOLDS * np.arange(len(pairs)) + pair_folds(pairs, folds)), 2)
    signs = np.column_stack([np.ones(len(pairs)), np.where(pairs.says("same"), 1.0, -1.0)])
    return paired_bags("label", pairs.keys, tokens, signs)


def _with_singleton_labels(table: pa.Table) -> pa.Table:
    """These labels serve only to find the blocks of names that the pairs touch."""
    return table.append_column("entity_id", as_ids(mention_keys(table), "e"))


def _without_label_counts(job: Job, leaves: pa.Table) -> pa.Table:
    """No mention counts as labelled, or every pair that it is in would be wrong unless it were known to be right."""
    starts, bags = packed(leaves["bags"], BAG)
    bags = bags.copy()
    bags["count"][job.layout.find("label") :: len(job.layout)] = 0
    return with_columns(leaves, ROUTED, bags=binaries(Packed(starts, bags)))
