"""Names and words, as the kernels read them."""

import re

import numpy as np
import pyarrow as pa
import pytest
from anyascii import anyascii
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_spark.evidence.channels import RELATIONS
from coref_spark.evidence.lexicon import _ROLES, STOP
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.evidence.words import STEM_LETTERS, split_words
from coref_spark.kernels.hashing import hash_strings
from tests.support.measuring import between, between_rows

seeded = settings(derandomize=True, deadline=None, max_examples=150)


def relation(one, other):
    there, back = between([one, other], [0, 1], [1, 0])
    assert there == back
    (found,) = [name for name in RELATIONS if there[name]]
    return found


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Ilse Varga", "Ilse Varga", "identical"),
        ("police", "police", "identical_common"),
        ("Dr. Zoë Müller", "ZOE MULLER", "respelled"),
        ("Varga, Ilse", "Ilse Varga's", "respelled"),
        ("Acme Holdings, Inc.", "the Acme Holdings", "respelled"),
        ("林晓岚", "Lin Xiaolan", "respelled"),
        ("E.E.C.", "EEC", "respelled"),
        ("Varga Ilse", "Ilse Varga", "reordered"),
        ("Ольга Ветрова", "Ольги Ветровой", "inflected"),
        ("war crimes", "war crime", "plural"),
        ("armies", "army", "plural"),
        ("churches", "church", "plural"),
        ("Romani", "Romania", "inflected"),
        ("Bob Hale", "Robert Hale", "nickname"),
        ("Дональд Трамп", "Donald Trump", "transliterated"),
        ("Anna Lindqvist", "Anna Lindquist", "misspelt"),
        ("Latvian", "Latvia", "derived"),
        ("J. Smith", "John Smith", "initial"),
        ("US Army", "United States Army", "initial"),
        ("John F. Smith", "John Smith", "middle"),
        ("John F. Smith", "John Francis Smith", "middle"),
        ("John Smith Jr.", "John Smith", "middle"),
        ("NGC", "Northern Gas Company", "acronym"),
        ("DoD", "Department of Defense", "acronym"),
        ("UE", "European Union", "anagram"),
        ("Ms. Okafor", "Adaeze Okafor", "tail"),
        ("Adaeze", "Adaeze Okafor", "head"),
        ("He", "his", "pronouns"),
        ("she", "Adaeze Okafor", "antecedent"),
        ("John F. Smith", "John D. Smith", "conflict"),
        ("John Smith Jr.", "John Smith Sr.", "conflict"),
        ("Mr. Okafor", "Mrs. Okafor", "conflict"),
        ("World War I", "World War II", "conflict"),
        ("Apollo 11", "Apollo 12", "conflict"),
        ("he", "her", "conflict"),
        ("she", "its", "conflict"),
        ("his", "Mrs. Okafor", "conflict"),
        ("he", "who", "antecedent_common"),
        ("she", "actress", "antecedent_common"),
        ("Ilse Varga", "Tomas Varga", "relative"),
        ("I. Varga", "Tomas Varga", "relative"),
        ("Ilse Varga", "Ilse Reyes", "overlap"),
        ("Ilse Varga", "Portrait of Ilse Varga", "overlap"),
        ("Mrs. Varga", "the Vargas", "relative"),
        ("Bank", "Bank of York", "head"),
        ("Nimbrel 8", "Nimbrel 8 Pro", "conflict"),
        ("Джо Байден", "Joe Biden", "overlap"),
        ("Ilse Varga", "Tomas Reyes", "unrelated"),
        ("WHO", "who", "antecedent"),
        ("Version 2.4", "Version 4.2", "conflict"),
        ("2.4", "4.2", "conflict"),
        ("Fennick AG", "Fennick Ltd", "legal_form"),
        ("Fennick plc", "Fennick GmbH", "legal_form"),
        ("Fennick plc", "Fennick", "respelled"),
        ("TQX4410", "TQX-4410", "respelled"),
        ("TQX-4410", "TQX-4411", "conflict"),
    ],
)
def test_relation(one, other, expected):
    assert relation(one, other) == expected


def test_latin_names_are_inflected_only_where_names_are_seen_to_change_their_endings():
    declined = [
        f"{given}{ending} {family}{ending}"
        for given in ("Barbar", "Danut", "Halin", "Jadwig")
        for family in ("Kowalsk", "Nowick", "Zielinsk")
        for ending in "aaye"
    ]
    for others, expected in (([], "misspelt"), (declined, "inflected")):
        [found] = between_rows({"name": ["Mario Rossi", "Maria Rossi", *others]}, {}, [0], [1])
        assert found[expected] == 1


@seeded
@given(st.lists(st.text("abcdeéßЖя'sthe ,.-AZ9", max_size=40), max_size=4))
def test_words_equal_those_of_a_plain_tokeniser(texts):
    def stems(text):
        for word in re.findall(r"\w+", anyascii(text.replace("'", "")).lower()):
            if len(word) > 1 and word not in _ROLES[STOP].split():
                plural = word.endswith("s") and 3 < len(word) <= STEM_LETTERS
                yield word if "9" in word else word[:-1] if plural else word[:STEM_LETTERS]

    words = split_words(pa.array(texts, pa.string()))
    for row, text in enumerate(texts):
        expected = hash_strings(pa.array(list(stems(text)), pa.string())).astype(np.int32) | 1
        assert (words.data[words.starts[row] : words.starts[row + 1]] | 1).tolist() == expected.tolist()


@seeded
@given(st.lists(st.binary(max_size=60) | st.text(max_size=300).map(str.encode), max_size=4))
def test_any_bytes_are_read_within_their_own_row(cells):
    together, (names, words) = split_words(pa.array(cells, pa.binary())), parse_names(pa.array(cells, pa.binary()))
    assert names["words"].sum() == len(words)
    for row, cell in enumerate(cells):
        alone = pa.array([cell], pa.binary())
        assert (
            together.data[together.starts[row] : together.starts[row + 1]].tolist() == split_words(alone).data.tolist()
        )
        assert names[row] == parse_names(alone).names[0]
