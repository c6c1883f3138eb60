"""How common each term and each name is in a corpus."""

import zlib
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence import derived
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.fields import Field
from coref_spark.evidence.names.parsing import Names, parse_names
from coref_spark.evidence.prepared import Prepared, carried_cells
from coref_spark.evidence.weighting import count_terms, table_size
from coref_spark.kernels.buffers import packed, run_starts, values, whole
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import NAME, WORD

ROWS, BEARERS, USES, BLOCKS, ACCOMPANIED, WORDS = range(6)
"""What is counted: the rows with a field; the names that have a word; its mentions; the mentions of a block; a word's
mentions in names of several words; the words of all the distinct names."""
GENERIC_BEARERS = 15
"""A small file cannot show that a generic word is common."""
_MERGES = {"mentions": np.add, "opens": np.add, "full": np.add, "least_text": np.minimum, "most_text": np.maximum}
_STEMS = pa.schema([(name, pa.int64()) for name in ("pair", "stem", "block", *_MERGES)])


class _Totals(NamedTuple):
    """Totals over the names, which follow the hashed counts in one tally."""

    named: int
    """Mentions that have a name."""
    lone: int
    """Those whose name no other has."""
    full: int
    """Those with several words."""
    frequent: int
    """Names of several words that have _FREQUENT mentions."""
    varied: int
    """Those whose first word is spelled in several ways."""
    words: int
    """The words of all the distinct names."""


_TOTALS, _FREQUENT = len(_Totals._fields), 4


@dataclass(frozen=True)
class Statistics:
    """Two hashed tables of counts. A run stores them, so that an update weighs new mentions as it did the old."""

    terms: np.ndarray
    names: np.ndarray
    mentions: int
    namesakes: float
    """From 0, where many names occur once as in running text, to 1, where full names recur and must be told apart."""
    inflection: float
    """From 0 to 1, where names change their endings with the grammar."""
    unseen: float
    """How many names are taken to have a word, for each that is seen to."""
    vectors: derived.Fitted
    generic: int = 0
    """How many more are taken to have a word such as `Systems`. A run of an earlier format has none."""

    def rows_with(self, field: Field) -> int:
        return int(self.terms[_slots(self.terms, np.array([salt(field)]), ROWS)[0]])

    def term_counts(self, field: Field, terms: np.ndarray) -> np.ndarray:
        """The rows that have each term, as `weighting.slot` finds them."""
        return self.terms[((terms.astype(np.int64) >> 1) + salt(field)) & (len(self.terms) - 1)]

    def name_counts(self, keys: np.ndarray, what: int) -> np.ndarray:
        return self.names[_slots(self.names, keys, what)].clip(min=1)


def salt(field: Field) -> int:
    """What moves a field's terms to slots of their own. It knows a column by its rank, if it has one."""
    if field.column and field.column.rank and not field.kind.startswith("row_"):
        return zlib.crc32(f"{field.column.rank}{field.vocabulary.removeprefix(field.column.name)}".encode())
    return zlib.crc32(field.vocabulary.encode())


def count_corpus(prepared: Dataset, reader: Reader, mentions: int) -> Statistics:
    size = table_size(mentions, reader.layout.settings.most_bits(mentions))
    terms, (names, totals) = tally_terms(prepared, reader, size), tally_names(prepared, size)
    vectors = derived.fit_vectors(carried_cells(prepared), reader, mentions)
    traits = _namesakes(totals), _inflection(totals), _unseen(totals)
    return Statistics(terms, names, mentions, *traits, vectors, GENERIC_BEARERS)


def tally_terms(prepared: Dataset, reader: Reader, size: int) -> np.ndarray:
    return prepared.sum(partial(_tally_terms, reader), size, np.int32)


def tally_names(prepared: Dataset, size: int) -> tuple[np.ndarray, _Totals]:
    named = prepared.select("names", "words", *(name for name in prepared.schema.names if name.startswith("items:")))
    names = (
        named.map(_stems, _STEMS).map_groups("pair", _merge_stems, _STEMS).sum(_tally_names, size + _TOTALS, np.int32)
    )
    return names[:size], _Totals(*names[size:].tolist())


