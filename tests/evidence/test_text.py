"""What is particular to names in running text."""

import pytest

from coref_spark.columns.column import Column
from coref_spark.evidence.fields import lay_out
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.method import FeatureSettings
from tests.support.measuring import between_rows, prepared, with_ids


def first_units(documents):
    """For each mention in turn, the unit that it starts in."""
    rows = [(f"d{number}", name) for number, names in enumerate(documents) for name in names]
    table = with_ids(dict(zip(("doc_id", "name"), zip(*rows, strict=True), strict=True)))
    leaves = prepared(table, {}, rows_per_batch=2)[2].collect()
    units = dict(zip(leaves["id"].to_pylist(), leaves["unit"].to_pylist(), strict=True))
    return [units[key] for key in hash_strings(table["mention_id"])]


def test_a_short_form_first_meets_the_full_name_of_its_own_document():
    john, his, given, mary, hers, alone = first_units(
        [["John Smith", "Smith", "John"], ["Mary Smith", "Smith"], ["Smith"]]
    )
    assert john == his == given and mary == hers and len({john, mary, alone}) == 3


def test_a_surname_first_meets_the_relative_who_is_named_most():
    for main, other in (("John Smith", "Mary Smith"), ("Mary Smith", "John Smith")):
        first, _, second, short = first_units([[main, main, other, "Smith"]])
        assert short == first != second


def test_a_word_of_a_name_that_is_no_person_s_stays_with_its_like():
    club, city, elsewhere = first_units([["Real Madrid", "Madrid"], ["Madrid"]])
    assert city == elsewhere != club


def test_only_a_personal_name_is_ambiguous_by_its_common_words():
    others = [f"{word} {letter * 4}" for word in ("John", "Smith", "United", "States") for letter in "bcdfgk"]
    names = ["John Smith"] * 2 + ["United States"] * 2 + ["Zebulor Quillfeather"] * 2 + others
    common, country, rare = between_rows({"name": names}, {}, [0, 2, 4], [1, 3, 5])
    assert common["personal_ambiguity"] == common["ambiguity"] == country["ambiguity"] > rare["ambiguity"]
    assert country["personal_ambiguity"] == 0


def test_a_country_is_an_alias_of_its_adjective_and_of_no_other():
    names = ["France", "French", "FRENCH", "Swiss", "french"]
    found = between_rows({"name": names, "context": ["a report"] * 5}, {}, [0] * 4, [1, 2, 3, 4])
    assert [pair["name:aliases"] > 0 for pair in found] == [True, True, False, False]


def test_another_number_in_a_name_is_no_typing_error():
    number, letter = between_rows({"name": ["Apollo 11", "Apollo 12", "Agollo 11"]}, {}, [0, 0], [1, 2])
    assert (number["name:value", "typo"], letter["name:value", "typo"]) == (0, 1)


@pytest.mark.parametrize(
    ("standard", "setting", "wanted"),
    [(["context"], None, True), (["context", "doc_id"], None, False), (["context", "doc_id"], True, True)],
)
def test_a_mention_in_a_document_is_not_compared_as_a_whole_row(standard, setting, wanted):
    columns = (Column("town", "category"), *(Column(name, name) for name in ("name", *standard)))
    assert (lay_out(columns, FeatureSettings(whole_row=setting)).find("row_words") > 0) == wanted
