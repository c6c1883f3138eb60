"""Values are compared by what they are."""

import numpy as np
import pyarrow as pa
import pytest

from coref_spark.evidence.quantities import in_base_units
from tests.support.measuring import between_rows

LEVELS = ("typo", "variant", "similar")


def compared(kind, one, other):
    """The channels of a column's value, between two rows."""
    (found,) = between_rows({"name": ["Ann Lee", "Bo Yun"], "cell": [one, other]}, {"cell": kind}, [0], [1])
    field = "cell:value" if "cell:value" in found else "cell"
    return {"equal": found[field]} | {level: found[field, level] for level in (*LEVELS, "specificity")}


@pytest.mark.parametrize(
    ("kind", "dummy", "real"),
    [
        ("phone", "999-999-9999", "614-555-0172"),
        ("identifier", "123456789", "123456780"),
        ("date", "1900-01-01", "1900-01-02"),
        ("email", "noemail@example.org", "noel@example.org"),
    ],
)
def test_a_dummy_value_is_no_evidence(kind, dummy, real):
    assert not any(compared(kind, dummy, dummy).values()) and compared(kind, real, real)["equal"]


def test_dates_are_near_only_if_they_differ_in_one_of_year_month_and_day():
    rng = np.random.default_rng(0)
    parts = rng.choice(["1958", "1985", "1956", "1994"], 400), *rng.choice(["01", "11", "10", "09"], (2, 400))
    dates = list(map("-".join, zip(*parts, strict=True)))
    found = between_rows({"name": ["Ann Lee"] * 400, "cell": dates}, {"cell": "date"}, range(200), range(200, 400))
    for one, other, channels in zip(dates, dates[200:], found, strict=False):
        differing = [(own, its) for own, its in zip(one.split("-"), other.split("-"), strict=True) if own != its]
        is_swapped = len(differing) == 2 and differing[0] == differing[1][::-1] and one[:4] == other[:4]
        is_typo = len(differing) == 1 and (sum(map(str.__ne__, one, other)) == 1 or sorted(one) == sorted(other))
        wanted = [is_typo, is_swapped, len(differing) == 1 and not is_typo]
        assert [channels["cell:value", level] for level in LEVELS] == wanted


@pytest.mark.parametrize("mistyped", ["1997-21-25", "1997-12-85", "19971235"])
def test_a_date_that_no_calendar_has_is_near_the_true_one_and_far_from_others(mistyped):
    assert compared("date", mistyped, "1997-12-25")["typo"]
    assert not any(compared("date", mistyped, "1964-03-08").values())


def test_only_gmail_ignores_dots():
    assert compared("email", "a.n.n+shop@GMail.com", "ann@googlemail.com")["equal"]
    assert not compared("email", "ann@one.example", "ann@other.example")["equal"]


def test_a_role_mailbox_is_common_and_no_variant_of_another_firms():
    own, office = (compared("email", cell, cell)["specificity"] for cell in ("ann@acme.example", "info@acme.example"))
    assert office < own / 4 and not compared("email", "info@acme.example", "info@zenith.example")["variant"]


@pytest.mark.parametrize(
    ("other", "is_near"),
    [("Flat 1, 14 Larch Road", False), ("Flat 2, 12 Larch Road", False), ("Flat 1, 12 Larsh Road", True)],
)
def test_a_neighbours_number_is_no_typing_error(other, is_near):
    assert any(compared("address", "Flat 1, 12 Larch Road", other).values()) == is_near


def test_quantities_get_one_notation():
    texts = pa.array(["Rice 1 kg", "Oil 0,5L can", "Apollo 11 lands", None, "Card (1TB)"], pa.large_string())
    assert in_base_units(texts).to_pylist() == ["Rice 1000g", "Oil 500ml can", "Apollo 11 lands", None, "Card (1000gb)"]


def test_a_payee_is_compared_without_the_banks_words():
    assert compared("payee", "POS DEBIT CORNER CAFE 03/20", "SQ *CORNER CAFE 88213")["equal"]
