"""What each kind of column takes for the same value, and for nearly the same."""

import re
import unicodedata

import pyarrow as pa
import pytest

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column
from coref_spark.columns.kinds import KINDS
from coref_spark.settings.input import InputSettings

SPELLED = [name for name, kind in KINDS.items() if kind.spells]


def prepared(kind, cells):
    return evidence(pa.array([None, *cells], pa.large_string())[1:], Column("x", kind), InputSettings())


@pytest.mark.parametrize(
    ("kind", "cells", "spelling"),
    [
        ("given_name", ["Zoë", " ZOE"], "zoe"),
        ("given_name", ["Nan"], "nan"),
        ("family_name", ["O’Neil-Smith", "oneil smith"], "oneilsmith"),
        ("person", ["Warren Ellis Tobin", "Tobin, Warren Ellis", "Dr. Warren Ellis Tobin"], "ellistobinwarren"),
        ("organisation", ["The Smith & Sons Ltd.", "SMITH AND SONS LTD"], "smithandsonsltd"),
        ("title", ["Wi-Fi: Océan", "wifi ocean"], "wifiocean"),
        ("identifier", ["MB565LL/A", "mb565 lla"], "mb565lla"),
        ("identifier", ["00123", "00123.0"], "00123"),
        ("email", ["Ann.Lee@example.org", "Ann <ann.lee+shop@example.org>"], "annleeexampleorg"),
        ("phone", ["(312) 555-0147", "+13125550147", "1-312-555-0147 x12", "001 312.555.0147"], "3125550147"),
        ("phone", ["020 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958", "2079460958.0"], "2079460958"),
        ("address", ["12 North Larch Road", "12 N. Larch Rd"], "12nlarchrd"),
        ("address", ["Hauptstraße 5", "Hauptstr. 5", "Haupt Strasse 5"], "hauptst5"),
        ("postcode", ["ET4 2QP", "et42qp"], "et42qp"),
        ("postcode", ["60611-1234", "60611.0"], "60611"),
        ("category", ["São Paulo", "SAO-PAULO"], "saopaulo"),
        ("number", ["1,500", "1500.00", "$1.5e3"], "1500"),
        ("number", ["-1.50"], "m1p5"),
        ("date", ["17490327", "27 March 1749", "27.3.1749"], "17490327"),
        ("date", ["1981-03-24", "29669", "29669.5"], "19810324"),
        ("person", ["Héctor Ruiz", "H&#233;ctor&nbsp;Ruiz"], "hectorruiz"),
    ],
)
def test_notations_of_one_value_are_spelled_alike(kind, cells, spelling):
    assert KINDS[kind].spells(prepared(kind, cells)).to_pylist() == [spelling] * len(cells)


@pytest.mark.parametrize(
    ("kind", "near", "other"),
    [
        ("given_name", ["Bill", "William", "Will H."], "Walter"),
        ("given_name", ["Liz", "Elizabeth", "Betty"], "Louise"),
        ("given_name", ["Bob", "Robert"], "Richard"),
        ("date", ["1981-03-04", "1981-04-03"], "1981-03-05"),
        ("phone", ["555-0147", "(312) 555-0147"], "(312) 555-0148"),
        ("email", ["ann.lee@example.org", "annlee@example.com"], "bo@example.org"),
        ("address", ["18 Canal Street, Dryfield", "Flat 2, 18 W Canal St", "Canal Str. 18"], "19 Canal Street"),
        ("postcode", ["ET4 2QP", "ET4 9AA", "ET4"], "ET41 2QP"),
        (
            "organisation",
            ["Ostrander Valve Co., Ltd.", "Ostrander Valve GmbH & Co. KG", "Ostrander Valve"],
            "Ostrander",
        ),
    ],
)
def test_variants(kind, near, other):
    first, *rest, last = KINDS[kind].variant(prepared(kind, [*near, other])).to_pylist()
    assert first is not None
    assert rest == [first] * len(rest)
    assert last != first


@pytest.mark.parametrize("kind", SPELLED)
@pytest.mark.parametrize(
    "cells", [[], [None], ["", "N/A", "!!", "朝倉 12", "😀", "a@b", "+", "0", "1e300", "0001-01-01"]]
)
def test_any_cell_has_a_plain_spelling_or_none(kind, cells):
    for form in filter(None, (KINDS[kind].spells, KINDS[kind].variant)):
        found = form(prepared(kind, cells))
        assert (found.type, len(found)) == (pa.large_string(), len(cells))
        assert all(re.fullmatch("[a-z0-9]+", text) for text in found.drop_null().to_pylist())


@pytest.mark.parametrize("kind", sorted({"entity_type", "text", "list", *SPELLED} - {"number", "date", "phone"}))
def test_case_unicode_form_and_spacing_do_not_matter(kind):
    cells = ["Société Йорк", "SOCIÉTÉ\u00a0ЙОРК", unicodedata.normalize("NFD", "société  йорк ")]
    first, *rest = prepared(kind, cells).to_pylist()
    assert first
    assert rest == [first, first]


def test_names_keep_their_capitals_and_ids_stay_exact():
    assert prepared("name", [unicodedata.normalize("NFD", "Андрей\u00a0Ёлкин")]).to_pylist() == ["Андрей Ёлкин"]
    for kind in ("mention_id", "doc_id", "entity_id"):
        assert prepared(kind, ["Ab", "aB"]).to_pylist() == ["Ab", "aB"]


def test_aliases_are_split_at_bars():
    assert prepared("aliases", ["NGC | Grain; Council|", '["NGC"]']).to_pylist() == [["NGC", "Grain; Council"], ["NGC"]]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "vector"])
@pytest.mark.parametrize("word", ["Ann Lee", "Zoë"])
def test_a_slice_is_read_as_the_whole_is(kind, word):
    cells = pa.array(
        ["Skipped 1", "X", word, None, "12 High St", "+44 20 7946 0958", "3.4.2020", "7"], pa.large_string()
    )
    whole, sliced = (evidence(part, Column("x", kind), InputSettings()) for part in (cells, cells[2:]))
    assert whole[2:].to_pylist() == sliced.to_pylist()
    for form in filter(None, (KINDS[kind].spells, KINDS[kind].variant)):
        assert form(whole)[2:].to_pylist() == form(whole[2:]).to_pylist()
