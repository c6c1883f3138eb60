"""Several batches as one, in which a later batch has the last word on a mention or a pair.

A mistake that a later batch takes back then never reaches the run, and costs no entity its id.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.given import read_given
from coref_spark.columns.mentions import understand_again
from coref_spark.constraints.amending import among, without_lapsed
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine, with_columns
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.store.checksums import digest
from coref_spark.tables.keyed import distinct, keys_of, picked
from coref_spark.tables.provenance import LINE, LINE_BITS, Provenance
from coref_spark.tables.recasting import alike
from coref_spark.updating.patching import check_columns_of, patched, without_rows
from coref_spark.updating.removals import Removals


@dataclass(frozen=True)
class Changes:
    """What one update takes. A mention that is in both `mentions` and `removals` is removed."""

    mentions: Mentions | None = None
    removals: Removals | None = None
    constraints: Constraints = field(default_factory=Constraints)


def fold(
    batches: Sequence[Changes], settings: InputSettings, known: tuple[Column, ...], stored: StoredRun | None
) -> Changes:
    """`batches` are in order, the oldest first."""
    mentions = [batch.mentions for batch in batches if batch.mentions]
    if len(mentions) > 1:
        mentions = [_overlaid(batches, settings, known, stored)]
    constraints = reduce(_overruled, (batch.constraints for batch in batches))
    return Changes(mentions[0] if mentions else None, reduce(_still_removed, batches, None), constraints)


def without_removed(engine: Engine, batch: Changes, settings: InputSettings, known: tuple[Column, ...]) -> Changes:
    """The batch with its removals carried out, for a first run."""
    if not batch.mentions or not batch.removals:
        return batch
    gone = among(engine, np.unique(batch.constraints.keys), batch.removals.keys)
    rows = picked(batch.mentions.rows, batch.removals.keys, "anti")
    mentions = understand_again(batch.mentions.given[""], rows, settings, batch.mentions.columns, known)
    return Changes(mentions, None, without_lapsed(batch.constraints, gone))


def _overlaid(
    batches: Sequence[Changes], settings: InputSettings, known: tuple[Column, ...], stored: StoredRun | None
) -> Mentions:
    """Each batch is laid over those before it and over the stored rows, so that a column that it lacks is kept."""
    first, *later = (batch.mentions for batch in batches if batch.mentions)
    given, rows, columns = first.given[""], first.rows, known or first.columns
    if stored:
        given, rows = read_given(stored.engine, stored.run)[""], stored.table("mentions")
        for mentions in (first, *later):
            check_columns_of(mentions, {"": given}, rows)
        keys = keys_of(first.rows).union(*(keys_of(mentions.rows) for mentions in later))
        rows = picked(rows, distinct(keys), "inner").cache()
    composed = [column for column in columns if column.parts]
    for batch in batches:
        if (new := batch.mentions) and (patch := patched(given, rows, new.given[""], new, composed, settings)):
            rows, edited = alike(rows, patch.rows)
            given, rows = patch.given, picked(rows, keys_of(edited).cache(), "anti").union(edited).cache()
        if batch.removals:
            given, rows = without_rows(given, batch.removals.keys), picked(rows, batch.removals.keys, "anti")
    return understand_again(given, rows, settings, columns, known)


def _still_removed(earlier: Removals | None, batch: Changes) -> Removals | None:
    if earlier is None:
        return batch.removals
    keys = earlier.keys.join(keys_of(batch.mentions.rows), "key", "anti") if batch.mentions else earlier.keys
    digests = [each and each.digest for each in (earlier, batch.mentions, batch.removals)]
    return Removals(distinct(keys.union(batch.removals.keys)) if batch.removals else keys.cache(), digest(digests))


def _overruled(earlier: Constraints, later: Constraints) -> Constraints:
    """An update applies withdrawals first, so the earlier rows that they overrule must go here."""
    if not len(earlier) or not len(later):
        return earlier if len(earlier) else later
    withdrawn = np.isin(earlier.pairs, later.pairs[later.says("withdraw")])
    reweighed = earlier.is_soft & np.isin(earlier.pairs, later.pairs[later.is_soft])
    kept = earlier.where(earlier.says("withdraw") | ~(withdrawn | reweighed))
    positions = pc.add(later.table[LINE], len(earlier.provenance.files) << LINE_BITS)
    moved = with_columns(later.table, later.table.schema, **{LINE: positions})
    files = [*earlier.provenance.files, *later.provenance.files]
    return Constraints(pa.concat_tables([kept.table, moved]), Provenance("the constraints", files))
