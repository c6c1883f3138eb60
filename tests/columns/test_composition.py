"""Tables without a column of names, and what is recognised in them."""

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pytest

import coref_spark
from coref_spark.columns.mentions import understand_again
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from tests.columns.test_mentions import kinds_of, of_table, of_text, rows_of

GIVEN = ["Anna", "Peter", "Maria", "John", "Helen", "Thomas", "Ilse", "Kwame", "Susan", "Yuki"]
SYLLABLES = ["Bren", "Hal", "Ost", "Lund", "Carr", "Thorn", "Pen", "Whit", "Ald", "Mar"]


def people(count=300):
    """Each row twice, so that codes are shared."""
    rng = np.random.default_rng(0)

    def drawn(make):
        return [make() for _ in range(count // 2)] * 2

    def word(*endings):
        return rng.choice(SYLLABLES) + rng.choice(SYLLABLES).lower() + rng.choice(endings)

    def number(low, high):
        return str(rng.integers(low, high))

    return {
        "given_name": drawn(lambda: str(rng.choice(GIVEN))),
        "family_name": drawn(lambda: word("son", "er", "sen", "man")),
        "category": drawn(lambda: str(rng.choice(["Leeds", "York", "Hull"]))),
        "organisation": drawn(lambda: word(" Ltd", " Valve GmbH", " Holdings", ", Inc.")),
        "address": drawn(lambda: f"{number(1, 200)} {word(' Road', ' St', ' Ave.')}"),
        "postcode": drawn(lambda: f"ET{number(1, 20)} {number(1, 9)}{rng.choice(['QP', 'AB', 'Q0'])}"),
        "phone": drawn(lambda: rng.choice(["(312) 555-", "+1312555", "312555"]) + number(1000, 9999)),
        "email": drawn(lambda: word("@example.org", "@example.com", "@example.net", "@example.edu", ".org")),
        "identifier": drawn(lambda: f"NH-{number(1000, 9999)}{rng.choice(['-', ' ', ''])}{number(1000, 9999)}"),
        "date": drawn(lambda: f"{number(1700, 1990)}{rng.integers(1, 15):02}{rng.integers(1, 29):02}"),
        "number": drawn(lambda: f"{number(20, 900)}000"),
        "ignored": drawn(lambda: f"2024-03-05T10:{number(10, 60)}:{number(10, 60)}Z"),
    }


def name_of(mentions):
    return next(column for column in mentions.columns if column.name == "name")


def test_kinds_are_recognised_under_meaningless_headers():
    columns = people()
    mentions = of_table({f"c{number}": cells for number, cells in enumerate(columns.values())})
    assert kinds_of(mentions) == {f"c{number}": kind for number, kind in enumerate(columns)}
    assert name_of(mentions).parts == ("c0", "c1")
    assert all(row["name"] == f"{row['c0']} {row['c1']}" for row in rows_of(mentions))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("lname_c1,fname_c2,fname_c1\nWOLF,NA,GERD\nWOLF,UWE,GERD", "GERD WOLF"),
        ("Nachname,Vorname,Ort\nWolf,Gerd,Ulm", "Gerd Wolf"),
        ("Name,Vorname,Ort\nWolf,Gerd,Ulm", "Gerd Wolf"),
        ("name,surname\nGerd,Wolf", "Gerd Wolf"),
        ("name,surname\nGerd Wolf,Wolf", "Gerd Wolf"),
        ("name,first,last\n,Gerd,Wolf", "Gerd Wolf"),
        ("firstName,middleName,lastName,suffix,spouse_first_name\nAl,B,Null,Jr,Jo\nBo,,Lee,,", "Al B Null Jr"),
        ("first,last,full_name\nAl,Lee,Al B. Lee", "Al B. Lee"),
        ("employer,first,last\nAcme Ltd,Al,Lee", "Al Lee"),
        ("company,contact_first_name,contact_last_name\nAcme Ltd,Al,Lee", "Acme Ltd"),
        ("author,title,publisher\nAnna Lee,Bees of Ulm,Acme\nJohn Wu,Trams and their repair,Acme", "Bees of Ulm"),
        ("Site name,Zip\nLarch Day Care,60611", "Larch Day Care"),
        ("x,y\n1.5,Larch Day Care", "Larch Day Care"),
        ("email,tel\nal@example.org,555 0147", None),
    ],
)  # fmt: skip
def test_the_name_comes_from_the_best_source(tmp_path, text, name):
    assert name in [row["name"] for row in rows_of(of_text(tmp_path, text))]


