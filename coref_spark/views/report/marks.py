"""Which cells of the records shown are equal, and which are near each other, as the model compares them."""

from itertools import islice, product

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.evidence.batch import Batch
from coref_spark.scoring.comparing import measure_parts
from coref_spark.views.explain.levels import DIFFERENT, EQUAL, pairs_by_level
from coref_spark.views.explain.sample import Sample
from coref_spark.views.report.survey import Survey

WINDOW, NEAR_ENTITIES, FEW = 8, 2_000, 3
"""A record is compared with WINDOW others of its entity, and FEW of each of two near entities with each other."""
_PAIRS_AT_ONCE = 4_096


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
