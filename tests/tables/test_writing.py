"""Tables written for people."""

import csv
import json
import sys
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables import writing
from coref_spark.tables.portable import spelled
from coref_spark.tables.reading import read_table
from tests.support.commands import python

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"]
TABLE = pa.table(
    {
        "name": ["007", 'Zoë "Z",\r\nM\x01 _x0041_'],
        "count": [-3, 2**60],
        "score": [0.5, float("nan")],
        "tags": [["a", 'b"'], None],
        "day": [date(2024, 1, 2), None],
    }
)


def write(table, path):
    writing.write_table(LocalEngine().distribute(table, 1), str(path))
    return path


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_spreadsheets_read_back(tmp_path, extension):
    path = write(TABLE, tmp_path / "new" / f"a.{extension}")
    assert [
        [*map(spelled, row.values())]
        for row in read_table(LocalEngine(), str(path), InputSettings()).collect().to_pylist()
    ] == [
        ["007", "-3", "0.5", '["a", "b\\""]', "2024-01-02"],
        [TABLE["name"][1].as_py(), str(2**60), None, None, None],
    ]


def test_parquet_and_json_lines_keep_types(tmp_path):
    assert repr(pq.read_table(write(TABLE, tmp_path / "a.parquet")).to_pylist()) == repr(TABLE.to_pylist())
    first, second = map(json.loads, write(TABLE, tmp_path / "a.jsonl").read_bytes().splitlines())
    assert first == TABLE.to_pylist()[0] | {"day": "2024-01-02"}
    assert (second["count"], second["score"]) == (2**60, None)


def test_formulas_stay_text(tmp_path):
    table = pa.table({"=name": [*FORMULAS, "-1.5"]})
    with write(table, tmp_path / "a.csv").open(newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == [*(f"'{cell}" for cell in ["=name", *FORMULAS]), "-1.5"]
    cells = openpyxl.load_workbook(write(table, tmp_path / "a.xlsx")).active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(cell, "s") for cell in ["=name", *FORMULAS, "-1.5"]]


def test_no_rows_still_give_a_header(tmp_path):
    assert write(TABLE[:0], tmp_path / "a.csv").read_text() == '"name","count","score","tags","day"\n'


@pytest.mark.parametrize(("names", "message"), [(["a", "x" * 40_000], r'row 3: .*"name"'), (["a"] * 3, "holds 2 rows")])
def test_what_a_sheet_cannot_hold_is_refused_and_the_old_file_kept(tmp_path, monkeypatch, names, message):
    monkeypatch.setattr(writing, "SHEET_ROWS", 3)
    before = write(TABLE, path := tmp_path / "a.xlsx").read_bytes()
    with pytest.raises(InputError, match=message):
        write(pa.table({"name": names}), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.doc: .*\.csv, \.xlsx"):
        write(TABLE, tmp_path / "a.doc")


def test_text_that_looks_like_markup_or_a_link_stays_text(tmp_path):
    texts = ["<r>a & b</r>", "{=1+1}", "https://example.org/"]
    cells = openpyxl.load_workbook(write(pa.table({"name": texts}), tmp_path / "a.xlsx")).active["A"][1:]
    assert [(cell.value, cell.hyperlink) for cell in cells] == [(text, None) for text in texts]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_same_rows_again_leave_the_file_and_others_are_refused(tmp_path, extension):
    before = write(TABLE, path := tmp_path / f"a.{extension}").stat()
    writing.write_table(LocalEngine().distribute(TABLE, 1), str(path), overwrite=False)
    with pytest.raises(InputError, match="--overwrite"):
        writing.write_table(LocalEngine().distribute(TABLE[:1]), str(path), overwrite=False)
    assert path.stat().st_mtime_ns == before.st_mtime_ns


FULL_DISK = """
import resource, sys, pyarrow as pa
from coref_spark.cli.console import run_reporting
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.tables.writing import write_table

resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
for rows, extension in [(1, "xlsx"), *((5000, extension) for extension in ("xlsx", "csv", "jsonl", "parquet"))]:
    table = LocalEngine().distribute(pa.table({"n": range(rows)}))
    print(run_reporting(lambda: write_table(table, f"{sys.argv[1]}/a.{extension}"), True))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_is_one_message_and_leaves_nothing(tmp_path):
    ran = python("-B", "-c", FULL_DISK, tmp_path)
    assert ran.stdout.split() == ["1"] * 5 and not list(tmp_path.iterdir())
    assert ["could not be written" in line for line in ran.stderr.splitlines()] == [True] * 5
