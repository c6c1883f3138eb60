"""Ids, columns and their kinds."""

import logging
import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from coref_spark.columns import mention_ids as identity
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import read_mentions, understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.writing import write_table

LOCAL = LocalEngine()


def of_table(columns, known=(), labels=False, engine=LOCAL, batch=None, **options):
    rows = engine.distribute(pa.table(columns), batch)
    return understand(rows, InputSettings(**options), known, labels=labels)


def of_text(folder, text, labels=False, **options):
    (folder / "mentions.csv").write_text(text)
    return read_mentions(LOCAL, str(folder / "mentions.csv"), InputSettings(**options), labels=labels)


def rows_of(mentions):
    return mentions.rows.collect().sort_by("mention_id").to_pylist()


def kinds_of(mentions):
    return {column.name: column.kind for column in mentions.columns if column.name not in ("mention_id", "name")}


def column_of(cells, known=(), **options):
    return of_table({"name": ["A"] * len(cells), "x": cells}, known, **options).columns[-1]


def test_no_rows_and_one_row(tmp_path):
    empty = of_text(tmp_path, "name,city\n")
    assert (empty.count, empty.rows.count(), empty.rows.schema.names) == (0, 0, ["mention_id", "name", "city"])
    assert rows_of(of_text(tmp_path, "mention_id,name\n007,A")) == [{"mention_id": "007", "name": "A"}]


def test_identical_rows_count_once(tmp_path):
    once = of_text(tmp_path, "mention_id,name\na,A\nb,B\n")
    twice = of_text(tmp_path, "mention_id,name\nb,B\na,A\nb,B\n")
    assert (twice.count, twice.digest, rows_of(twice)) == (2, once.digest, rows_of(once))
    assert of_text(tmp_path, "mention_id,name\na,B\nb,A\n").digest != once.digest


def test_differing_rows_with_one_id_are_both_named(tmp_path):
    with pytest.raises(InputError, match=r'mentions.csv, lines 2 and 5: mention_id "a" appears twice'):
        of_text(tmp_path, "mention_id,name\na,A\na,A\nb,B\na,C\n")
    (tmp_path / "more.jsonl").write_text('{"mention_id": "b", "name": "D"}')
    (tmp_path / "mentions.csv").write_text("mention_id,name\nb,B\n")
    with pytest.raises(InputError, match=r"mentions.csv, line 2 and .*more.jsonl, line 1"):
        read_mentions(LOCAL, str(tmp_path), InputSettings())


def test_an_empty_id_is_named(tmp_path):
    with pytest.raises(InputError, match="line 3: mention_id is empty"):
        of_text(tmp_path, "mention_id,name\na,A\n ,B\n")


def test_ids_whose_hashes_collide_are_refused(monkeypatch):
    real = identity.hash_strings
    taken, other = real(pa.array(["a", "b"]))
    monkeypatch.setattr(identity, "hash_strings", lambda cells: np.where(real(cells) == other, taken, real(cells)))
    with pytest.raises(InputError, match='"a" and "b" have the same 64-bit hash'):
        of_table({"mention_id": ["a", "b"], "name": ["A", "B"]})


def test_labels_count_only_when_asked_for(tmp_path):
    text = "mention_id,name,entity_id\na,A,\na,A,x\n"
    mentions = of_text(tmp_path, text)
    assert rows_of(mentions) == [{"mention_id": "a", "name": "A", "entity_id": "x"}]
    assert mentions.digest == of_text(tmp_path, "mention_id,name\na,A\n").digest
    assert mentions.digest != of_text(tmp_path, "mention_id,name,entity_id\na,A,x\n", labels=True).digest
    with pytest.raises(InputError, match="appears twice"):
        of_text(tmp_path, text, labels=True)


def test_derived_ids_depend_on_content_alone(tmp_path):
    def ids(mentions):
        return [(row["mention_id"], row["name"]) for row in rows_of(mentions)]

    found = ids(of_text(tmp_path, "name,year,entity_id\nA,2001,x\nB,,y\nA,2001,z\n"))
    assert sorted((name, mention[-2:]) for mention, name in found) == [("A", "-1"), ("A", "-2"), ("B", "-1")]
    other = {"Year": [None, 2001, 2001], "name": list("BAA"), "blank": [""] * 3, "entity_id": [[1.5]] * 3}
    assert ids(of_table(other, batch=1)) == found


def test_empty_rows_are_kept_and_counted(tmp_path, caplog):
    assert of_text(tmp_path, "mention_id,name,city\na,,\nb, - ,?\nc,N/A,\nd,Null,\ne,NA,\nf,,Leeds\n").count == 6
    assert "nothing but an id, each alone if it is new: 3" in caplog.text


def test_a_row_of_too_many_tokens_is_refused(tmp_path):
    assert of_text(tmp_path, f"name,context\nA,{'long ' * 9}\n", max_row_tokens=12).count == 1
    with pytest.raises(InputError, match=r"line 2: .*tokens.*max_row_tokens"):
        of_text(tmp_path, f"name,context\nA,{'a ' * 20}\n", max_row_tokens=12)


