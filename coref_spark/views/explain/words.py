"""What a field's share rests on, in words: the nearest values of the two sides, or the terms that they share.

Bags hold only hashes, so the mentions' own words are hashed again.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import shown
from coref_spark.evidence import channels as ch
from coref_spark.evidence.batch import Batch
from coref_spark.evidence.fields import Field
from coref_spark.evidence.words import split_words
from coref_spark.kernels.buffers import Packed, values, whole
from coref_spark.kernels.forest import COUNT
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import Parts, offsets
from coref_spark.scoring.comparing import level_dots, measure_parts
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.views.explain.sample import Sample
from coref_spark.wording import clipped

LEVELS = ("equal", "another form", "one typing error apart", "similar", "different")
"""The nearest first."""
EQUAL, _, _ONE_EDIT, _, DIFFERENT = range(len(LEVELS))
_RARE, _COMMON = 0.4, 0.1
"""Bounds on the specificity: at most seven rows have the value, or more than a hundred."""
_LONGEST, _COMPARED = 40, 16
SHOWN = 8
_SEPARATORS = r"[^\pL\pM\pN'’ʼ\x{ad}\x{200c}\x{200d}]+"
_WHOLE_VALUES = ("list", "category", "doc_id", "entity_type")


def pairs_by_level(channels: ch.Channels, field: int, dots: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """For each two parts that were measured, how many pairs of their mentions are at each of the LEVELS."""
    channel = ch.FIELD_CHANNEL + field
    inexact = level_dots(channels, channel, dots)[:, [ch.VARIANT, ch.TYPO, ch.SIMILAR]]
    near = np.column_stack([dots[:, channel], inexact])
    return np.column_stack([near, sums[:, :, COUNT, channel].prod(axis=1) - near.sum(axis=1)])


def nearest_values(sample: Sample, field: int, sums: Parts, sides: list[np.ndarray]) -> tuple[str, str]:
    """The nearest level that occurs across the sides, both of which have values, and two cells that show it."""
    channels, (column,) = sample.job.layout.channels, sample.job.layout.fields[field].columns
    rows, uses = _commonest_pairs(sample.parts, field, sides)
    measured = measure_parts(sample.parts, rows[:, 0], rows[:, 1], channels)
    levels = pairs_by_level(channels, field, *measured).argmax(axis=1)
    example = np.lexsort((-uses, levels))[0]
    cells = as_text(sample.rows[column.name].take(rows[example])).to_pylist()
    dots, totals = measure_parts(sums, np.array([0]), np.array([1]), channels)
    level, (pairs,) = levels[example], pairs_by_level(channels, field, dots, totals)
    words = "one digit apart" if level == _ONE_EDIT and column.kind in ("number", "date") else LEVELS[level]
    if (share := pairs[level] / pairs.sum()) < 0.995:
        words += f" in {share:.0%} of pairs" if share >= 0.01 else " in under 1% of pairs"
    if level == EQUAL and pairs[EQUAL]:
        specificity = level_dots(channels, ch.FIELD_CHANNEL + field, dots)[0, ch.SPECIFICITY] / pairs[EQUAL]
        words += ", and rare" if specificity > _RARE else ", but common" if specificity < _COMMON else ""
    if level != DIFFERENT and (share := pairs[DIFFERENT] / pairs.sum()) > 0.5:
        words += f"; different in {min(share, 0.99):.0%}"
    return words, " against ".join(dict.fromkeys(clipped((cell or "").strip(), _LONGEST) for cell in cells))


def _commonest_pairs(parts: Parts, field: int, sides: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows, and how many pairs each stands for. The commonest shared value is always among them."""
    starts, chosen = parts.value_starts[field :: parts.bags.shape[1]], []
    filled = [rows[parts.bags["values"][rows, field] > 0] for rows in sides]
    ids = [parts.values["id"][starts[rows]].tolist() for rows in filled]
    left, right = counts = [Counter(own) for own in ids]
    commonest = max(sorted(left.keys() & right.keys()), key=lambda id_: left[id_] * right[id_], default=None)
    for rows, own, uses in zip(filled, ids, counts, strict=True):
        bearers = dict(zip(own, rows.tolist(), strict=True))
        ranked = sorted((id_ != commonest, -count, id_) for id_, count in uses.items())
        chosen.append([(bearers[id_], uses[id_]) for _, _, id_ in ranked[:_COMPARED]])
    pairs = np.array(list(product(*chosen)))
    return pairs[:, :, 0], pairs[:, :, 1].prod(axis=1)


