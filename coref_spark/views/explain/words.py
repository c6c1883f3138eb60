"""The words behind a field's share. Bags hold only hashes, so the mentions' own words are hashed again."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import shown
from coref_spark.evidence.batch import Batch
from coref_spark.evidence.fields import Field
from coref_spark.evidence.words import split_words
from coref_spark.kernels.buffers import Packed, values, whole
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets
from coref_spark.tables.portable import TEXT, as_text
from coref_spark.views.explain.sample import Sample

SHOWN = 8
_SEPARATORS = r"[^\pL\pM\pN'’ʼ\x{ad}\x{200c}\x{200d}]+"
_WHOLE_VALUES = ("list", "category", "doc_id", "entity_type")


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
    column = sample.job.layout.fields[0].column if field.kind == "neighbours" else field.column
    for table in sample.around.stream() if sample.around and field.kind == "neighbours" else [sample.rows]:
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
    if field.kind == "neighbours":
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
