"""The other names in a mention's document, as a bag of their words."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Shared
from coref_spark.evidence.batch import Batch, Reader
from coref_spark.evidence.statistics import USES, Statistics
from coref_spark.evidence.weighting import PRIOR_ROWS, bags_of, without_terms
from coref_spark.kernels.buffers import Packed, binaries, packed, places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import TOKEN, WORD, offsets

_WORDS = pa.schema([("document", pa.int64()), ("stem", pa.int64()), ("opens", pa.bool_())])
_BAGS = pa.schema([("document", pa.int64()), ("neighbours", pa.large_binary())])


def document_bags(prepared: Dataset, reader: Reader, statistics: Shared[Statistics]) -> Dataset:
    """For each document with several mentions, the most telling words of their names."""
    limit = reader.layout.limit(reader.layout.fields[reader.layout.find("neighbours")])
    words = prepared.select("document", "words").map(_words, _WORDS)
    return words.map_groups("document", partial(_bags, limit, statistics), _BAGS)


def neighbour_bags(batch: Batch, joined: pa.ChunkedArray) -> Packed:
    names, words = batch.names
    own = Packed(offsets(names["words"]), hash_pairs(words["stem"], 0).astype(np.int32))
    return Packed(*without_terms(packed(joined, TOKEN), own))


def _words(table: pa.Table) -> pa.Table:
    starts, words = packed(table["words"], WORD)
    opens = np.zeros(len(words) + 1, bool)
    opens[starts] = True
    documents = np.repeat(values(table["document"]), np.diff(starts))
    return pa.table([documents, words["stem"].copy(), opens[:-1]], schema=_WORDS)


def _bags(limit: int, statistics: Shared[Statistics], table: pa.Table) -> pa.Table:
    documents, stems, opens = (values(column) for column in table.columns)
    several, mentions = np.unique(documents[opens], return_counts=True)
    wanted = np.isin(documents, several[mentions > 1])
    documents, stems = documents[wanted], stems[wanted]
    _, firsts, repeats = np.unique(hash_pairs(documents, stems), return_index=True, return_counts=True)
    documents, stems = documents[firsts], stems[firsts]
    uses = statistics.value.name_counts(stems, USES)
    weights = (np.log((statistics.value.mentions + PRIOR_ROWS) / uses).clip(min=0.01) * (1 + np.log(repeats))).round(4)
    elsewhere = uses > repeats
    order = np.lexsort((stems, -weights, ~elsewhere, documents))
    starts = run_starts(documents[order])
    kept = order[places_in_runs(documents[order]) < limit]
    bags = bags_of(offsets(np.diff(starts).clip(max=limit)), hash_pairs(stems[kept], 0) | 1, weights[kept])
    return pa.table([documents[order[starts[:-1]]], binaries(bags)], schema=_BAGS)
