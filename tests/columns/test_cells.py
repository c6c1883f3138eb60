"""The evidence in cells."""

from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings


def found(cells, kind, **details):
    """Through a slice, since batches are slices."""
    column = pa.chunked_array([pa.array([cells[-1], *cells])[1:]])
    return evidence(column, Column("x", kind, **details), InputSettings()).to_pylist()


@pytest.mark.parametrize("kind", ["text", "category", "context", "doc_id", "list", "number", "date", "vector"])
def test_placeholders_are_no_evidence(kind):
    cells = [None, "", " " * 99, " N/A ", "-", "—", "NULL", "Unknown", "?", "nan"]
    assert found(cells, kind) == [None] * len(cells)


def test_names_that_look_like_placeholders_are_names():
    assert found(["Null", "NA", "Nan", "N/A", " - ", ""], "name") == ["Null", "NA", "Nan", None, None, None]


@pytest.mark.parametrize(
    "cell",
    [
        "Lee, Ann; O'Neil",
        " Lee, Ann;;O'Neil; N/A",
        '["Lee, Ann","O\'Neil"]',
        '["Lee, Ann", null, "O\\u0027Neil"]',
        "['Lee, Ann', \"O'Neil\"]",
        ["Lee, Ann", None, "", "O'Neil "],
    ],
)
def test_lists(cell):
    assert found([cell, None], "list") == [["lee, ann", "o'neil"], None]


def test_spellings_of_lists_may_be_mixed():
    assert found(["[]", "['a' 'b']", "[1, 2]", "[sic] c"], "list") == [None, ["a", "b"], ["1", "2"], ["[sic] c"]]


def test_numbers():
    cells = ["1234.5", "1,234.5", "1.234,5", "1\u00a0234,5", "€1234,50", "+1.2345e3", "1'234.5", "１２３４．５"]
    assert found(cells, "number") == [1234.5] * len(cells)
    assert found(["1,234", "1.234", "−2", "1e999", "1.2.3"], "number") == [1234, 1.234, -2, None, None]
    assert found(["1,234", "1.234"], "number", notation=",") == [1.234, 1234]
    assert found([1.5, float("nan"), float("inf")], "number") == [1.5, None, None]


def test_dates():
    day = 2024_03_05
    cells = ["2024-03-05", "2024/3/5", "20240305", "2024-03-05T10:00:00Z", "5.3.2024", "05/03/24 9:30 PM", "5-Mar-24"]
    cells += ["5th March 2024", "Tuesday, March 5, 2024", "2024年3月5日"]
    assert found(cells, "date") == [day] * len(cells)
    cells = ["3/5/2024", "15/3/2024", "2023-02-29", "5 Foo 2024", "1980-00-00", "1980-03-99"]
    assert found(cells, "date", notation="mdy") == [day, day + 10, 2023_02_29, None, None, None]
    assert found([date(2024, 3, 5)], "date") == [day]


def test_vectors():
    assert found(["[1, 0.5]", "1;0.5", "[1.  0.5]", "[1, x]", "[]"], "vector") == [[1, 0.5]] * 3 + [None] * 2
    assert found([[1, 0.5], [], [None, 1], [float("nan"), 1]], "vector") == [[1, 0.5], None, None, None]
    with pytest.raises(InputError, match="vectors of 2 and of 3 numbers"):
        found([[1.0, 2, 3]], "vector", centre=(0.0, 0.0))


PIECES = [*"0129.,;-+e/ []\"'\\\n", "2024", "1.5", "mar", "null", "\\ud800", "e308", "²"]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(), min_size=1, max_size=4))
def test_any_text_is_evidence_of_any_kind_or_none(cells):
    for kind in ("text", "list", "number", "date", "vector"):
        assert len(found(cells, kind)) == len(cells)
    rows = LocalEngine().distribute(pa.table({"name": cells, "x": cells}))
    try:
        assert understand(rows, InputSettings()).columns[-1].spread > 0
    except InputError as error:
        assert '"x"' in str(error)
