import pyarrow as pa
import pytest

from coref_spark.rounds.naming import NAMED, name_entities


def named(*entities, official=()):
    rows = [
        {"entity": number, "name": name, "official": name in official}
        for number, names in enumerate(entities, 1)
        for name in names
    ]
    return name_entities(pa.Table.from_pylist(rows, NAMED)).to_pylist()


@pytest.mark.parametrize(
    "names",
    [
        ["Ann Pettifer", "Young Pettifers", "Mrs. Pettifer"],
        ["Ann Pettifer", "Young Pettifers"],
        ["Tony Marsh", "Tony Marsh", *["Marsh"] * 10, "Prime Minister Tony Marsh"],
        [*["Portugal"] * 20, "Northern Portugal"],
        ["Ida Lund", "Lund, Ida", "IDA LUND", "ida lund", "I Lund", "Ida Lund's", "Ida Lund (singer)"],
        ["Harbour Trust", "The Harbour Trust"],
        ["x", None, None, " "],
    ],
)
def test_the_first_of_these_names_the_entity_in_any_order_and_beside_any_other(names):
    for given in (names, names[::-1]):
        entity, _ = named(given, ["Young Pettifers", "Northern Lund", "Prime Minister"])
        assert entity["name"] == names[0] and entity["size"] == len(names)
        assert sorted(entity["aliases"]) == sorted({name for name in names if name and name.strip()} - {names[0]})


def test_a_reference_list_has_the_last_word():
    (entity,) = named(["Tony Marsh", "Tony Marsh", "MARSH, A."], official=["MARSH, A."])
    assert entity["name"] == "MARSH, A."


def test_an_entity_may_have_no_name():
    assert [(entity["name"], entity["aliases"]) for entity in named([None, " "], [None])] == [(None, [])] * 2
