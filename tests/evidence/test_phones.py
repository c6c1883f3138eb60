"""Telephone numbers, against libphonenumber's examples of every type in every region."""

import phonenumbers
import pyarrow as pa
import pytest
from phonenumbers import PhoneNumberFormat, format_number

from coref_spark.columns.column import Column
from coref_spark.columns.kinds.phone import PHONE
from coref_spark.settings.input import InputSettings

EXAMPLES = [
    phonenumbers.example_number_for_type(region, kind)
    for region in sorted(phonenumbers.SUPPORTED_REGIONS)
    for kind in sorted(phonenumbers.supported_types_for_region(region))
]
INTERNATIONAL = [format_number(number, PhoneNumberFormat.INTERNATIONAL) for number in EXAMPLES]
NATIONAL = [format_number(number, PhoneNumberFormat.NATIONAL) for number in EXAMPLES]
SAME_DIGITS = "+54 9 11 2345-6789"
"""Argentina's example of a fixed line has these ten digits too, which no two real numbers share."""
NOTATIONS = {
    "national": NATIONAL,
    "E.164": [format_number(number, PhoneNumberFormat.E164) for number in EXAMPLES],
    "URI": [format_number(number, PhoneNumberFormat.RFC3966) for number in EXAMPLES],
    "00": [text.replace("+", "00") for text in INTERNATIONAL],
    "national with a slash": [text.replace(" ", " / ", 1) for text in NATIONAL],
    "international with a slash": [text.replace(" ", " / ", 2).replace(" / ", " ", 1) for text in INTERNATIONAL],
}


def prepared(cells):
    return PHONE.prepares(pa.array(cells, pa.large_string()), Column("phone", "phone"), InputSettings()).to_pylist()


@pytest.mark.parametrize("notation", NOTATIONS)
def test_each_notation_equals_the_international_one(notation):
    cells = NOTATIONS[notation]
    found = zip(cells, prepared(cells), prepared(INTERNATIONAL), strict=True)
    assert len(cells) > 1000 and [cell for cell, one, other in found if one != other] == []


def test_at_most_a_prefix_is_lost_and_numbers_of_one_country_stay_apart():
    nationals, found = [str(number.national_number) for number in EXAMPLES], prepared(INTERNATIONAL)
    assert [national for national, digits in zip(nationals, found, strict=True) if national[2:] not in digits] == []
    countries = [number.country_code for number in EXAMPLES]
    assert len(set(zip(countries, found, strict=True))) == len(set(INTERNATIONAL) - {SAME_DIGITS})


def test_every_calling_code_is_taken_off_whole():
    codes = sorted(phonenumbers.COUNTRY_CODE_TO_REGION_CODE.keys() - {36})
    assert set(prepared([f"+{code}2345678" for code in codes])) == {"2345678"}


@pytest.mark.parametrize(
    "cells",
    [
        ["+49 176 12345678", "0176 12345678", "17612345678", "(+49) 0176/12345678", "011 49 176 12345678"],
        ["+49 (0)1520 / 1234567", "01520 1234567", "0049 (0) 1520 / 123 45 67", "+49 1520/1234567"],
        ["030 1234567", "030 / 1234567 / 68", "030 1234567/030 7654321", "+49 30 1234567 +49 30 7654321"],
        ["020 7946 0958", "020/7946/0958", "Tel. +44 20 7946 0958 ext. 12", "020 7946 0958 or 020 7946 0959"],
        ["+7 912 345-67-89", "8 (912) 345-67-89", "79123456789", "912 345 67 89"],
    ],
)
def test_as_people_write_them(cells):
    first, *others = prepared(cells)
    assert len(first) >= 9 and others == [first] * len(others)


def test_an_area_code_is_not_taken_for_a_prefix():
    assert len(set(prepared(["(11) 96123-4567", "(81) 96123-4567", "(71) 96123-4567"]))) == 3
