"""The other names in a mention's document: a bag of their words, and the full name that a short one may stand for."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Shared, with_column, with_columns
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.statistics import USES, Statistics
from coref_spark.evidence.weighting import PRIOR_ROWS, bags_of, without_terms
from coref_spark.kernels.buffers import Packed, binaries, packed, places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import NAME, TOKEN, WORD, offsets

_WORDS = pa.schema([(name, pa.int64()) for name in ("document", "stem", "place")])
_ENDS = pa.schema([*_WORDS, ("block", pa.int64()), ("letters", pa.int64())])
_BAGS = pa.schema([("document", pa.int64()), ("around", pa.large_binary())])
_ANTECEDENTS = pa.schema([(name, pa.int64()) for name in ("form", "full_block", "full_letters")])
_LAST, _FIRST, _INSIDE, _ALONE = range(4)
"""The places of a word in its name. A short form is likelier to be the last word of a full name than the first."""


def with_names_around(prepared: Dataset, nearby: Dataset, reader: Reader, statistics: Shared[Statistics]) -> Dataset:
    """The `prepared` rows, with what they take from the `nearby` mentions, which are all those of their documents.

    The bag `around` is the most distinctive words of the names of a document that has several. A short form, and the
    full name that it stands for, get the `full_block` and `full_letters` of that name.
    """
    limit = reader.layout.limit(reader.layout.fields[reader.layout.find("around")])
    names = nearby.select("document", "names", "words")
    # Once their size is known, Spark can bring these to the text, and need not shuffle it.
    bags = names.map(_words, _WORDS).map_groups("document", partial(_bags, limit, statistics), _BAGS).cache()
    antecedents = names.map(_ends, _ENDS).map_groups("document", _antecedents, _ANTECEDENTS).cache()
    return with_column(prepared, "form", pa.int64(), _forms).join(bags, "document").join(antecedents, "form")


def bags_around(batch: Batch, joined: pa.ChunkedArray) -> Packed:
    names, words = batch.names
    own = Packed(offsets(names["words"]), hash_pairs(words["stem"], 0).astype(np.int32))
    return Packed(*without_terms(packed(joined, TOKEN), own))


def _forms(table: pa.Table) -> np.ndarray:
    """A key for the mentions of one name in one document."""
    return hash_pairs(values(table["document"]), packed(table["names"], NAME).data["block"].astype(np.int64))


def _words(table: pa.Table) -> pa.Table:
    starts, words = packed(table["words"], WORD)
    rows = np.repeat(np.arange(len(table)), np.diff(starts))
    is_first, is_last = (np.arange(len(words)) == ends[rows] for ends in (starts, starts[1:] - 1))
    places = np.select([is_first & is_last, is_last, is_first], [_ALONE, _LAST, _FIRST], _INSIDE)
    return pa.table([values(table["document"])[rows], words["stem"].copy(), places], schema=_WORDS)


def _ends(table: pa.Table) -> pa.Table:
    """The names of one word, and both ends of personal names: "Madrid" beside "Real Madrid" mostly means itself."""
    words, names = _words(table), packed(table["names"], NAME).data
    names, places = np.repeat(names, names["words"]), values(words["place"])
    is_wanted = (places == _ALONE) | (places < _INSIDE) & (names["personal"] > 0)
    return with_columns(words, _ENDS, block=names["block"].copy(), letters=names["letters"].copy()).filter(is_wanted)


def _antecedents(ends: pa.Table) -> pa.Table:
    """Of several full names, a short form stands for the most mentioned, and then for the least."""
    documents, stems, places, blocks, letters = map(values, ends.columns)
    keys = hash_pairs(documents, stems)
    _, which, uses = np.unique(hash_pairs(keys, blocks), return_inverse=True, return_counts=True)
    order = np.lexsort((letters, blocks, -uses[which], places, keys))
    starts = run_starts(keys[order])
    full, short = order[starts[:-1]], order[starts[1:] - 1]
    is_short_form = (places[full] < _INSIDE) & (places[short] == _ALONE)
    named, full = np.append(short[is_short_form], full[is_short_form]), np.tile(full[is_short_form], 2)
    forms, firsts = np.unique(hash_pairs(documents[named], blocks[named]), return_index=True)
    return pa.table([forms, blocks[full[firsts]], letters[full[firsts]]], schema=_ANTECEDENTS)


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
    return pa.table([several, binaries(bags)], schema=_BAGS)
