"""Mentions as the page shows them: the name within a stretch of its text, and the other cells."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.sides import SIDE
from coref_spark.kernels.buffers import whole
from coref_spark.tables.portable import as_text
from coref_spark.views.explain.sample import Sample
from coref_spark.views.export.cells import shown_rows
from coref_spark.views.passages import passages
from coref_spark.views.report.page import clip
from coref_spark.workflows.evaluate import Gold

SEARCHED = 50_000
"""The characters of a text in which a name is looked for."""
MOST_COLUMNS = 40
_PROSE = ("context", "document")
_NO_CELLS = ("mention_id", "name", "entity_id", "vector", "ignored", *_PROSE)


class Mention(NamedTuple):
    """The page gets it as a list, which static/showing/run.js takes apart."""

    mention_id: str
    name: str | None
    passage: list[str]
    """The text before, at and after the name."""
    confidence: float
    cells: list[str | None]
    true_entity: str | None
    side: str | None
    """Which of two linked tables it is from."""
    page: str | None


class ShownMentions(NamedTuple):
    """The mentions, in the order of the sample's rows."""

    headers: dict[Column, str | None]
    """The columns of a mention's `cells`."""
    width: int
    """How many such columns the run has, shown or not."""
    rows: list[Mention]
    are_records: bool
    """Whether they have cells and no running text, and so read best as a table."""


def describe_mentions(sample: Sample, gold: Gold | None, longest: int) -> ShownMentions:
    """A cell, or the text around a name, is cut to the `longest` number of characters."""
    table, settings = sample.rows, sample.job.settings
    given, headers = shown_rows(sample.stored, table)
    present = [column for column in sample.stored.model.columns if column.name in table.schema.names]

    def cells(column: Column) -> pa.Array:
        return trimmed(whole(given[column.name]), settings.input)

    def texts(name: str) -> list[str | None]:
        return list(as_text(table[name]).to_pylist()) if name in table.schema.names else [None] * len(table)

    others = [column for column in present if column.kind not in _NO_CELLS]
    others = [column for column in others if not any(part.name in column.parts for part in others)]
    others = sorted(others, key=lambda column: [*headers, column.name].index(column.name))
    width, others = len(others), others[:MOST_COLUMNS]
    prose = [cells(column) for kind in _PROSE for column in present if column.kind == kind]
    around = pc.utf8_slice_codeunits(pc.coalesce(*prose), 0, SEARCHED) if prose else pa.nulls(len(table))
    starts = texts("start") if "context" in table.schema.names else [None] * len(table)
    hints = [min(int(at), settings.extract.context_chars) if at and at.isdecimal() else None for at in starts]
    found = passages(around.to_pylist(), texts("name"), texts("mention_id"), hints, longest // 2)
    truth = gold.of(table["mention_id"]).to_pylist() if gold else [None] * len(table)
    shown = [[clip(cell, longest) for cell in cells(column).to_pylist()] for column in others]
    lists = [*map(texts, ("mention_id", "name", SIDE, "page")), found, sample.assigned["confidence"].to_pylist(), truth]
    rows = [
        Mention(id_, clip(name, longest), passage, round(confidence, 2), own, clip(true), side, clip(page))
        for id_, name, side, page, passage, confidence, true, *own in zip(*lists, *shown, strict=True)
    ]
    headed = {column: clip(headers.get(column.name, column.name)) for column in others}
    return ShownMentions(headed, width, rows, bool(others and not prose))
