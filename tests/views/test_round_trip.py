"""Whatever table comes in goes out again: its cells, types, headers and order, through updates and refreshes."""

import csv
import json
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import coref_spark as cs
from coref_spark.engines import spill as local_spill
from coref_spark.engines.local import engine as local
from coref_spark.engines.local.engine import LocalEngine
from tests.support.commands import manifest_of, rows_of

NAMES = ["Ilse Varga", "Tomas Reyes", "Varga, Ilse", " Nora  Hallidane", "Zoë Ó Brien", "N/A", "李明"]
HEADERS = [
    "Born",
    "sort code",
    "Version",
    "PAGES",
    "a.b",
    "Größe ",
    "key",
    "position",
    "entity_id",
    "Confidence",
    "x|y",
]


def day(rng):
    return date(1950, 1, 1) + timedelta(rng.randrange(25_000))


TEXTS = [
    lambda rng: f"{rng.randint(1, 3)}.{rng.randint(1, 9)}.{rng.randint(10, 12)}",
    lambda rng: f"{rng.randint(1, 12):02}-{rng.randint(1, 12):02}-{rng.randint(10, 99)}",
    lambda rng: rng.choice(["1,15", "449,393", "30,000", "45,00", "1.234,5", " 7 "]),
    lambda rng: f"{rng.randint(1, 28)} June {rng.randint(10, 99)}",
    lambda rng: rng.choice(["007", "1e5", "true", "null", 'say "hi"', "two\nlines", "a; b", "-"]),
]
SHEET = [
    lambda rng: rng.randint(-5, 10**9),
    lambda rng: rng.randint(1, 999) / 8,
    lambda rng: rng.random() < 0.5,
    lambda rng: datetime.combine(day(rng), time(rng.randrange(24), 30)),
    lambda rng: rng.choice([1, 2.5, "many", True]),
]
JSON = [
    *SHEET[:3],
    SHEET[-1],
    lambda rng: 1234567890123456789 + rng.randrange(9),
    lambda rng: rng.sample(["a", "b", "c"], rng.randrange(3)),
    lambda rng: {"city": rng.choice(["Leeds", None]), "floors": [rng.randrange(3)]},
    lambda rng: [{"id": rng.randrange(3)}, "x"],
]
TYPED = [
    (pa.int8(), lambda rng: rng.randrange(100)),
    (pa.int64(), JSON[4]),
    (pa.uint64(), lambda rng: 2**63 + rng.randrange(9)),
    (pa.float32(), lambda rng: rng.random()),
    (pa.float64(), lambda rng: rng.random()),
    (pa.decimal128(9, 2), lambda rng: Decimal(rng.randrange(10**6)) / 100),
    (pa.bool_(), SHEET[2]),
    (pa.date32(), day),
    (pa.timestamp("us", "Europe/Paris"), lambda rng: SHEET[3](rng).replace(tzinfo=UTC)),
    (pa.timestamp("ns"), SHEET[3]),
    (pa.time64("us"), lambda rng: time(rng.randrange(24))),
    (pa.duration("s"), lambda rng: timedelta(seconds=rng.randrange(99))),
    (pa.binary(), lambda rng: rng.randbytes(3)),
    (pa.null(), lambda rng: None),
    (pa.dictionary(pa.int32(), pa.string()), TEXTS[2]),
    (pa.list_(pa.string()), JSON[5]),
    (pa.list_(pa.float32()), lambda rng: [rng.random() for _ in range(3)]),
    (pa.list_(pa.date32()), lambda rng: [day(rng)]),
    (pa.struct([("city", pa.string()), ("floors", pa.list_(pa.int64()))]), JSON[6]),
    (pa.map_(pa.string(), pa.int64()), lambda rng: [("a", rng.randrange(3))]),
]
COLUMNS = {
    "csv": [(None, cell) for cell in TEXTS],
    "xlsx": [(None, cell) for cell in (*TEXTS, *SHEET)],
    "jsonl": [(None, cell) for cell in (*TEXTS, *JSON)],
    "parquet": [*((pa.string(), cell) for cell in TEXTS), *TYPED],
}


