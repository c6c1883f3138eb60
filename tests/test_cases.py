"""Small inputs of the kinds that break entity resolvers, resolved with no model and no settings.

The rows are invented and model-labelled. Where `entity_id` is empty, the row may go anywhere.
"""

import csv
from pathlib import Path

import pytest

from tests.resolving import partition, resolved

CASES = sorted((Path(__file__).parent / "cases").glob("*.csv"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case_comes_out_right(path, tmp_path):
    with path.open(encoding="utf-8") as file:
        truth = {row["mention_id"]: row["entity_id"] for row in csv.DictReader(file)}
    found = resolved(path, tmp_path)
    assert found.keys() == truth.keys()
    labelled = {mention: entity for mention, entity in truth.items() if entity}
    assert partition({mention: found[mention] for mention in labelled}) == partition(labelled)
