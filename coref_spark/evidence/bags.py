"""Mentions as parts: a parsed name and a weighted bag for each field."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.columns.kinds.date import as_days
from coref_spark.evidence import derived
from coref_spark.evidence.batch import Batch
from coref_spark.evidence.fields import Field
from coref_spark.evidence.levels import SURPRISAL_UNIT
from coref_spark.evidence.lexicon import generic_words
from coref_spark.evidence.names.aliases import mentions_in
from coref_spark.evidence.names_around import bags_around
from coref_spark.evidence.quantities import number_bags, vector_bags
from coref_spark.evidence.statistics import ACCOMPANIED, BEARERS, BLOCKS, WORDS, Statistics, salt
from coref_spark.evidence.weighting import PRIOR_ROWS, bags_of, interleave, weigh_terms
from coref_spark.kernels.buffers import Packed, frozen, packed
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import (
    AMBIGUITY_FLOOR,
    BAG,
    CROWD_SCALE,
    LATIN,
    SHARED_VALUE,
    TOKEN,
    VALUE,
    Parts,
    indexed,
    offsets,
)

Joined = Mapping[str, pa.ChunkedArray]
"""Bags that were made beforehand, by the kind of their field."""
SHARERS = 20
"""How many rows are taken to have a value such as `info@`, which all the staff of an office give."""
UNSEEN_BEARERS = 0.2
"""How many other names are expected to have a word that no other is seen to have."""
PRIOR_NAMES = 300
"""Names imagined beside the real ones, so that in a small file no name seems likely to recur by chance."""


def mention_parts(batch: Batch, statistics: Statistics, joined: Joined) -> Parts:
    (names, words), fields = batch.names, batch.reader.layout.fields
    _weigh_names(names, words, statistics)
    first = 1 + sum(field.kind == "value" for field in fields)
    found = [_bags(batch, field, statistics, joined) for field in fields[first:]]
    bags, values = np.zeros((len(names), len(fields)), BAG), np.empty((len(names), first - 1), VALUE)
    for number, field in enumerate(fields[1:first]):
        values[:, number] = _weighed_values(batch.values(field), field, statistics)
    bags["values"][:, 1:first] = values["length"] > 0
    bags["length"][:, [0, *range(first, len(fields))]] = np.column_stack(
        [names["words"] > 0, *(np.diff(field.starts) for field in found)]
    )
    bags["count"] = bags["length"] + bags["values"] > 0
    bags["count"][:, 0] = 1
    if (aliases := batch.reader.layout.find("aliases")) > 0:
        bags["count"][:, aliases] *= mentions_in(found[aliases - first])
    tokens = np.empty(sum(field.starts[-1] for field in found), TOKEN)
    parts = indexed(bags, tokens.view(), names[names["words"] > 0], words, values[values["length"] > 0])
    for number, own in enumerate(found, first):
        interleave(frozen(own), parts.token_starts[number : -1 : len(fields)].copy(), tokens)
    return parts


def _weighed_values(values: np.ndarray, field: Field, statistics: Statistics) -> np.ndarray:
    """Two rows that agree both have the value, so it counts as commoner only once a third row has it."""
    others = statistics.term_counts(field, values["id"]).clip(min=2) - 1
    others = np.maximum(others, SHARERS * (values["sort"] == SHARED_VALUE))
    surprisal = np.log((statistics.rows_with(field) + PRIOR_ROWS) / others) / SURPRISAL_UNIT
    values["surprisal"], values["specificity"] = (127.5 * surprisal).clip(0, 255), 255.5 / np.sqrt(others)
    return values


def _weigh_names(names: np.ndarray, words: np.ndarray, statistics: Statistics) -> None:
    mentions = statistics.name_counts(names["block"], BLOCKS)
    names["crowd"] = (CROWD_SCALE * np.log(mentions)).round().clip(max=255)
    names["inflects"] = (names["script"] != LATIN) | (statistics.inflection > 0)
    imagined = statistics.generic * np.isin(words["text"], generic_words())
    bearers = statistics.unseen * statistics.name_counts(words["stem"], BEARERS) + imagined
    words["rarity"] = 255.5 / (1 + np.log(bearers))
    distinct = np.log(statistics.unseen * statistics.name_counts(np.zeros(1, np.int64), WORDS) / 2 + PRIOR_NAMES)
    shares = np.log(bearers - 1 + UNSEEN_BEARERS) - distinct  # a name is one of the bearers of its own words
    by_chance = distinct + np.bincount(np.repeat(np.arange(len(names)), names["words"]), shares, len(names))
    names["ambiguity"] = (CROWD_SCALE * (by_chance - AMBIGUITY_FLOOR)).clip(0, 255)
    share = np.repeat(mentions, names["words"]) / statistics.name_counts(words["stem"], ACCOMPANIED)
    words["dominance"] = 255.5 * share.clip(max=1)


def _bags(batch: Batch, field: Field, statistics: Statistics, joined: Joined) -> Packed:
    if field.is_counted:
        counts, limit = (statistics.terms, statistics.rows_with(field)), batch.reader.layout.limit(field)
        return Packed(*weigh_terms(frozen(batch.terms(field)), salt(field), *counts, limit, field.kind != "category"))
    given = joined.get(field.kind, pa.nulls(len(batch.table), pa.large_binary()))
    if field.column is None or field.kind == "aliases":
        return _with_distinct(batch, packed(given, TOKEN)) if field.kind == "apart" else packed(given, TOKEN)
    match field.kind:
        case "around":
            return bags_around(batch, given)
        case "number":
            return number_bags(batch.cells(field.column), field.column)
        case "date":
            return number_bags(as_days(batch.cells(field.column)), field.column)
        case "vector" if field.derivation:
            return derived.derived_bags(batch, field, statistics.vectors)
        case "vector":
            return vector_bags(batch.cells(field.column), field.column)
    present, hashes = batch.exact_values(field.column)
    return bags_of(offsets(present), hashes & ~1, 1.0)


def distinct_tokens(hashes: np.ndarray, number: int) -> np.ndarray:
    """The ids that stand for these values of the column at `number` in `features.distinct`."""
    return (hash_pairs(hashes, number) & ~1).astype(TOKEN["id"])


def _with_distinct(batch: Batch, apart: Packed) -> Packed:
    """A value on which an entity's mentions must differ is both sides of a constraint, so it clashes with itself."""
    rows, tokens = [np.repeat(np.arange(len(batch.table)), np.diff(apart.starts))], [apart.data]
    for number, name in enumerate(batch.reader.layout.settings.distinct):
        present, hashes = batch.exact_values(Column(name, "category"))
        for side in (0, 1):
            rows.append(np.flatnonzero(present))
            tokens.append(bags_of(offsets(present), distinct_tokens(hashes, number) | side, 1.0).data)
    owners = np.concatenate(rows)
    lengths = np.bincount(owners, minlength=len(batch.table))
    return Packed(offsets(lengths), np.concatenate(tokens)[np.argsort(owners, kind="stable")])