def _unseen(totals: _Totals) -> float:
    """A file of a few names, each with very many mentions, was drawn by name: that no other has a word says little."""
    return round(float(np.clip(min(600, totals.named / 5) / max(totals.words, 1), 1, 10)), 2)


def _namesakes(totals: _Totals) -> float:
    """The next mention brings a new name as often as a name occurs just once (Good and Turing).

    That share also falls as running text grows, but text never consists of full names alone.
    """
    novelty = (totals.lone + 1) / (totals.named + 12)
    recurring = np.clip(np.log(0.15 / novelty) / np.log(0.15 / 0.025), 0, 1)
    return round(float(recurring * np.clip((totals.full / max(totals.named, 1) - 0.6) / 0.3, 0, 1)), 4)


def _inflection(totals: _Totals) -> float:
    """From how many of the frequent full names have a first word that is spelled in several ways."""
    return round(float(np.clip((totals.varied / (totals.frequent + 5) - 0.15) / 0.2, 0, 1)), 4)


def _slots(table: np.ndarray, keys: np.ndarray, what: int) -> np.ndarray:
    return hash_pairs(keys, what) & (len(table) - 1)


def _tally_terms(reader: Reader, table: pa.Table, counts: np.ndarray) -> None:
    batch = Prepared(reader, table)
    for field in {salt(field): field for field in reader.layout.evidence if field.is_counted}.values():
        terms = batch.all_terms(field)
        count_terms(terms, salt(field), counts)
        counts[_slots(counts, np.array([salt(field)]), ROWS)] += np.count_nonzero(np.diff(terms.starts))


def _stems(table: pa.Table) -> pa.Table:
    """The items of lists, such as co-authors, count as bearers: a file of few names says little of how rare each is."""
    names, words, *lists = table.columns
    listed = [_stems_of(parse_names(whole(cells).flatten().unique()), 0) for cells in lists]
    own = _stems_of(Names(packed(names, NAME).data, packed(words, WORD).data), 1)
    return _merge_stems(pa.concat_tables([own, *listed]))


def _stems_of(parsed: Names, mentions: int) -> pa.Table:
    names, words = parsed
    blocks, opens = np.repeat(names["block"], names["words"]), np.zeros(len(words), np.int64)
    opens[(np.cumsum(names["words"], dtype=np.int64) - names["words"])[names["words"] > 0]] = mentions
    stems, full = words["stem"].copy(), opens * np.repeat(names["words"] > 1, names["words"])
    texts = words["text"].astype(np.int64)
    columns = [hash_pairs(blocks, stems), stems, blocks, np.full(len(words), mentions), opens, full, texts, texts]
    return pa.table(columns, schema=_STEMS)


def _merge_stems(table: pa.Table) -> pa.Table:
    if not len(table):
        return table
    order = np.argsort(pairs := values(table["pair"]))
    firsts = run_starts(pairs[order])[:-1]
    keys = [values(table[name])[order[firsts]] for name in ("pair", "stem", "block")]
    merged = [merge.reduceat(values(table[name])[order], firsts) for name, merge in _MERGES.items()]
    return pa.table([*keys, *merged], schema=_STEMS)


def _tally_names(table: pa.Table, totals: np.ndarray) -> None:
    counts, (stems, blocks, mentions, opens, full, least, most) = totals[:-_TOTALS], map(values, table.columns[1:])
    tallies = [(stems, BEARERS, 1), (stems, USES, mentions), (stems, ACCOMPANIED, mentions - opens + full)]
    for keys, what, amounts in [*tallies, (blocks, BLOCKS, opens), (np.zeros(1, np.int64), WORDS, len(table))]:
        np.add.at(counts, _slots(counts, keys, what), np.asarray(amounts, counts.dtype))
    found = _Totals(
        named=opens.sum(),
        lone=(opens == 1).sum(),
        full=full.sum(),
        frequent=(full >= _FREQUENT).sum(),
        varied=((full >= _FREQUENT) & (least != most)).sum(),
        words=len(table),
    )
    totals[-_TOTALS:] += np.array(found, totals.dtype)
