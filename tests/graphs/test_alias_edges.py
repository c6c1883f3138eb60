"""Which edges say that their ends are one thing."""

import pyarrow as pa
import pytest

from coref_spark.graphs.alias_edges import says_same
from coref_spark.tables.portable import TEXT


def says(column, text):
    names = (pa.chunked_array([[name]], TEXT) for name in ("Ada Quill", "The Keeper"))
    return says_same(pa.table({column: pa.array([text], TEXT)}), *names)[0]


@pytest.mark.parametrize(
    "relation", ["also known as", "ALIAS_OF", "owl:sameAs", "a.k.a.", "is the same as", "hasAlias"]
)
def test_a_relation_can_say_so(relation):
    assert says("relation", relation)


@pytest.mark.parametrize("relation", ["wife of", "not the same as", "same school as", "known for", "", None])
def test_other_relations_do_not(relation):
    assert not says("relation", relation)


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Ada Quill is also known as the Keeper.", True),
        ('She rows.<SEP>ADA QUILL, also called "Keeper", tends the lamp.', True),
        ("The Keeper is a nickname for Ada Quill.", True),
        ("Ada Quill and the Keeper are the same person.", True),
        ("Ada Quill's son, also known as the Keeper, tends the lamp.", False),
        ("The son of Ada Quill is also known as the Keeper.", False),
        ("Ada Quill is also known as the Keeper's friend.", False),
        ("Ada Quill, also known as Addie, employs the Keeper.", False),
        ("Ada Quill is not the same as the Keeper.", False),
        ("Ada Quill and the Keeper are the same age.", False),
    ],
)
def test_a_description_must_say_so_of_the_two_ends(description, expected):
    assert says("description", description) == expected
