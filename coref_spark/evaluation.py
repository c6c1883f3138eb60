"""Scoring a run against a file of labels. Two ids for each mention are held in this process."""

import logging
from dataclasses import replace

import pyarrow as pa

from coref_spark.dataset import Engine
from coref_spark.metrics import Labels, evaluate_labels
from coref_spark.reading.headers import missing_column
from coref_spark.reading.mentions import read_mentions
from coref_spark.reading.tables import open_table
from coref_spark.settings.input import InputSettings
from coref_spark.store import open_run
from coref_spark.uris import shown

log = logging.getLogger(__name__)
IDS = ("mention_id", "entity_id")


def evaluate_run(engine: Engine, run: str, gold: str, labels: Labels, settings: InputSettings) -> dict[str, float]:
    predicted = engine.read_parquet(open_run(run).table("assignments")).select(*IDS).collect()
    scores = evaluate_labels(predicted, read_gold(engine, gold, settings), labels, shown(gold))
    if labels == "partial" and (unlabelled := scores["mentions"] - scores["labelled_mentions"]):
        log.info(
            "%s unlabelled mentions are left out. If every labelled entity is whole, use --labels complete.",
            f"{unlabelled:,}",
        )
    return scores


def read_gold(engine: Engine, source: str, settings: InputSettings) -> pa.Table:
    """`mention_id` and `entity_id`. A table of mentions that has no ids gets those that `resolve` gave it."""
    settings = replace(settings, rejects=None)
    table = open_table(engine, source, settings, ["entity_id"], ["mention_id", "name"])
    if "mention_id" in table.names:
        return table.rows.select(*IDS).collect()
    if "name" not in table.names:
        raise missing_column("mention_id", table.names, settings, shown(source))
    return read_mentions(engine, source, settings, labels=True).rows.select(*IDS).collect()
