"""How alike the contents of two tables' columns are, judged from bounded samples."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.recognition import judge
from coref_spark.columns.samples import Sample, draw
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD

SAMPLED_CELLS = 3000
_QUANTITIES = ("number", "date")
_SAME_RANGE = 0.6
"""Ages and house numbers overlap too, so two columns of quantities must overlap by more than this to count at all."""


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

    def is_noise(self, name: str) -> bool:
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


def likeness(left: Contents, lefts: Sequence[str], right: Contents, rights: Sequence[str]) -> float:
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
