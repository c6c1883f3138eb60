"""Mentions as the page shows them: the name in its text, and the cells, marked as the model compares them."""

from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column
from coref_spark.columns.sides import SIDE
from coref_spark.evidence.batch import Batch
from coref_spark.kernels.buffers import whole
from coref_spark.scoring.comparing import measure_parts
from coref_spark.tables.portable import as_text
from coref_spark.views.explain.sample import Sample
from coref_spark.views.explain.words import DIFFERENT, EQUAL, pairs_by_level
from coref_spark.views.export.cells import shown_rows
from coref_spark.views.passages import passages
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import Survey
from coref_spark.workflows.evaluate import Gold

SEARCHED = 50_000
"""The characters of a text in which a name is looked for."""
MOST_COLUMNS = 40
_PROSE = ("context", "document")
_NO_CELLS = ("mention_id", "name", "entity_id", "vector", "ignored", *_PROSE)
WINDOW, NEAR_ENTITIES, FEW = 8, 2_000, 3
"""A record is compared with WINDOW others of its entity, and FEW of each of two near entities with each other."""
_PAIRS_AT_ONCE = 4_096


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


def add_marks(survey: Survey, columns: list[Column]) -> list[list[list[int]] | None]:
    """Number the `values` of each entity's mentions in the name and these columns, and return those that are near."""
    columns = [*survey.sample.job.layout.fields[0].columns, *columns]
    numbers = _value_numbers(survey.sample, columns)
    for details, rows in zip(survey.details, survey.rows, strict=True):
        details["values"] = numbers[rows].tolist()
    return _near_values(survey, columns, numbers)


def _value_numbers(sample: Sample, columns: list[Column]) -> np.ndarray:
    """[row, column]: a number that equal cells share, or 0 for a cell that is no evidence, such as a placeholder."""
    batch, numbers = Batch(sample.job.reader, sample.rows), np.zeros((len(sample.rows), len(columns)), np.int64)
    for at, column in enumerate(columns):
        if field := _value_field(sample, column):
            found = batch.values(sample.job.layout.fields[field])
            cells = pa.array(found["id"], mask=found["length"] == 0)
        elif pa.types.is_nested((cells := batch.cells(column)).type):
            cells = pa.array([repr(sorted(cell)) if cell else None for cell in cells.to_pylist()], pa.string())
        numbers[:, at] = cells.dictionary_encode().indices.fill_null(-1).to_numpy() + 1
    return numbers


def _near_values(survey: Survey, columns: list[Column], numbers: np.ndarray) -> list[list[list[int]] | None]:
    """For each column, pairs of `numbers` that are not equal but near. None if it is not compared as a value."""
    sample, channels = survey.sample, survey.sample.job.layout.channels
    fields = {at: field for at, column in enumerate(columns) if (field := _value_field(sample, column))}
    found, pairs = {at: [np.zeros((0, 2), np.int64)] for at in fields}, _pairs_seen_together(survey)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        rows = pairs[start : start + _PAIRS_AT_ONCE]
        measured = measure_parts(sample.parts, rows[:, 0], rows[:, 1], channels)
        for at, field in fields.items():
            is_near = pairs_by_level(channels, field, *measured)[:, EQUAL + 1 : DIFFERENT].any(axis=1)
            found[at].append(np.sort(numbers[rows[is_near], at]))
    return [np.unique(np.vstack(found[at]), axis=0).tolist() if at in found else None for at in range(len(columns))]


def _value_field(sample: Sample, column: Column) -> int | None:
    fields = enumerate(sample.job.layout.fields)
    return next((number for number, field in fields if (field.kind, field.column) == ("value", column)), None)


def _pairs_seen_together(survey: Survey) -> np.ndarray:
    rows, outlines = np.arange(len(survey.keys)), survey.outline_of_row
    within = [np.column_stack([rows[:-gap], rows[gap:]])[outlines[:-gap] == outlines[gap:]] for gap in range(1, WINDOW)]
    near = islice(survey.near, NEAR_ENTITIES)
    across = [pair for one, other in near for pair in product(survey.rows[one][:FEW], survey.rows[other][:FEW])]
    return np.vstack([*within, np.array(across, np.int64).reshape(-1, 2)])
