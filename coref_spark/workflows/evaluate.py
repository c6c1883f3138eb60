"""Scoring a run against a file of labels. Two ids for each mention are held in this process."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.mentions import read_mentions
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import whole
from coref_spark.metrics import Labelling, evaluate_labels
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import settings_from
from coref_spark.tables.headers import missing_column
from coref_spark.tables.reading import open_table
from coref_spark.wording import clipped, counted, html_summary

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


@dataclass(frozen=True)
class Gold:
    table: pa.Table
    """`mention_id` and `entity_id`, which is null where there is no label."""
    labels: Labelling = "partial"
    origin: str = "the gold table"

    def of(self, ids: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
        """The true entity of each mention, or null."""
        labelled = self.table.drop_null()
        return labelled["entity_id"].take(pc.index_in(ids, labelled["mention_id"]))

    def scores(self, predicted: pa.Table) -> Scores:
        """Labels of mentions that the run lacks are left out. If it lacks them all, they are refused."""
        labelled = self.table.drop_null()
        present = pc.is_in(labelled["mention_id"], predicted["mention_id"])
        if 0 < len(absent := labelled["mention_id"].filter(pc.invert(present))) < len(labelled):
            count = f"{len(absent):,} of the {len(labelled):,} labelled mentions {'is' if len(absent) == 1 else 'are'}"
            message = '%s: %s not in the run, such as mention_id "%s". Only the rest are scored.'
            log.warning(message, self.origin, count, clipped(str(absent[0]), 200))
            labelled = labelled.filter(present)
        scores = Scores(evaluate_labels(predicted, labelled, self.labels, self.origin))
        if self.labels == "partial" and (unlabelled := int(scores["mentions"] - scores["labelled_mentions"])):
            count = counted(unlabelled, "unlabelled mention is", "unlabelled mentions are")
            log.info("%s left out. If every labelled entity is whole, use --labels complete.", count)
        return scores


def headed_as(settings: Mapping[str, Any], origin: str) -> Settings:
    """Keep only the column mappings and placeholders, since labels may be saved otherwise than the input was."""
    stored = settings.get("input", {})
    kept = {name: stored[name] for name in ("columns", "placeholders") if name in stored}
    return settings_from({"input": kept}, origin=origin)


def read_gold(engine: Engine, source: str | Dataset, settings: InputSettings) -> pa.Table:
    """`mention_id` and `entity_id`, which is read as `train` reads it, and is null where there is no label.

    A table of mentions that has no ids gets those that `resolve` gave it.
    """
    settings = replace(settings, rejects=None)
    table = open_table(engine, source, settings, ["entity_id"], ["mention_id", "name"], origin="gold")
    rows = table.rows
    if "mention_id" not in table.names:
        read = read_mentions(engine, source, settings, labels=True)
        named = "name" in table.names or any(column.parts for column in read.columns)
        if not named and len(table.names) <= len(IDS):  # ids under another header, not the rows that were resolved
            raise missing_column("mention_id", table.names, settings, table.provenance.origin)
        rows = read.rows
    gold = rows.select(*IDS).collect()
    return pa.table({"mention_id": gold["mention_id"], "entity_id": trimmed(whole(gold["entity_id"]), settings)})
