"""The name of each entity: of its spellings, one that is common, full, regular and typical of the others."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.kernels.buffers import run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.kernels.hex_ids import as_ids
from coref_spark.kernels.parts import offsets
from coref_spark.tables.portable import TEXT

NAMED = pa.schema([("entity", pa.int64()), ("name", TEXT), ("official", pa.bool_())])
"""A mention. An `official` name, as a reference list gives it, comes before all others."""
ENTITIES = pa.schema([("entity_id", TEXT), ("name", TEXT), ("aliases", pa.list_(TEXT)), ("size", pa.int64())])
_ODD_NAME = 0.4
"""Each oddity of a spelling multiplies its merit by this."""
_ODDITIES = (",", r"\.|(^| )\pL( |$)", r"(?i)^the ", r"[(/]|  ")
"""These match a name that is inverted, is shortened, has an article, or carries a remark."""


def name_entities(mentions: pa.Table) -> pa.Table:
    """Of an entity's spellings the best is its name, and the others that are not blank are its aliases."""
    entities, written = values(mentions["entity"]), whole(pc.utf8_trim_whitespace(mentions["name"].fill_null("")))
    spellings = hash_strings(written)
    _, firsts, which, uses = np.unique(
        hash_pairs(entities, spellings), return_index=True, return_inverse=True, return_counts=True
    )
    official = np.bincount(which, values(mentions["official"])) > 0
    entities, names = entities[firsts], written.take(firsts)
    lengths, merit = values(pc.utf8_length(names)), np.zeros(len(names))
    if (contested := _totals(entities, np.ones(len(entities))) > 1).any():
        merit[contested] = _merit(entities[contested], names.filter(contested), uses[contested])
    order = np.lexsort((spellings[firsts], -lengths, -merit, ~official, lengths == 0, entities))
    starts = run_starts(entities[order])
    best, is_alias = order[starts[:-1]], lengths[order] > 0
    is_alias[starts[:-1]] = False
    columns = {
        "entity_id": as_ids(entities[best], "e"),
        "name": names.take(pa.array(best, mask=lengths[best] == 0)),
        "aliases": pa.ListArray.from_arrays(offsets(is_alias)[starts].astype(np.int32), names.take(order[is_alias])),
        "size": np.add.reduceat(uses[order], starts[:-1]),
    }
    return pa.table(columns, schema=ENTITIES)


def _merit(entities: np.ndarray, names: pa.Array, uses: np.ndarray) -> np.ndarray:
    """A short form lends its uses to the full one, since they share a word: ten of "Blair" speak for "Tony Blair"."""
    support, inflected = _word_support(entities, names, uses)
    fullness = np.where(values(pc.match_substring(names, " ")), 4, 1)
    oddities = inflected + 2 * values(pc.utf8_is_lower(names)) + values(pc.utf8_is_upper(names))
    oddities += sum(values(pc.match_substring_regex(names, pattern)) for pattern in _ODDITIES)
    return np.sqrt(uses * support) * fullness * _ODD_NAME**oddities


def _word_support(entities: np.ndarray, names: pa.Array, uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often the entity uses a name's words, on average, and whether one is the plural or possessive of another."""
    split = pc.utf8_split_whitespace(pc.replace_substring(pc.utf8_lower(names), ",", ""))
    owners, words = values(pc.list_parent_indices(split)), split.flatten()
    keys, stems = (
        hash_pairs(hash_strings(texts), entities[owners])
        for texts in (words, pc.replace_substring_regex(words, "['’]?s$", ""))
    )
    counts = _totals(np.concatenate([keys, stems]), np.concatenate([uses[owners], np.zeros(len(stems))]))
    of_word, of_stem = np.split(counts, 2)
    inflected = np.bincount(owners, (keys != stems) & (of_stem >= of_word), len(names)) > 0
    return np.bincount(owners, of_word, len(names)) / np.bincount(owners, minlength=len(names)), inflected


def _totals(keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each key, the sum of the weights of all that equal it."""
    which = np.unique(keys, return_inverse=True)[1]
    return np.bincount(which, weights)[which]