class Tables:
    """Random rows, written and read by other libraries than ours."""

    def __init__(self, folder, extension, seed):
        self.folder, self.extension, self.rng = folder, extension, random.Random(seed)
        kinds = COLUMNS[extension]
        kinds = self.rng.sample(kinds, len(kinds))[: len(HEADERS)]
        self.id, self.name = self.rng.choice([("Mention ID", "Name"), ("Ref", "Customer"), ("mention_id", "name")])
        columns = [*zip(self.rng.sample(HEADERS, len(kinds)), kinds, strict=True)]
        columns += [(self.id, (pa.string(), None)), (self.name, (pa.string(), lambda rng: rng.choice(NAMES)))]
        self.columns = dict(self.rng.sample(columns, len(columns)))

    def row(self, number, headers=None):
        def cell(header):
            return None if self.rng.random() < 0.2 else self.columns[header][1](self.rng)

        return {header: f"r{number}" if header == self.id else cell(header) for header in headers or self.columns}

    def write(self, name, rows):
        path, headers = self.folder / f"{name}.{self.extension}", list(rows[0])
        if self.extension == "parquet":
            pq.write_table(
                pa.Table.from_pylist(rows, pa.schema([(one, self.columns[one][0]) for one in headers])), path
            )
        elif self.extension == "jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        elif self.extension == "csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([headers, *(row.values() for row in rows)])
        else:
            book = openpyxl.Workbook()
            for row in (headers, *(list(row.values()) for row in rows)):
                book.active.append(row)
            book.save(path)
        return path

    def read(self, path):
        """The headers, the types if the format has any, and the rows, in which 1 differs from True and from "1"."""
        types = None
        if self.extension == "parquet":
            table = pq.read_table(path)
            headers, types, rows = (
                table.column_names,
                table.schema.types,
                [[*row.values()] for row in table.to_pylist()],
            )
        elif self.extension == "jsonl":
            records = [*map(json.loads, path.read_text(encoding="utf-8").splitlines())]
            headers, rows = list(records[0]), [[*record.values()] for record in records]
        elif self.extension == "csv":
            with path.open(newline="", encoding="utf-8") as file:
                headers, *rows = ([cell.removeprefix("'") for cell in row] for row in csv.reader(file))
        else:
            headers, *rows = map(list, openpyxl.load_workbook(path).active.values)
        return headers, types, [[(cell, isinstance(cell, bool)) for cell in row] for row in rows]

    def check(self, run, rows):
        cs.export(run, out := self.folder / f"out.{self.extension}", overwrite=True)
        (headers, types, found), expected = self.read(out), self.read(self.write("expected", rows))
        assert headers[-3:] == ["entity_id", "entity_name", "confidence"]
        assert [header.removeprefix("original_") for header in headers[:-3]] == expected[0]
        assert (types and types[:-3], [row[:-3] for row in found]) == expected[1:]
        return out


def check_round_trip(tables, spark=None):
    rng, never = tables.rng, {"update": {"refresh_after": 99}}
    rows = {number: tables.row(number) for number in rng.sample(range(99), 14)}
    columns = {"mention_id": tables.id, "name": tables.name}
    run = cs.resolve(tables.write("first", [*rows.values()]), columns=columns, spark=spark)
    tables.check(run, [*rows.values()])
    headers = [tables.id, *rng.sample(sorted(tables.columns.keys() - {tables.id}), 3)]
    batch = {number: tables.row(number, headers) for number in [101, *rng.sample(sorted(rows), 3), 100]}
    for number, row in batch.items():
        rows[number] = rows.get(number, dict.fromkeys(tables.columns)) | row
    gone = rows.pop(rng.choice(sorted(rows.keys() - batch.keys())))[tables.id]
    run = cs.update(run, tables.write("batch", [*batch.values()]), remove=[gone], config=never)
    tables.check(run, [*rows.values()])
    rows[102] = tables.row(102)
    run = cs.update(run, tables.write("more", [rows[102]]), config={"update": {"refresh_after": 0}})
    assert run.manifest["update"]["refreshed"]
    exported = tables.check(run, [*rows.values()])
    if not spark:
        again = cs.update(run, exported)
        assert again.manifest["update"]["unchanged"] == len(rows)
        tables.check(again, [*rows.values()])
        records = cs.export(again, tables.folder / f"records.{tables.extension}", entities=True, provenance=True)
        assert records == again.manifest["counts"]["entities"]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("extension", COLUMNS)
def test_a_random_table_comes_back(tmp_path, extension, seed):
    check_round_trip(Tables(tmp_path, extension, seed))


