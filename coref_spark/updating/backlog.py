"""Several batches as one, in which a later batch has the last word on a mention or a pair.

A mistake that a later batch takes back then never reaches the run, and costs no entity its id.
"""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.evidence.columns import Column, Mentions
from coref_spark.evidence.mentions import understand
from coref_spark.kernels.buffers import values
from coref_spark.settings.input import InputSettings
from coref_spark.tables.keyed import alike, distinct, keys_of, picked
from coref_spark.tables.provenance import LINE_BITS, Provenance
from coref_spark.updating.removals import Removals

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Changes:
    """What one update takes. A mention that is in both `mentions` and `removals` is removed."""

    mentions: Mentions | None = None
    removals: Removals | None = None
    constraints: Constraints = field(default_factory=Constraints)


def fold(batches: Sequence[Changes], settings: InputSettings, known: tuple[Column, ...]) -> Changes:
    """`batches` are in order, the oldest first."""
    mentions = [batch.mentions for batch in batches if batch.mentions]
    if len(mentions) > 1:
        mentions = [_understood(reduce(_replaced, (each.rows for each in mentions)), settings, known)]
    constraints = reduce(_overruled, (batch.constraints for batch in batches))
    return Changes(mentions[0] if mentions else None, reduce(_still_removed, batches, None), constraints)


def without_removed(engine: Engine, batch: Changes, settings: InputSettings, known: tuple[Column, ...]) -> Changes:
    """The batch with its removals carried out, for a first run."""
    if not batch.mentions or not batch.removals:
        return batch
    named = engine.distribute(pa.table({"key": np.unique(batch.constraints.keys)}))
    gone = values(named.join(batch.removals.keys, "key", "inner").collect()["key"])
    left, right = np.isin(batch.constraints.keys, gone).T
    if (lapsed := left | right).any():
        log.warning("Constraints that lapse, since a mention of theirs is gone: %d.", lapsed.sum())
    rows = picked(batch.mentions.rows, batch.removals.keys, "anti")
    return Changes(_understood(rows, settings, known), None, batch.constraints.where(~lapsed))


def _understood(rows: Dataset, settings: InputSettings, known: tuple[Column, ...]) -> Mentions:
    return understand(rows, replace(settings, columns={}), known, "the batches")


def _replaced(earlier: Dataset, later: Dataset) -> Dataset:
    earlier, later = alike(earlier, later)
    return picked(earlier, keys_of(later), "anti").union(later)


def _still_removed(earlier: Removals | None, batch: Changes) -> Removals | None:
    if earlier is None:
        return batch.removals
    keys = earlier.keys.join(keys_of(batch.mentions.rows), "key", "anti") if batch.mentions else earlier.keys
    digests = [each and each.digest for each in (earlier, batch.mentions, batch.removals)]
    return Removals(
        distinct(keys.union(batch.removals.keys)) if batch.removals else keys.cache(),
        hashlib.sha256(repr(digests).encode()).hexdigest()[:32],
    )


def _overruled(earlier: Constraints, later: Constraints) -> Constraints:
    """An update applies withdrawals first, so the earlier rows that they overrule must go here."""
    if not len(earlier) or not len(later):
        return earlier if len(earlier) else later
    withdrawn = np.isin(earlier.pairs, later.pairs[later.says("withdraw")])
    reweighed = earlier.is_soft & np.isin(earlier.pairs, later.pairs[later.is_soft])
    kept = earlier.where(earlier.says("withdraw") | ~(withdrawn | reweighed))
    positions = pc.add(later.table["position"], len(earlier.provenance.files) << LINE_BITS)
    moved = later.table.set_column(later.table.schema.get_field_index("position"), "position", positions)
    files = [*earlier.provenance.files, *later.provenance.files]
    return Constraints(pa.concat_tables([kept.table, moved]), Provenance("the constraints", files))
