"""What `update --learn` derives from a review's answers: further constraints, and a fine-tuned model."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Mentions
from coref_spark.constraints.followers import followers
from coref_spark.constraints.pairs import Constraints
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.workflows.train import train_model

log = logging.getLogger(__name__)


def with_followers(stored: StoredRun, before: Constraints, given: Constraints) -> Constraints:
    """The given rows, and those that make each new answer hold for the two groups that it was about."""
    is_answer = ~given.is_soft & ~given.says("withdraw") & ~np.isin(given.contents, before.contents)
    implied = followers(stored, given.where(is_answer))
    implied = implied.where(~np.isin(implied.pairs, np.concatenate([before.pairs, given.pairs])))
    return replace(given, table=pa.concat_tables([given.table, implied.table]))


def taught_model(
    stored: StoredRun, mentions: Mentions, settings: Settings, constraints: Constraints, seed: int
) -> Model | None:
    """The run's model, fine-tuned on all the hard constraints in force. An update never reads `entity_id`."""
    answers = constraints.where(~constraints.is_soft)
    rows = mentions.rows.select(*(name for name in mentions.rows.schema.names if name != "entity_id"))
    if not answers:
        log.warning("The model stays as it is, since the run has no hard constraint to learn from.")
        return None
    try:
        return train_model(
            stored.engine, replace(mentions, rows=rows), settings, "partial", seed, answers, stored.model
        )
    except InputError as error:  # too few answers to learn from can still be applied
        log.warning("The model stays as it is. %s", error)
        return None
