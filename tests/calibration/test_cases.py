"""Small inputs of the kinds that break entity resolvers, resolved with no model and no settings.

The rows are invented and model-labelled. Where `entity_id` is empty, the row may go anywhere.
"""

import csv
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

from fitting.generators import among_unrelated
from tests.support.resolving import partition, resolved

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.csv"))
each_case = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def labels_of(rows):
    return {row["mention_id"]: row["entity_id"] for row in rows if row["entity_id"]}


@each_case
def test_case_comes_out_right(path, tmp_path):
    rows = rows_of(path)
    truth, found = labels_of(rows), resolved(path, tmp_path)
    assert found.keys() == {row["mention_id"] for row in rows}
    assert partition({mention: found[mention] for mention in truth}) == partition(truth)


@each_case
def test_case_comes_out_right_among_unrelated_rows(path, tmp_path):
    rows = rows_of(path)
    table = among_unrelated(pa.Table.from_pylist(rows), seed=zlib.crc32(path.stem.encode()))
    truth, found = labels_of(rows), resolved(table.drop_columns("entity_id"), tmp_path)
    assert found.keys() == set(table["mention_id"].to_pylist())
    for mention in {row["mention_id"] for row in rows} - truth.keys():
        del found[mention]
    assert {entity for entity in partition(found) if entity & truth.keys()} == partition(truth)
