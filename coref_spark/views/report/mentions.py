"""Mentions as the page shows them: the name within a stretch of its text, and the other cells."""

from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.sides import SIDE
from coref_spark.kernels.buffers import whole
from coref_spark.views.export.cells import shown_rows
from coref_spark.views.report.page import clip
from coref_spark.views.report.passages import passages
from coref_spark.views.report.survey import RunSurvey

SEARCHED = 50_000
"""The characters of a text in which a name is looked for."""
MOST_COLUMNS = 24
_PROSE = ("context", "document")
_NO_CELLS = ("mention_id", "name", "entity_id", "vector", "ignored", *_PROSE)


class Mention(NamedTuple):
    """The page gets it as a list, which `mention` in static/mentions.js takes apart."""

    mention_id: str
    name: str | None
    passage: list[str]
    """The text before, at and after the name."""
    confidence: float
    cells: list[str | None]
    true_entity: str | None
    side: str | None
    """Which of two linked tables it is from."""


@dataclass(frozen=True)
class ShownMentions:
    """The mentions, in the order of the sample's rows."""

    columns: list[tuple[str | None, str]]
    """The header and the kind of each of a mention's `cells`."""
    rows: list[Mention]
    are_records: bool
    """Whether they have cells and no running text, and so read best as a table."""


def describe_mentions(survey: RunSurvey, truth: pa.Array | pa.ChunkedArray | None = None) -> ShownMentions:
    table, settings = survey.sample.rows, survey.sample.job.settings.input
    given, headers = shown_rows(survey.stored, table)
    present = [column for column in survey.stored.model.columns if column.name in table.schema.names]

    def cells(column: Column) -> pa.Array:
        return trimmed(whole(given[column.name]), settings)

    others = [column for column in present if column.kind not in _NO_CELLS and not column.parts][:MOST_COLUMNS]
    prose = [cells(column) for kind in _PROSE for column in present if column.kind == kind]
    texts = pc.utf8_slice_codeunits(pc.coalesce(*prose), 0, SEARCHED) if prose else pa.nulls(len(table))
    around = passages(texts.to_pylist(), table["name"].to_pylist(), table["mention_id"].to_pylist())
    columns = [table["mention_id"], table["name"], survey.assigned["confidence"], truth or pa.nulls(len(table))]
    columns.append(table[SIDE] if SIDE in table.schema.names else pa.nulls(len(table)))
    lists = [column.to_pylist() for column in (*columns, *map(cells, others))]
    rows = [
        Mention(id_, clip(name), passage, round(sure, 2), [*map(clip, rest)], clip(true), side)
        for passage, id_, name, sure, true, side, *rest in zip(around, *lists, strict=True)
    ]
    headed = [(clip(headers.get(column.name, column.name)), column.kind) for column in others]
    return ShownMentions(headed, rows, bool(others and not prose))
