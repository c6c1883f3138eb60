"""Runs of letters, codes, and abbreviations defined in a text, each against plain string handling."""

import re

import numpy as np
import pyarrow as pa
import pytest
from anyascii import anyascii
from hypothesis import given, settings
from hypothesis import strategies as st

from coref_spark.evidence.names.aliases import LISTED_MENTIONS
from coref_spark.evidence.names.definitions import defined_names
from coref_spark.evidence.spellings import parse_values, split_codes, split_grams
from tests.support.measuring import between_rows

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
texts = st.lists(st.text("abqyAé ßщ019-./\t", max_size=30), max_size=5)


def letters(text):
    return re.sub(r"[^a-z0-9]", "", anyascii(text).lower())


def check_same_tokens(found, expected):
    """Rows of hashes stand for rows of strings if they are as long, and equal in the same places."""
    assert np.diff(found.starts).tolist() == [len(row) for row in expected]
    hashes, strings = found.data.tolist(), [token for row in expected for token in row]
    assert [*map(hashes.index, hashes)] == [*map(strings.index, strings)]


@seeded
@given(texts, st.sampled_from([3, 4]))
def test_grams_are_the_runs_of_letters_with_both_ends_marked(cells, width):
    marked = [f" {letters(cell)} " if letters(cell) else "" for cell in cells]
    expected = [[text[at : at + width] for at in range(max(len(text) - width + 1, bool(text)))] for text in marked]
    check_same_tokens(split_grams(pa.array(cells, pa.string()), width), expected)


@seeded
@given(texts)
def test_codes_are_the_words_with_a_digit(cells):
    expected = [[letters(word) for word in cell.split() if re.search(r"\d", word)] for cell in cells]
    check_same_tokens(split_codes(pa.array(cells, pa.string())), expected)


@seeded
@given(st.lists(st.binary(max_size=60) | st.text("a1 (B)щ林", max_size=400).map(str.encode), max_size=4))
def test_any_bytes_are_read_within_their_own_row(cells):
    together = pa.array(cells, pa.binary())
    for row in range(len(cells)):
        alone = pa.array(cells[row : row + 1], pa.binary())
        for split in (split_codes, lambda text: split_grams(text, 3)):
            starts, tokens = split(together)
            assert tokens[starts[row] : starts[row + 1]].tolist() == split(alone).data.tolist()
        assert parse_values(together)[row] == parse_values(alone)[0]


def defined(names, contexts):
    found = defined_names(pa.array(names, pa.string()), pa.array(contexts, pa.string()))
    return [name.decode() for name in found.to_pylist()]


def long_form(short, text):
    """The shortest end of the text that has the letters in order, the first of them opening a word."""
    pattern = re.compile(r"\b" + ".*".join(short), re.IGNORECASE)
    ends = [text[at:] for at in range(len(text)) if pattern.match(text, at)]
    return ends[-1] if ends and len(ends[-1]) > len(short) and not short.islower() else ""


def test_a_short_form_in_brackets_stands_for_the_shortest_text_that_has_its_letters():
    rng = np.random.default_rng(0)

    def word(alphabet, fewest):
        return "".join(rng.choice(list(alphabet), rng.integers(fewest, 5)))

    pairs = [(word("ABCDa", 2), " ".join(word("abcdeB", 1) for _ in range(rng.integers(1, 7)))) for _ in range(500)]
    shorts, contexts = [short for short, _ in pairs], [f"{text} ({short}) and so on" for short, text in pairs]
    expected = [long_form(*pair) for pair in pairs]
    assert defined(shorts, contexts) == expected and 50 < sum(map(bool, expected)) < 450
    assert defined(expected, contexts) == [short if long else "" for short, long in zip(shorts, expected, strict=True)]


@pytest.mark.parametrize(
    ("name", "context", "expected"),
    [
        ("Wolfram syndrome", "Children with Wolfram syndrome (WFS) lose their sight.", "WFS"),
        ("WFS", "Children with Wolfram syndrome (WFS) lose their sight.", "Wolfram syndrome"),
        ("WFS", "Wolfram syndrome ( WFS ; see below )", "Wolfram syndrome"),
        ("NGC", "The NGC (Northern Grain Council) met.", "Northern Grain Council"),
        ("Northern Grain Council", "In May (2019) the Northern Grain Council (NGC) met.", "NGC"),
        ("Ilse Varga", "Ilse Varga (Hungary) won.", ""),
        ("Ilse Varga", "Ilse Varga (1951) won.", ""),
        ("Ilse Varga", "Ilse Varga joined the International Vault (IV).", ""),
        ("WFS", "Its cause is unknown (WFS).", ""),
        ("WFS", "(WFS", ""),
        ("WFS", None, ""),
        (None, "Wolfram syndrome (WFS)", ""),
    ],
)
def test_definition(name, context, expected):
    assert defined([name], [context]) == [expected]


def test_an_alias_matches_a_name_or_an_alias_and_two_names_do_not():
    names = ["Wolfram syndrome", "WFS", "WFS", "DIDMOAD", "Fabry disease"]
    contexts = ["Wolfram syndrome (WFS) is rare", "WFS again", "WFS once more", "DIDMOAD too", "Fabry disease"]
    columns = {"name": names, "context": contexts, "aliases": [None, None, None, "WFS", None]}
    found = between_rows(columns, {}, [0, 3, 0, 1, 0], [1, 1, 3, 2, 4])
    assert [channels["name:aliases"] for channels in found] == [1, LISTED_MENTIONS, LISTED_MENTIONS / 2, 0, 0]
