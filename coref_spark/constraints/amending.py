"""The constraints in force: those of an earlier run, amended by new rows, on the mentions that are still there."""

import logging

import numpy as np
import pyarrow as pa

from coref_spark.constraints.components import check_consistent
from coref_spark.constraints.pairs import Constraints, check_count
from coref_spark.engines.dataset import Dataset, Engine, with_columns
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values
from coref_spark.tables.keyed import as_keys

log = logging.getLogger(__name__)


def amend(
    engine: Engine, stored: Constraints, given: Constraints, live: Dataset, removed: Dataset | None = None
) -> Constraints:
    """`live` holds the `key` of every mention. A given row that names a `removed` key lapses, and is no error.

    Withdrawals apply first, so that one file can reverse a constraint.
    """
    ending, given = given.where(given.says("withdraw")), given.where(~given.says("withdraw"))
    if unmatched := ending.where(~np.isin(ending.pairs, stored.pairs)):
        first = unmatched.cite(0)
        log.warning("Withdrawals with no constraint to withdraw: %d, the first in %s.", len(unmatched), first)
    named = np.unique(np.concatenate([stored.keys, given.keys]))
    absent = np.setdiff1d(named, among(engine, named, live))
    _check_known(given, absent if removed is None else np.setdiff1d(absent, among(engine, absent, removed)))
    reweighted = stored.is_soft & np.isin(stored.pairs, given.pairs[given.is_soft])
    kept = ~np.isin(stored.pairs, ending.pairs) & (~reweighted | np.isin(stored.contents, given.contents))
    both = _joined(stored.where(kept), given, values(stored.table["number"]).max(initial=-1) + 1)
    check_count(len(both), given.provenance.origin)
    check_consistent(both := without_lapsed(both, absent))
    return both.where(both.keys[:, 0] != both.keys[:, 1])


def without_lapsed(constraints: Constraints, absent: np.ndarray) -> Constraints:
    if (lapsed := np.logical_or(*np.isin(constraints.keys, absent).T)).any():
        log.warning("Constraints that lapse, since a mention of theirs is gone: %d.", lapsed.sum())
    return constraints.where(~lapsed)


def affected_keys(before: Constraints, after: Constraints) -> np.ndarray:
    """The mentions that have gained or lost a constraint."""
    old, new = (values(side.table["number"]) for side in (before, after))
    return np.unique(np.concatenate([before.keys[~np.isin(old, new)], after.keys[~np.isin(new, old)]]))


def withdrawn(engine: Engine, before: Constraints, after: Constraints, live: Dataset) -> Constraints:
    """The hard constraints that have ended, though both their mentions are among the `live` keys."""
    ended = before.where(~before.is_soft & ~np.isin(before.contents, after.contents))
    return ended.where(np.logical_and(*np.isin(ended.keys, among(engine, np.unique(ended.keys), live)).T))


def among(engine: Engine, keys: np.ndarray, rows: Dataset) -> np.ndarray:
    """Those of these distinct keys that the rows have."""
    return values(rows.select("key").join(as_keys(engine, keys), "key", "inner").collect()[0]) if len(keys) else keys


def _check_known(given: Constraints, unknown: np.ndarray) -> None:
    if len(found := np.argwhere(np.isin(given.keys, unknown))):
        row, side = found[0].tolist()
        others = len(np.intersect1d(given.keys, unknown)) - 1
        raise InputError(
            f"{given.cite(row)}: no mention has the id {given.mention(row, side)}"
            f"{f' (other unknown ids: {others:,})' if others else ''}. Mend the id, or delete the row."
        )


def _joined(kept: Constraints, given: Constraints, first_number: int) -> Constraints:
    """Repeated rows count once. New rows are numbered by their content, so their order does not matter."""
    order = np.lexsort((given.keys[:, 0], given.contents))
    contents, firsts = np.unique(given.contents[order], return_index=True)
    new = given.table.take(order[firsts][~np.isin(contents, kept.contents)])
    new = with_columns(new, new.schema, number=first_number + np.arange(len(new)))
    return Constraints(pa.concat_tables([kept.table, new]), given.provenance)