@pytest.mark.parametrize(
    "headers", ["by,bm,bd", "birth_year,birth_month,birth_day", "Geburtsjahr,Geburtsmonat,Geburtstag", "year,month,day"]
)
def test_a_date_in_three_columns(tmp_path, headers):
    mentions = of_text(tmp_path, f"mention_id,name,{headers}\na,A,1949,7,22\nb,B,1968.0,March,05\nc,C,,,\n")
    (date,) = (column for column in mentions.columns if column.kind == "date")
    assert date.parts == tuple(headers.split(","))
    assert [row[date.name] for row in rows_of(mentions)] == ["1949-07-22", "1968-03-05", None]
    assert {kinds_of(mentions)[part] for part in date.parts} == {"ignored"}


def test_codes_that_no_rows_share_count_only_if_they_are_an_entitys(tmp_path):
    mentions = of_text(tmp_path, "name,rec_id,passport\nA,r-1001,X4471209\nA,r-1002,X9920381\n")
    assert kinds_of(mentions) == {"rec_id": "ignored", "passport": "identifier"}
    assert kinds_of(of_text(tmp_path, "name,sku\nA,MB565LL/A\nB,MB565LLA\n")) == {"sku": "identifier"}


@pytest.mark.parametrize(
    ("text", "columns", "cells"),
    [
        ("a,b,name\nAl,Lee,x", {"name": "b+a"}, {"name": "Lee Al", "original name": "x"}),
        ("name,b\nAl,Lee", {"name": "name+b"}, {"name": "Al Lee"}),
        ("a,b,a+b\nAl,Lee,Bo", {"name": "a+b"}, {"name": "Bo"}),
        ("name,a,b\nAl,Bees.,Trams.", {"context": "a+b"}, {"context": "Bees. Trams."}),
        ("name,a,b\nAl,crm,007", {"mention_id": "a+b"}, {"mention_id": "crm+007"}),
    ],
)
def test_a_standard_column_from_several(tmp_path, text, columns, cells):
    assert cells.items() <= rows_of(of_text(tmp_path, text, columns=columns))[0].items()


def test_the_parts_of_a_label_are_no_evidence(tmp_path):
    mentions = of_text(tmp_path, "name,a,b\nAl,x,1\n", labels=True, columns={"entity_id": "a+b"})
    assert (kinds_of(mentions), rows_of(mentions)[0]["entity_id"]) == ({"entity_id": "entity_id"}, "x+1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"name": "first+lst"}}, r'no column "first\+lst"'),
        ({"kinds": {"last": "phon"}}, 'nearest is "phone"'),
        ({"kinds": {"last": "name"}}, "Write --column name="),
    ],
)
def test_mistaken_options(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        of_text(tmp_path, "first,last\nAl,Lee\n", **options)


def test_batches_and_refreshes_compose_alike(engine):
    rows = {"Name": ["Wolf", "Lang"], "Vorname": ["Gerd", "Uwe"], "by": [1949, 1950], "bm": [7, 8], "bd": [22, 3]}
    first = of_table(rows, engine=engine)
    assert rows_of(of_table(rows, first.columns)) == rows_of(first)
    assert rows_of(of_table({"vorname": ["Eva"]}, first.columns))[0]["name"] == "Eva"
    for known in ((), first.columns):
        again = understand_again(first.given[""], first.rows, InputSettings(), first.columns, known)
        assert (again.columns, rows_of(again)) == (first.columns, rows_of(first))


def test_a_run_without_names_is_looked_up_and_exported_as_it_came(tmp_path):
    table = pa.table({"mention_id": ["a", "b"], "x": ["Ilse", "Tomas"], "y": ["Varga", "Reyes"], "z": ["p", "q"]})
    run = coref_spark.resolve(table, kinds={"x": "given_name", "y": "family_name", "z": "ignore"})
    assert coref_spark.lookup(run, {"x": "Ilse", "y": "Varga"})["name"][0].as_py() == "Ilse Varga"
    coref_spark.export(run, out=tmp_path / "out.csv")
    exported = csv.read_csv(tmp_path / "out.csv").column_names
    assert exported == [*table.column_names, "entity_id", "entity_name", "confidence"]


@pytest.mark.parametrize("header", ["Handelsregister", "Unternehmensregister", "company register", "cashregister"])
def test_only_a_register_of_firms_gives_codes_to_entities(tmp_path, header):
    kinds = kinds_of(of_text(tmp_path, f"name,{header}\nA,X4471209\nA,X9920381\n"))
    assert list(kinds.values()) == ["ignored" if header == "cashregister" else "identifier"]