def shared_terms(
    sample: Sample, field: Field, left: np.ndarray, right: np.ndarray, sides: list[np.ndarray]
) -> list[str] | None:
    """What the two bags share, the weightiest first, or None. For a number or a date, the range of each side."""
    if field.kind in ("number", "date"):
        return [" against ".join(_range(sample, field, rows) for rows in sides)]
    if field.kind == "vector":
        return [f"cosine {_cosine(left, right):.2f}"]
    shared, at_left, at_right = np.intersect1d(left["id"] >> 1, right["id"] >> 1, return_indices=True)
    if not len(shared):
        return None
    heaviest = shared[np.argsort(-left["weight"][at_left] * right["weight"][at_right], kind="stable")[:SHOWN]]
    if field not in sample.spellings:
        sample.spellings[field] = _spellings(sample, field)
    return [sample.spellings[field][token] for token in heaviest.tolist() if token in sample.spellings[field]]


def _spellings(sample: Sample, field: Field) -> dict[int, str]:
    """The commonest way in which each token is written."""
    counts: Counter[tuple[int, str]] = Counter()
    column = sample.job.layout.fields[0].column if field.kind == "around" else field.column
    for table in sample.nearby.stream() if sample.nearby and field.kind == "around" else [sample.rows]:
        batch = Batch(sample.job.reader, table)
        if column and column.name in table.column_names and field.kind != "row_words":
            cells = shown(table[column.name], column, sample.job.reader.settings)
        else:
            cells = batch.text(field) if field.kind == "row_words" else batch.cells(column)
        for texts, uses, terms in _hashed(sample, field, _pieces(field, cells)):
            single = np.flatnonzero(np.diff(terms.starts) == 1)
            found = zip((terms.data[terms.starts[single]] >> 1).tolist(), texts.take(single).to_pylist(), strict=True)
            counts.update(dict(zip(found, uses[single].tolist(), strict=True)))
    rarest_first = sorted((uses, text, token) for (token, text), uses in counts.items())
    return {token: text for _, text, token in rarest_first}


def _pieces(field: Field, cells: pa.Array) -> pa.Array:
    if field.kind in _WHOLE_VALUES:
        return (cells.flatten() if field.kind == "list" else cells).drop_null()
    return pc.utf8_trim(pc.split_pattern_regex(cells.drop_null(), _SEPARATORS).flatten(), "'’")


def _hashed(sample: Sample, field: Field, pieces: pa.Array) -> Iterable[tuple[pa.Array, np.ndarray, Packed]]:
    """Distinct pieces, their uses and their terms. Then the same for the pairs of characters in unspaced text."""
    for _ in range(2):
        texts, uses = pc.value_counts(pieces).flatten()
        terms = _terms(sample, field, texts)
        yield texts, values(uses), terms
        unspaced = texts.filter(np.diff(terms.starts) > 1).to_pylist()
        pieces = pa.array([text[at : at + 2] for text in unspaced for at in range(len(text) - 1)], TEXT)


def _terms(sample: Sample, field: Field, texts: pa.Array) -> Packed:
    assert field.column is not None
    if field.kind == "around":
        names, words = Batch(sample.job.reader, pa.table({"name": texts})).names
        return Packed(offsets(names["words"]), hash_pairs(words["stem"], 0).astype(np.int32))
    if field.kind == "row_words":
        return split_words(texts)
    cells = pa.ListArray.from_arrays(np.arange(len(texts) + 1), texts) if field.kind == "list" else texts
    batch = Batch(sample.job.reader, pa.table({field.column.name: cells}))
    if field.is_counted:
        return batch.all_terms(field)
    present, hashes = batch.exact_values(field.column)
    return Packed(offsets(present), hashes.astype(np.int32))


def _range(sample: Sample, field: Field, rows: np.ndarray) -> str:
    assert field.column is not None
    table = sample.rows.take(rows)
    numbers = values(Batch(sample.job.reader, table).cells(field.column))
    if not np.isfinite(numbers).any():
        return "none"
    ends = as_text(whole(table[field.column.name].take([np.nanargmin(numbers), np.nanargmax(numbers)])))
    return " to ".join(dict.fromkeys(ends.to_pylist()))


def _cosine(left: np.ndarray, right: np.ndarray) -> float:
    _, at_left, at_right = np.intersect1d(left["id"], right["id"], return_indices=True)
    lengths = np.linalg.norm(left["weight"]) * np.linalg.norm(right["weight"])
    return float(left["weight"][at_left] @ right["weight"][at_right] / lengths) if lengths else 0.0
