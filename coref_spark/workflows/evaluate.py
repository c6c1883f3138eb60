"""Scoring a run against a file of labels. Two ids for each mention are held in this process."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Mentions
from coref_spark.columns.mentions import read_mentions, understand
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import whole
from coref_spark.metrics import Labelling, evaluate_labels
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import settings_from
from coref_spark.store import RunFolder
from coref_spark.tables.headers import missing_column
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import adopt, open_table
from coref_spark.uris import shown
from coref_spark.wording import counted, html_summary

log = logging.getLogger(__name__)
IDS = ("mention_id", "entity_id")
MEASURES = {"b3": "B³", "pairwise": "Pairwise", "muc": "MUC", "ceaf_m": "CEAF, mentions", "ceaf_e": "CEAF, entities"}

_PARTS = ("precision", "recall", "f1")


class Scores(dict[str, float]):
    """What `evaluate --json` prints, such as `b3_f1`. As text, it is the command's table."""

    def __repr__(self) -> str:
        rows = [["", "Precision", "Recall", "F1"], *self._rows()]
        lines = [f"{title:14}" + "".join(f"{cell:>11}" for cell in cells) for title, *cells in rows]
        return "\n".join([self._headline(), "", *lines])

    def _repr_html_(self) -> str:
        return html_summary([self._headline()], ["", "Precision", "Recall", "F1"], self._rows())

    def _headline(self) -> str:
        mentions, labelled = counted(int(self["mentions"]), "mention"), self["labelled_mentions"]
        if labelled == 1:
            return f"Only 1 of {mentions} is labelled."
        return (
            f"{labelled:,} of {mentions} are labelled. They are "
            f"{counted(int(self['true_entities']), 'entity', 'entities')}, "
            f"and the run puts them in {self['predicted_entities']:,}."
        )

    def _rows(self) -> list[list[str]]:
        rows = [[title, *(f"{self[f'{key}_{part}']:.4f}" for part in _PARTS)] for key, title in MEASURES.items()]
        return [*rows, ["CoNLL mean", "", "", f"{self['conll_f1']:.4f}"]]


def score_run(engine: Engine, run: RunFolder, gold: pa.Table, labels: Labelling, origin: str) -> Scores:
    predicted = engine.read_parquet(run.table("assignments")).select(*IDS).collect()
    scores = Scores(evaluate_labels(predicted, gold_within(engine, run, gold, origin), labels, origin))
    if labels == "partial" and (unlabelled := scores["mentions"] - scores["labelled_mentions"]):
        log.info(
            "%s left out. If every labelled entity is whole, use --labels complete.",
            counted(int(unlabelled), "unlabelled mention is", "unlabelled mentions are"),
        )
    return scores


def gold_within(engine: Engine, run: RunFolder, gold: pa.Table, origin: str) -> pa.Table:
    """Drop the labels of mentions that the run lacks. If it lacks them all, keep them for scoring to refuse."""
    ids = engine.read_parquet(run.table("assignments")).select("mention_id").collect()["mention_id"]
    labelled = gold.filter(gold["entity_id"].is_valid())
    present = pc.is_in(labelled["mention_id"], ids)
    if len(absent := labelled["mention_id"].filter(pc.invert(present))) in (0, len(labelled)):
        return gold
    log.warning(
        '%s: %s of the %s labelled mentions %s not in the run, such as mention_id "%s". Only the rest are scored.',
        origin,
        f"{len(absent):,}",
        f"{len(labelled):,}",
        "is" if len(absent) == 1 else "are",
        str(absent[0])[:200],
    )
    return labelled.filter(present)


def gold_settings(run: RunFolder) -> Settings:
    return headed_as(run.manifest.get("settings", {}), shown(run.uri))


def headed_as(settings: Mapping[str, Any], origin: str) -> Settings:
    """Keep only the column mappings and placeholders, since labels may be saved otherwise than the input was."""
    stored = settings.get("input", {})
    kept = {name: stored[name] for name in ("columns", "placeholders") if name in stored}
    return settings_from({"input": kept}, origin=origin)


def read_gold(engine: Engine, source: str, settings: InputSettings) -> pa.Table:
    """`mention_id` and `entity_id`, which is read as `train` reads it, and is null where there is no label.

    A table of mentions that has no ids gets those that `resolve` gave it.
    """
    settings = replace(settings, rejects=None)
    table = open_table(engine, source, settings, ["entity_id"], ["mention_id", "name"])
    return _labels(table, settings, lambda: read_mentions(engine, source, settings, labels=True))


def understand_gold(rows: Dataset, settings: InputSettings, origin: str) -> pa.Table:
    """As `read_gold`, for rows of any Arrow types."""
    table = adopt(rows, settings, ["entity_id"], ["mention_id", "name"], origin)
    return _labels(table, settings, lambda: understand(rows, settings, origin=origin, labels=True))


def _labels(table: Traced, settings: InputSettings, mentions: Callable[[], Mentions]) -> pa.Table:
    rows = table.rows
    if "mention_id" not in table.names:
        read = mentions()
        named = "name" in table.names or any(column.parts for column in read.columns)
        if not named and len(table.names) <= len(IDS):  # ids under another header, not the rows that were resolved
            raise missing_column("mention_id", table.names, settings, table.provenance.origin)
        rows = read.rows
    gold = rows.select(*IDS).collect()
    return pa.table({"mention_id": gold["mention_id"], "entity_id": trimmed(whole(gold["entity_id"]), settings)})
