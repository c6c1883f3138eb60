"""Small inputs of the kinds that break entity resolvers, resolved with no model and no settings.

The rows are invented and model-labelled. Where `entity_id` is empty, the row may go anywhere.
"""

import csv
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

from benchmarks.generators import among_unrelated
from tests.resolving import partition, resolved

CASES = sorted((Path(__file__).parent / "cases").glob("*.csv"))


def each_case(*still_wrong):
    """Those that the default model is known to get wrong are listed in docs/accuracy.md, and must go on failing."""
    wrong = pytest.mark.xfail(strict=True, raises=AssertionError, reason="the default model merges two entities here")
    cases = [pytest.param(path, marks=[wrong] * (path.stem in still_wrong), id=path.stem) for path in CASES]
    return pytest.mark.parametrize("path", cases)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def labels_of(rows):
    return {row["mention_id"]: row["entity_id"] for row in rows if row["entity_id"]}


@each_case("model-codes")
def test_case_comes_out_right(path, tmp_path):
    rows = rows_of(path)
    truth, found = labels_of(rows), resolved(path, tmp_path)
    assert found.keys() == {row["mention_id"] for row in rows}
    assert partition({mention: found[mention] for mention in truth}) == partition(truth)


@each_case("model-codes", "same-name-types", "type-drift")
def test_case_comes_out_right_among_unrelated_rows(path, tmp_path):
    rows = rows_of(path)
    table = among_unrelated(pa.Table.from_pylist(rows), seed=zlib.crc32(path.stem.encode()))
    truth, found = labels_of(rows), resolved(table.drop_columns("entity_id"), tmp_path)
    assert found.keys() == set(table["mention_id"].to_pylist())
    for mention in {row["mention_id"] for row in rows} - truth.keys():
        del found[mention]
    assert {entity for entity in partition(found) if entity & truth.keys()} == partition(truth)
