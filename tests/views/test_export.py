"""The input's rows with their entities, in every format."""

import csv
import json

import openpyxl
import pyarrow.parquet as pq
import pytest

from coref_spark.cli import main
from coref_spark.views.export.rows import labelled_rows
from tests.support.commands import EXAMPLE, rows_of
from tests.support.inspecting import resolved, run_command, stored

FORMULA = '=HYPERLINK("x","Ada")'


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        headers, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(headers, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def expected(run):
    names = {row["entity_id"]: row["name"] for row in rows_of(run, "entities")}
    assigned = {row["mention_id"]: row for row in rows_of(run, "assignments")}
    rows = [{"original_entity_id": row.pop("entity_id")} | row | assigned[row["mention_id"]] for row in read(EXAMPLE)]
    return {row["mention_id"]: row | {"entity_name": names[row["entity_id"]]} for row in rows}


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_every_row_with_its_entity(example_run, tmp_path, extension):
    run_command("export", example_run, "--out", out := tmp_path / f"rows.{extension}")
    rows = [row | {"confidence": float(row["confidence"])} for row in read(out)]
    assert sorted(rows, key=lambda row: row["mention_id"]) == list(expected(example_run).values())
    assert list(rows[0])[-3:] == ["entity_id", "entity_name", "confidence"]


def test_the_rows_on_either_engine(example_run, engine):
    rows = labelled_rows(stored(example_run, engine)).collect().to_pylist()
    assert {row["mention_id"]: row for row in rows} == expected(example_run)


def test_formulas_stay_text_and_no_column_is_lost(tmp_path):
    row = {"mention_id": "007", "name": FORMULA, "Confidence": "high", "entity_name": "x", "key": "k", "entity": "e"}
    run = resolved(tmp_path, [row])
    for extension in ("csv", "xlsx"):
        run_command("export", run, "--out", tmp_path / f"out.{extension}")
    (written,), sheet = read(tmp_path / "out.csv"), openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert written["name"] == written["entity_name"] == f"'{FORMULA}"
    kept = ("mention_id", "original_Confidence", "original_entity_name", "key", "entity")
    assert [written[name] for name in kept] == ["007", "high", "x", "k", "e"]
    assert [cell.data_type for cell in sheet[2] if cell.value == FORMULA] == ["s", "s"]


@pytest.mark.parametrize(
    ("command", "out", "message"),
    [
        ("export", "../rows.txt", "End the name with .csv"),
        ("export", "assignments/rows.parquet", "inside the run"),
        ("report", "../rows.csv", "End the name with .html"),
        ("report", "page.html", "inside the run"),
    ],
)
def test_bad_destinations(example_run, capsys, command, out, message):
    assert main([command, str(example_run), "--out", str(example_run / out)]) == 2
    assert message in capsys.readouterr().err
    assert not (example_run / out).exists()


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_only_the_same_export_is_repeated_without_overwrite(example_run, tmp_path, capsys, extension):
    (out := tmp_path / f"rows.{extension}").write_bytes(EXAMPLE.read_bytes())
    assert main(["export", str(example_run), "--out", str(out)]) == 2
    assert "Add --overwrite" in capsys.readouterr().err and out.read_bytes() == EXAMPLE.read_bytes()
    run_command("export", example_run, "--out", out, "--overwrite")
    run_command("export", example_run, "--out", out)
    assert main(["export", str(resolved(tmp_path / "other", [{"name": "Ada"}])), "--out", str(out)]) == 2
    assert len(read(out)) == len(read(EXAMPLE)) and {file.name for file in tmp_path.iterdir()} == {out.name, "other"}


def test_a_report_replaces_only_a_report(tmp_path):
    run, out = resolved(tmp_path, [{"name": "Ada"}]), tmp_path / "index.html"
    out.write_text("<title>Mine</title>")
    assert main(["report", str(run), "--out", str(out)]) == 2 and out.read_text() == "<title>Mine</title>"
    run_command("report", run, "--out", out, "--overwrite")
    run_command("report", run, "--out", out)
