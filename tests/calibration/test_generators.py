"""The generated tables that the default model is fitted on."""

import os
import subprocess
import sys
from collections import Counter

import pyarrow as pa
import pytest

from fitting.generators import FAMILIES, among_unrelated
from tests.support.commands import ROOT

CASES = [family for family in FAMILIES if family.startswith("case:")]
DIGEST = """
import hashlib
from fitting.generators import FAMILIES
print(hashlib.sha256(repr([family(0).to_pydict() for family in FAMILIES.values()]).encode()).hexdigest())
"""


def sizes(table):
    return Counter(table["entity_id"].to_pylist())


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_gives_one_table_of_text_with_unique_ids_and_every_label(family):
    table = FAMILIES[family](0)
    assert table.equals(FAMILIES[family](0)) and not table.equals(FAMILIES[family](2))
    assert set(table.schema.types) <= {pa.string(), pa.list_(pa.string())}
    assert len(set(table["mention_id"].to_pylist())) == len(table) >= 6
    assert table["entity_id"].null_count == 0


def test_tables_are_the_same_in_every_process():
    digests = {
        subprocess.check_output([sys.executable, "-c", DIGEST], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(digests) == 1


def test_seeds_vary_the_columns_the_size_and_the_duplicates():
    tables = [FAMILIES["people"](seed) for seed in range(24)]
    largest = [max(sizes(table).values()) for table in tables]
    assert len({tuple(table.column_names) for table in tables}) == len(tables)
    assert min(map(len, tables)) <= 40 and max(map(len, tables)) > 1500
    assert min(largest) == 1 and max(largest) > 10


def test_a_source_holds_an_entity_once():
    linked = [table for seed in range(8) if "source" in (table := FAMILIES["products"](seed)).column_names]
    assert linked
    for table in linked:
        assert table.group_by(["source", "entity_id"]).aggregate([]).num_rows == len(table)


def test_one_entity_has_several_names():
    table = FAMILIES["one_entity"](0)
    assert len(sizes(table)) == 1 and len(table["name"].unique()) > 1


@pytest.mark.parametrize("family", CASES)
def test_a_case_is_small_and_an_odd_seed_surrounds_it(family):
    assert 6 <= len(FAMILIES[family](4)) <= 15
    assert len(FAMILIES[family](5)) > 150


def test_every_case_file_has_its_family_unless_the_reading_of_its_cells_decides_it():
    by_cells = {"bank-payees", "dummy-values", "gmail-variants"}
    named = {"names-only": "generic-words", "no-duplicates": "recurring-titles"}
    named |= {"shared-mailbox": "shared-contacts", "wide-table": "idle-columns"}
    files = {path.stem for path in (ROOT / "tests" / "cases").glob("*.csv")} - by_cells
    assert {f"case:{named.get(name, name)}" for name in files} <= set(CASES)


def test_unrelated_rows_leave_the_case_as_it_was():
    case = FAMILIES["case:twins"](0)
    table = among_unrelated(case, seed=3)
    own = [row for row in table.to_pylist() if row["entity_id"] in sizes(case)]
    assert len(table) == len(case) + 200 and table.schema == case.schema
    assert sorted(own, key=str) == sorted(case.to_pylist(), key=str)
