"""The functions around a run: extract before it, and annotate, export and report after it."""

from datetime import datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import coref_spark as cs

OWN = pa.table(
    {
        "title": ["Marta Quill", "Osric Vane", "Marta Quill", "Marta Quill"],
        "seen": [datetime(2024, 1, day, 9, 30) for day in (1, 2, 3, 3)],
        "price": [Decimal("1.50")] * 4,
        "place": [{"town": town, "floor": 2} for town in ("Leeds", "Hull", "Leeds", "Leeds")],
        "confidence": ["high"] * 4,
    }
)
HEADERS = [*OWN.column_names[:-1], "original_confidence", "entity_id", "entity_name", "confidence"]


@pytest.mark.parametrize("convert", [pa.table, pl.from_arrow, lambda table: table.to_pandas().set_axis([7, 7, 3, 1])])
def test_own_rows_come_back_with_their_headers_and_types(convert):
    own = convert(OWN)
    run = cs.resolve(own, columns={"name": "title"})
    back = cs.load(run.path).annotate(own)
    assert type(back) is type(own) and list(getattr(back, "index", [])) == list(getattr(own, "index", []))
    before, after = (pa.table(frame) for frame in (own, back))
    assert after.column_names[: len(HEADERS)] == HEADERS and after.columns[:5] == before.columns[:5]
    assert after["entity_name"].to_pylist() == OWN["title"].to_pylist()
    assert after["entity_id"].to_pylist() == pa.table(run.assignments)["entity_id"].to_pylist()


def test_part_of_a_table_with_new_rows_and_columns_is_annotated():
    run = cs.resolve(pd.DataFrame({"name": ["Marta Quill", "Osric Vane"]}))
    back = run.annotate(pd.DataFrame({"name": ["Nobody", "Osric Vane"], "note": ["x", "y"]}))
    assert back["entity_name"].isna().tolist() == [True, False]
    with pytest.raises(cs.InputError, match="holds none of these rows"):
        run.annotate(pd.DataFrame({"name": ["Nobody"]}))
    with pytest.raises(cs.InputError, match="Give a pandas"):
        run.annotate("people.csv")


def test_own_rows_on_spark(spark):
    schema = "title string, seen timestamp, price decimal(4,2), place struct<town:string,floor:int>, confidence string"
    own = spark.createDataFrame(OWN.to_pylist(), schema)
    back = cs.resolve(own, columns={"name": "title"}).annotate(own)
    assert back.columns == HEADERS and back.dtypes[:4] == own.dtypes[:4]
    assert sorted((row.title, row.entity_name) for row in back.collect()) == sorted(
        (title, title) for title in OWN["title"].to_pylist()
    )


def test_from_documents_to_a_report(tmp_path):
    documents = pd.DataFrame({"id": ["a", "b"], "body": ["Marta Quill met Osric Vane.", "Then Marta Quill left."]})
    options = {"columns": {"doc_id": "id", "text": "body"}}
    found = cs.extract(documents, pattern=r"(Marta|Osric) \w+", out=tmp_path / "mentions.csv", **options)
    assert sorted(zip(found["doc_id"], found["name"], strict=True)) == [
        ("a", "Marta Quill"),
        ("a", "Osric Vane"),
        ("b", "Marta Quill"),
    ]
    assert len(cs.extract(documents, names=["Marta Quill"], **options)) == 2
    run = cs.resolve(tmp_path / "mentions.csv")
    assert cs.export(run, tmp_path / "rows.csv") == len(cs.export(run)) == len(pd.read_csv(tmp_path / "rows.csv")) == 3
    cs.report(run, tmp_path / "page.html", gold=found.assign(entity_id=found["name"]))
    assert "<title>coref-spark report" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(cs.InputError, match="two ways to find mentions"):
        cs.extract(documents, pattern="x", links=True)
