"""Which columns of two tables hold the same thing: as the user says, then by header, then by kind and content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.samples import Sample, draw
from coref_spark.columns.understanding import judge
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import STANDARD, column_like, header_words, plain

Names = tuple[str, ...]
_THRESHOLD = _HINT = 0.25
"""The likeness at which two columns are lined up. Each hint from their kinds or headers is worth as much."""
_GROWTH = 1.1
"""How much more alike two columns must become for a further one to be read as part of either."""
_BY_HEADER_ALONE = ("aliases", "doc_id", "entity_type", "entity_id")
_DISTINCTIVE_KINDS = ("email", "phone", "postcode", "address", "given_name", "family_name", "person", "organisation")
_NAME_PARTS = ("given_name", "family_name")
_NEVER_PARTS = (*_BY_HEADER_ALONE, "context", "document", "list", "date", "vector", "ignored")
_VAGUE_WORDS = {"name", "id", "no", "number", "code", "date", "of", "the"}
SAMPLED_CELLS = 3000
_QUANTITIES = ("number", "date")
_SAME_RANGE = 0.6
"""Ages and house numbers overlap too, so two columns of quantities must overlap by more than this to count at all."""


class Pair(NamedTuple):
    """Columns of each table that hold the same thing. Several are read as one; an empty side blocks a match."""

    left: Names
    right: Names
    reason: str


class Contents:
    """One table's own columns, in its order, with a sample of each and how often each word occurs there."""

    def __init__(self, mentions: Mentions, mapping: dict[str, str], settings: InputSettings) -> None:
        self.mentions, self.mapping = mentions, mapping
        self.headers: dict[str, str] = mentions.described["headers"]
        understood = {column.name: column for column in mentions.columns}
        own = [name for name in mentions.rows.schema.names if name != "mention_id" and name in self.headers | mapping]
        self.samples = draw(mentions.rows, own, mentions.count, settings, SAMPLED_CELLS)
        self.columns = {name: _beside_another_table(understood[name], self.samples[name]) for name in own}
        self.name = ("name",) if "name" in own else understood["name"].parts
        """The columns that the table would take its names from, were it resolved alone."""
        self._words = {name: _word_rates(sample) for name, sample in self.samples.items()}

    def is_idle(self, name: str) -> bool:
        """Whether the column is no evidence, as a row number or the name of the table's source is not."""
        sample = self.samples[name]
        throughout = sample.filled == sample.rows > 1 and sample.distinct == 1 and name not in (*STANDARD, *self.name)
        return throughout or self.columns[name].kind == "ignored"

    def in_reading_order(self, names: Sequence[str]) -> tuple[str, ...]:
        """The columns in the table's order, except that a family name comes last."""
        ordered = [name for name in self.columns if name in names]
        return tuple(sorted(ordered, key=lambda name: self.columns[name].kind == "family_name"))

    def words(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The distinct words of some columns read as one, and the share that each has."""
        words, rates = (np.concatenate(arrays) for arrays in zip(*(self._words[name] for name in names), strict=True))
        distinct, which = np.unique(words, return_inverse=True)
        return distinct, np.bincount(which, rates) / (rates.sum() or 1)


def given_pair(left: Contents, right: Contents, one: str, other: str) -> Pair:
    """The pair that `--match one=other` names."""
    option = f"--match {one}={other}"
    return Pair(_named(left, one, option), _named(right, other, option), "given")


def align(left: Contents, right: Contents, given: Sequence[Pair]) -> list[Pair]:
    pairs = list(given)
    for table, named in ((left, [pair.left for pair in given]), (right, [pair.right for pair in given])):
        for name, times in Counter(chain(*named)).most_common(1):
            if times > 1:
                header = table.headers.get(name, name)
                raise InputError(f'{table.mentions.origin}: --match names "{header}" twice. Keep one.')
    lefts, rights = _unpaired(left, right, pairs)
    by_header = {plain(name): name for name in rights}
    pairs += [Pair((one,), (by_header.pop(plain(one)),), "header") for one in lefts if plain(one) in by_header]
    pairs += _names(left, right, pairs)
    pairs += _by_content(left, right, pairs)
    for at in range(len(given), len(pairs)):
        while grown := _grown(left, right, pairs[at], pairs):
            pairs[at] = grown
    return [pair for pair in pairs if pair.left and pair.right]


def _named(table: Contents, text: str, option: str) -> Names:
    """A header may itself contain a plus."""
    origin = table.mentions.origin
    columns = {name: name for name in table.columns} | {table.headers.get(name, name): name for name in table.columns}
    entire, names = column_like(text, columns), []
    for header in [entire] if entire else filter(None, map(str.strip, text.split("+"))):
        if (found := column_like(header, columns)) is None:
            raise InputError(
                f'{origin}: no column of evidence "{header}", which {option} names. '
                f'The nearest is "{nearest(header, list(columns))}".'
            )
        names.append(columns[found])
    return tuple(names)


def _unpaired(left: Contents, right: Contents, pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    lefts, rights = ({name for pair in pairs for name in pair[side]} for side in (0, 1))
    return [name for name in left.columns if name not in lefts], [name for name in right.columns if name not in rights]


def _names(left: Contents, right: Contents, pairs: Sequence[Pair]) -> list[Pair]:
    """Pairs a whole name with its parts, even if they share no word: a watch list may have no hit."""
    lefts, rights = _unpaired(left, right, pairs)
    kinds = sorted(([table.columns[name].kind for name in table.name] for table in (left, right)), key=len)
    whole_and_parts = kinds[0] in (["name"], ["person"]) and set(kinds[1]) == set(_NAME_PARTS)
    free = set(left.name) <= set(lefts) and set(right.name) <= set(rights)
    return [Pair(left.name, right.name, "kind")] if whole_and_parts and free else []


def _by_content(left: Contents, right: Contents, pairs: Sequence[Pair]) -> list[Pair]:
    """The best pairs are taken first, so that no clear one is broken up for two doubtful ones."""
    lefts, rights = (
        sorted((name for name in names if table.columns[name].kind not in (*_BY_HEADER_ALONE, "ignored")), key=plain)
        for table, names in zip((left, right), _unpaired(left, right, pairs), strict=True)
    )
    scored = [(_score(left, one, right, other), one, other) for one, other in product(lefts, rights)]
    found = []
    for (score, reason), one, other in sorted(scored, key=lambda entry: -entry[0][0]):
        if score >= _THRESHOLD and one in lefts and other in rights:
            found.append(Pair((one,), (other,), reason))
            lefts.remove(one)
            rights.remove(other)
    return found


def _score(left: Contents, one: str, right: Contents, other: str) -> tuple[float, str]:
    kinds, content = {left.columns[one].kind, right.columns[other].kind}, _likeness(left, [one], right, [other])
    if (len(kinds) > 1 and kinds & {"date", "vector"}) or (kinds == {"vector"} and not content):
        return 0.0, ""
    both_names = (left.name, right.name) == ((one,), (other,))
    named_alike = both_names and (content > 0 or kinds <= {"name", "person", "organisation"})
    by_kind = named_alike or (len(kinds) == 1 and kinds <= set(_DISTINCTIVE_KINDS))
    shared = set(header_words(one).split()) & set(header_words(other).split()) - _VAGUE_WORDS
    by_header = content > 0 and any(len(word) > 2 for word in shared)
    reason = "content" if content >= _THRESHOLD else "kind" if by_kind else "header and content"
    return content + _HINT * (by_kind + by_header), reason


def _grown(left: Contents, right: Contents, pair: Pair, pairs: Sequence[Pair]) -> Pair | None:
    """The pair with one more column on one side, as `street` and `town` make up an `address`, if that fits better."""
    scored = [(_likeness(left, wider.left, right, wider.right), wider) for wider in _wider(left, right, pair, pairs)]
    best, wider = max(scored, key=itemgetter(0), default=(0.0, None))
    return wider if best >= max(_THRESHOLD, _GROWTH * _likeness(left, pair.left, right, pair.right)) else None


def _wider(left: Contents, right: Contents, pair: Pair, pairs: Sequence[Pair]) -> Iterator[Pair]:
    for side, (table, free) in enumerate(zip((left, right), _unpaired(left, right, pairs), strict=True)):
        own, whole = (pair.left, pair.right) if side == 0 else (pair.right, pair.left)
        if len(whole) == 1 and not any(table.columns[name].kind in _NEVER_PARTS for name in own):
            for name in free:
                if table.columns[name].kind not in _NEVER_PARTS:
                    parts = table.in_reading_order([*own, name])
                    yield Pair(parts, whole, "content") if side == 0 else Pair(whole, parts, "content")


def _likeness(left: Contents, lefts: Sequence[str], right: Contents, rights: Sequence[str]) -> float:
    """From 0 to 1: the Bhattacharyya coefficient for words, and a Kolmogorov-Smirnov overlap for quantities."""
    one, other = left.columns[lefts[0]], right.columns[rights[0]]
    if len(lefts) == len(rights) == 1:
        if "vector" in (one.kind, other.kind):
            return float(len(one.centre) == len(other.centre))
        if one.kind == other.kind and one.kind in _QUANTITIES:
            return _overlap(_quantities(one, left.samples[one.name]), _quantities(other, right.samples[other.name]))
        if "date" in (one.kind, other.kind):
            return 0.0
    (words, shares), (other_words, other_shares) = left.words(lefts), right.words(rights)
    _, mine, theirs = np.intersect1d(words, other_words, assume_unique=True, return_indices=True)
    return float(np.sqrt(shares[mine] * other_shares[theirs]).sum())


def _beside_another_table(column: Column, sample: Sample) -> Column:
    """A column of unique identifiers is useless within one table, but is the best evidence for a link."""
    is_code = column.kind == "ignored" and judge(sample).kind == "identifier"
    return Column(column.name, "identifier") if is_code else column


def _word_rates(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """How often each word occurs per row of the table, so that a sparse column adds little to a full one."""
    words = pc.utf8_split_whitespace(sample.words).flatten()
    distinct, counts = np.unique(hash_strings(words.filter(pc.not_equal(words, ""))), return_counts=True)
    return distinct, counts * sample.filled / max(1, len(sample.cells) * sample.rows)


def _quantities(column: Column, sample: Sample) -> np.ndarray:
    return values(evidence(sample.cells, column, sample.settings).drop_null().cast(pa.float64()))


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    if not len(one) or not len(other):
        return 0.0
    points = np.concatenate([one, other])
    below = [np.searchsorted(np.sort(side), points, "right") / len(side) for side in (one, other)]
    return max(0.0, 1 - float(np.abs(below[0] - below[1]).max()) / (1 - _SAME_RANGE))
