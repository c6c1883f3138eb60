"""The other names in a mention's document: a bag of their words, and the full name that a short one may stand for."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.statistics import USES, Statistics
from coref_spark.evidence.weighting import PRIOR_ROWS, bags_of, without_terms
from coref_spark.kernels.buffers import Packed, binaries, packed, places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import NAME, TOKEN, WORD, offsets

_WORDS = pa.schema([(name, pa.int64()) for name in ("document", "stem", "block", "letters", "personal", "place")])
_BAGS = pa.schema([("document", pa.int64()), ("neighbours", pa.large_binary()), ("antecedents", pa.large_binary())])
_LAST, _FIRST, _INSIDE, _ALONE = range(4)
"""The places of a word in its name. A short form is likelier to be the last word of a full name than the first."""
_ANTECEDENT = np.dtype([("of", "i8"), ("block", "i8"), ("letters", "i8")])
"""A full name, and the block of a name in the same document that stands for it. Its own block is listed too."""


def document_bags(prepared: Dataset, reader: Reader, statistics: Shared[Statistics]) -> Dataset:
    """For each document with several mentions, the most distinctive words of their names."""
    limit = reader.layout.limit(reader.layout.fields[reader.layout.find("neighbours")])
    words = prepared.select("document", "names", "words").map(_words, _WORDS)
    return words.map_groups("document", partial(_bags, limit, statistics), _BAGS)


def neighbour_bags(batch: Batch, joined: pa.ChunkedArray) -> Packed:
    names, words = batch.names
    own = Packed(offsets(names["words"]), hash_pairs(words["stem"], 0).astype(np.int32))
    return Packed(*without_terms(packed(joined, TOKEN), own))


def antecedents_of(names: np.ndarray, joined: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a short form or its full name, with the `block` and `letters` of that full name."""
    starts, found = packed(joined, _ANTECEDENT)
    rows = np.repeat(np.arange(len(names)), np.diff(starts))
    is_own = found["of"] == names["block"][rows]
    return rows[is_own], found[is_own]


def _words(table: pa.Table) -> pa.Table:
    (starts, words), names = packed(table["words"], WORD), packed(table["names"], NAME).data
    rows = np.repeat(np.arange(len(table)), np.diff(starts))
    is_first, is_last = (np.arange(len(words)) == ends[rows] for ends in (starts, starts[1:] - 1))
    places = np.select([is_first & is_last, is_last, is_first], [_ALONE, _LAST, _FIRST], _INSIDE)
    of_names = [names[field][rows] for field in ("block", "letters", "personal")]
    return pa.table([values(table["document"])[rows], words["stem"].copy(), *of_names, places], schema=_WORDS)


def _antecedents(words: pa.Table, documents: np.ndarray) -> pa.Array:
    """For each of these documents, which are in order. Among equally likely full names, the least is taken.

    Only a personal name is one: "Madrid" beside "Real Madrid" mostly means itself.
    """
    owners, stems, blocks, letters, personal, places = map(values, words.columns)
    order = np.lexsort((letters, blocks, places, keys := hash_pairs(owners, stems)))
    starts = run_starts(keys[order])
    full, short = order[starts[:-1]], order[starts[1:] - 1]
    is_short_form = (places[full] < _INSIDE) & (places[short] == _ALONE) & (personal[full] > 0)
    named, full = np.append(short[is_short_form], full[is_short_form]), np.tile(full[is_short_form], 2)
    kept = np.argsort(owners[full], kind="stable")
    found = np.rec.fromarrays([blocks[named[kept]], blocks[full[kept]], letters[full[kept]]], _ANTECEDENT)
    return binaries(Packed(np.append(np.searchsorted(owners[full[kept]], documents), len(kept)), np.asarray(found)))


def _bags(limit: int, statistics: Shared[Statistics], table: pa.Table) -> pa.Table:
    documents = values(table["document"])
    several, mentions = np.unique(documents[np.isin(values(table["place"]), (_FIRST, _ALONE))], return_counts=True)
    table = table.filter(np.isin(documents, several := several[mentions > 1]))
    documents, stems = values(table["document"]), values(table["stem"])
    _, firsts, repeats = np.unique(hash_pairs(documents, stems), return_index=True, return_counts=True)
    documents, stems = documents[firsts], stems[firsts]
    uses = statistics.value.name_counts(stems, USES)
    weights = (np.log((statistics.value.mentions + PRIOR_ROWS) / uses).clip(min=0.01) * (1 + np.log(repeats))).round(4)
    elsewhere = uses > repeats
    order = np.lexsort((stems, -weights, ~elsewhere, documents))
    starts = run_starts(documents[order])
    kept = order[places_in_runs(documents[order]) < limit]
    bags = bags_of(offsets(np.diff(starts).clip(max=limit)), hash_pairs(stems[kept], 0) | 1, weights[kept])
    return pa.table([several, binaries(bags), _antecedents(table, several)], schema=_BAGS)