@pytest.mark.deployment
def test_a_random_table_comes_back_from_spark(tmp_path, spark):
    check_round_trip(Tables(tmp_path, "parquet", 3), spark)


def test_rows_are_sorted_on_either_engine_and_beyond_memory(engine, monkeypatch):
    monkeypatch.setattr(local_spill, "HELD_BYTES", 2000)
    monkeypatch.setattr(local, "BATCH_BYTES", 500)
    rng = random.Random(0)
    table = pa.table({"a": [rng.randrange(300) << 33 for _ in range(900)], "b": rng.sample(range(900), 900)})
    rows = engine.distribute(table, 50).sort("a", "b").select("b")
    expected = table.sort_by([("a", "ascending"), ("b", "ascending")]).select(["b"])
    assert rows.collect() == pa.concat_tables(rows.stream()) == expected
    assert not len(LocalEngine().distribute(table[:0]).sort("a").collect())


def test_a_dataframe_keeps_its_order_on_spark(spark):
    frame = spark.createDataFrame([(9 - n, name) for n, name in enumerate(NAMES)], "`Mention ID` int, Name string")
    rows = cs.resolve(frame).rows
    assert rows.dtypes[:2] == frame.dtypes and [row[:2] for row in rows.collect()] == [*map(tuple, frame.collect())]


LONG = [1234567890123456789, 1234567890123456790]


def accounts(ids, numbers):
    return pd.DataFrame({"mention_id": ids, "name": NAMES[: len(ids)], "account": numbers})


def test_a_long_number_outlasts_an_empty_cell_in_a_batch_or_another_file(tmp_path):
    full, empty = accounts(["a", "b"], LONG), accounts(["c"], [float("nan")])
    empty.to_parquet(tmp_path / "1.parquet")
    full.to_parquet(tmp_path / "2.parquet")
    for run in (cs.update(cs.resolve(full), empty), cs.update(cs.resolve(empty), full), cs.resolve(tmp_path)):
        assert run.rows["account"].dtype == "Int64" and run.rows["account"].dropna().tolist() == LONG
    full.to_parquet(tmp_path / "2.parquet")
    (tmp_path / "1.parquet").unlink()
    (tmp_path / "3.jsonl").write_text('{"mention_id": "c", "name": "C", "account": 1.5}')
    assert cs.resolve(tmp_path).rows["account"].tolist() == [*LONG, 1.5]


def test_two_long_numbers_stay_two_in_a_link(tmp_path):
    cs.link(accounts(["a", "b"], LONG), accounts(["c", "d"], [7.0, None]), out=tmp_path / "run")
    assert {row["account"] for row in rows_of(tmp_path / "run", "mentions")} == {*LONG, 7, None}
    links = cs.export(cs.load(tmp_path / "run", frames="arrow"), links=True, unmatched="both")
    assert links["left_account"].drop_null().to_pylist() == LONG and links["right_account"].type == pa.float64()


def test_only_columns_that_were_rewritten_are_stored_twice(tmp_path):
    rows = {"Ref": [1, 2], "Name": NAMES[:2], "born": ["25/03/1980", "4 June 28"], "n": pa.array([5, 7], pa.int8())}
    cs.resolve(pa.table(rows), columns={"mention_id": "Ref"}, out=tmp_path / "run")
    assert pq.read_table(tmp_path / "run" / "given").column_names[3:] == ["mention_id", "born"]
    assert [row["born"] for row in rows_of(tmp_path / "run", "mentions")] == ["1980-03-25", "1928-06-04"]
    assert manifest_of(tmp_path / "run")["format_version"] == 3


def test_records_reviews_and_reports_show_the_given_cells(tmp_path):
    born = ["25/03/1980", "25/03/1980", "26/03/1980", "4 June 28"]
    frame = pd.DataFrame({"Name": ["Tomas Reyes", "Ilse Varga", "I. Varga", "Ilse Vargas"], "Born On": born})
    run = cs.resolve(frame)
    records = cs.export(run, entities=True)
    assert records["Name"][0] == "Tomas Reyes" and set(records["Born On"]) <= set(born)
    sheet = cs.review(run)
    assert len(sheet) and {*sheet["left_Born On"], *sheet["right_Born On"]} <= set(born) and "left_Name" in sheet
