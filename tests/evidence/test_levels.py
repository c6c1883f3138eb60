"""The levels of two values, against a plain edit distance, and what an equal pair is worth."""

from functools import cache
from math import log, sqrt

import numpy as np
import pytest
from pytest import approx

from tests.support.measuring import between, between_rows

OPENING = 20
"""The most letters that are read to see whether one value opens another."""


def level_in(channels, field="name:value"):
    levels = {"equal": channels[field]} | {name: channels[field, name] for name in ("variant", "typo", "similar")}
    assert sum(levels.values()) in (0, 1)
    return next((name for name, pairs in levels.items() if pairs), "different")


@cache
def edits(one, other):
    """Letters changed, added, dropped, or swapped with the next."""
    if not one or not other:
        return len(one + other)
    ways = [edits(one[1:], other[1:]) + (one[0] != other[0]), edits(one[1:], other) + 1, edits(one, other[1:]) + 1]
    return min(*ways, edits(one[2:], other[2:]) + 1 if one[:2] == other[1::-1] else ways[0])


def letter_pairs(value):
    return set(zip(f" {value}", f"{value} ", strict=True))


def allowed_levels(one, other):
    shorter, longer = sorted([one, other], key=len)
    if edits(one, other) <= (len(longer) >= 3):
        return {"typo" if one != other else "equal"}
    opens = len(shorter) < len(longer) and longer.startswith(shorter[:OPENING])
    if opens or (edits(one, other) == 2 and len(longer) >= 6):
        return {"similar"}
    # Pairs of letters are hashed to 64 bits, so only two values that are far from sharing most must be different.
    own, others = letter_pairs(one), letter_pairs(other)
    return (
        {"similar", "different"} if len(shorter) >= 5 and len(own & others) > len(own ^ others) / 4 else {"different"}
    )


def mistyped(rng, value, alphabet):
    at, letter = rng.integers(len(value)), rng.choice(alphabet)
    before, after = value[:at], value[at:]
    ways = [letter + after, letter + after[1:], after[1:], after[1::-1] + after[2:], after + letter]
    return before + ways[rng.integers(len(ways))] or letter


@pytest.mark.parametrize("alphabet", ["ab", "0123456789", "abcdefghijklmnopqrstuvwxyz"])
def test_levels_follow_the_edit_distance(alphabet):
    rng, values, letters = np.random.default_rng(0), [], list(alphabet)
    for _ in range(1000):
        values += 2 * ["".join(rng.choice(letters, rng.integers(1, 17)))]
        for _ in range(rng.integers(5)):
            values[-1] = mistyped(rng, values[-1], letters)
    rows, seen = np.arange(len(values)), set()
    found = [level_in(channels) for channels in between(values, rows, rows ^ 1)]
    for row in rows[::2]:
        assert found[row] == found[row + 1] and found[row] in allowed_levels(*values[row : row + 2]), values[row:][:2]
        seen.add(found[row])
        edits.cache_clear()
    assert seen == {"equal", "typo", "similar", "different"}


@pytest.mark.parametrize("length", [19, 20, 21, 22, 40])
def test_one_error_anywhere_in_a_long_value_is_a_typo(length):
    rng, letters = np.random.default_rng(0), list("abcdefghijklmnopqrstuvwxyz")
    value = "".join(rng.choice(letters, length))
    others = sorted({mistyped(rng, value, letters) for _ in range(400)} - {value})
    found = between([value, *others], [0] * len(others), 1 + np.arange(len(others)))
    assert [other for other, channels in zip(others, found, strict=True) if level_in(channels) != "typo"] == []


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("MB565LL/A", "mb565 lla", "equal"),
        ("Müller", "MULLER", "equal"),
        ("Jones", "Jomes", "typo"),
        ("J", "John", "similar"),
        ("Charlotte Emily Jones", "Jones Charlotte Emily", "similar"),
        ("UK", "US", "different"),
        ("Jones", "Smith", "different"),
    ],
)
def test_level(one, other, expected):
    assert level_in(*between([one, other], [0], [1])) == expected


def test_a_kind_defines_its_variants():
    columns = {"given": ["Bob", "Robert", "Ada"], "born": ["1984-04-03", "1984-03-04", "1951-11-30"]}
    near, far = between_rows({"name": ["Hale"] * 3, **columns}, {"given": "given_name", "born": "date"}, [0, 0], [1, 2])
    for field in ("given", "born:value"):
        assert (level_in(near, field), level_in(far, field)) == ("variant", "different")


def test_an_equal_pair_counts_by_the_rarity_of_its_value():
    holders = [2, 3, 10, 200]
    codes = [f"K{number}X{number}" for number, count in enumerate(holders) for _ in range(count)] + [None] * 85
    firsts = np.cumsum([0, *holders[:-1]])
    found = between_rows({"name": ["Hale"] * 300, "code": codes}, {"code": "identifier"}, firsts, firsts + 1)
    for k, channels in zip(holders, found, strict=True):
        assert channels["code", "surprisal"] == approx(log((sum(holders) + 30) / (k - 1)) / 10, abs=0.008)
        assert channels["code", "specificity"] == approx(1 / sqrt(k - 1), abs=0.004)