def test_mapped_headers_displace_those_of_the_same_name(tmp_path):
    text = "ID,name,Author,truth,entity_id\n1,A paper,Ilse,x,y\n"
    mentions = of_text(tmp_path, text, columns={"mention_id": "id", "name": "author", "entity_id": "truth"})
    assert rows_of(mentions) == [{"mention_id": "1", "original name": "A paper", "name": "Ilse", "entity_id": "x"}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"context": "txt"}}, 'no column "txt"'),
        ({"columns": {"contxt": "city"}}, 'nearest is "context"'),
        ({"kinds": {"cty": "text"}}, 'nearest is "city"'),
        ({"kinds": {"name": "ignored"}}, "standard column"),
    ],
)
def test_settings_that_do_not_fit_the_table(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        of_text(tmp_path, "name,city\nA,Leeds\n", **options)


def varied_table(count=3000):
    rng = np.random.default_rng(0)
    codes = [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(count)]
    columns = {
        "city": ("category", rng.choice(["Leeds", "San Jose", "N/A"], count)),
        "venue": ("text", rng.choice(["Journal of Rural Water", "ICML"], count)),
        "url": ("text", [f"https://example.org/{n}" for n in range(count)]),
        "coauthors": ("list", [["Ann Lee", 'Bo "B" Chan'][: n % 3] for n in range(count)]),
        "year": ("number", rng.integers(1990, 2020, count)),
        "weight": ("number", rng.normal(size=count)),
        "zip": ("postcode", rng.integers(10000, 10900, count)),
        "seen": ("date", [date(2020, 1, 1) + timedelta(n % 400) for n in range(count)]),
        "embedding": ("vector", pa.array(rng.normal(size=(count, 3)).tolist(), pa.list_(pa.float32()))),
        "active": ("category", rng.random(count) < 0.5),
        "rare": ("category", ["yes", "yes"] + [None] * (count - 2)),
        "account": ("identifier", [codes[1], *codes[1:]]),
        "uuid": ("ignored", codes),
        "n": ("ignored", rng.permutation(count) + 500),
        "start": ("ignored", rng.integers(0, 900, count)),
        "source": ("ignored", ["crm"] * count),
        "blank": ("ignored", [None] * count),
        "entity_type": ("entity_type", ["PER"] * count),
    }
    table = {"mention_id": [f"m{n}" for n in range(count)], "name": ["A"] * count}
    table |= {name: cells for name, (_, cells) in columns.items()}
    return pa.table(table), {name: kind for name, (kind, _) in columns.items()}


def test_kinds_are_the_same_for_any_format_and_order(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    table, kinds = varied_table()
    mentions = of_table(table)
    assert kinds_of(mentions) == kinds
    assert "source (ignored, one value throughout)" in caplog.text
    assert of_table(table[::-1].select(table.column_names[::-1]), batch=700).columns == mentions.columns
    for extension in ("csv", "jsonl", "parquet"):
        write_table(LOCAL.distribute(table), path := str(tmp_path / f"a.{extension}"))
        assert read_mentions(LOCAL, path, InputSettings()).columns == mentions.columns


def test_every_engine_understands_awkward_columns_alike(engine):
    columns = {name: ["x", "y", "x", "x"] for name in ("name", "a.b", "a b", "`c`", "select", "key", "place", "hash")}
    columns |= {
        "Key": pa.array(["u", "v", "u", "u"]).dictionary_encode(),
        "money": [Decimal("1.50")] * 4,
        "time": [datetime(2024, 1, 2, 3, 4)] * 4,
        "nested": [{"a": 1}] * 4,
        "small": pa.array([1, 2, 1, 1], pa.int8()),
        "floats": pa.array([[0.5, 1]] * 4, pa.list_(pa.float32())),
    }
    mentions, local = of_table(columns, engine=engine, batch=2), of_table(columns)
    assert (mentions.count, mentions.digest, mentions.columns) == (4, local.digest, local.columns)
    assert rows_of(mentions) == rows_of(local)
    first = rows_of(mentions)[0]
    assert (first["money"], first["time"], first["nested"]) == ("1.50", "2024-01-02 03:04:00", '{"a": 1}')


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Dayton"] * 5, "category"),
        (["108 FITZPATRICK LN", "12 HIGH ST", "12 HIGH ST"], "address"),
        (["05:15", "03:10", "05:15"], "category"),
        ([2001, 2002, 2003, 2004], "number"),
        ([1, 2, 3, 4], "ignored"),
        (["1,5", "2,25", "about 3", "4"], "number"),
        (["a; b", "c", "d"], "list"),
        (["['a', 'b']", "[]"], "list"),
        (["0.5 0.25", "1 0.125"], "vector"),
        ([[1, 2], [3, 4]], "list"),
        (["02134", "02134", "10001"], "identifier"),
        (["ann@example.org", "bo.chan@example.org"], "email"),
        (["It rained all day in the hills; nobody went out to see the bees at all"], "text"),
    ],
)
def test_kinds_of_small_columns(cells, kind):
    assert column_of(cells).kind == kind


def test_notation_is_settled_by_the_column_or_a_setting():
    assert column_of(["01/02/2024", "01/13/2024"]).notation == "mdy"
    assert column_of(["1.234", "2,5"]).notation == ","
    assert column_of(["01/02/2024"], date_order="dmy").notation == "dmy"
    with pytest.raises(InputError, match=r'column "x": "01/02/2024".*input\.date_order'):
        column_of(["01/02/2024", "2024-02-01"])


def test_spread_and_centre():
    assert column_of([10, 20, 40]).spread == 20
    assert column_of([[0.5, 1.0], [1.5, 2.0]]).centre == (1.0, 1.5)


def test_a_small_batch_is_understood_as_the_corpus_was():
    known = (Column("X", "date", spread=90.0, notation="mdy"),)
    assert column_of(["01/02/2024"], known) == known[0]
    assert column_of(["a b c d"], (Column("x", "category"),)).kind == "category"
    assert column_of(["Leeds"], known, kinds={"x": "text"}) == Column("X", "text")
