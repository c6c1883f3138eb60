"""What another threshold would give: about how many entities or links, and pairs of each probability."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDE, SIDES
from coref_spark.engines.dataset import Dataset, renamed, where
from coref_spark.kernels.buffers import places_in_runs, run_starts, values
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import KEY, grouped, hashed, joined, mention_keys
from coref_spark.tables.portable import TEXT
from coref_spark.views.export.pairs import SHOWN, linked_pairs
from coref_spark.views.report.choosing import with_full_ids
from coref_spark.views.report.page import as_many_as_fit
from coref_spark.views.report.survey import Survey
from coref_spark.views.scanning import as_tuples, first, fold, ordered

STEPS, EXAMPLES = 100, 5
"""Thresholds are hundredths. The page has so many pairs from either side of each."""
MATCHES, MATCHES_WANTED = 10_000, 300
_MEMBERS = pa.schema([*((name, pa.int64()) for name in ("key", "entity", "size", "rights")), ("id", TEXT)])
_OFFERS = pa.schema(
    [*((name, pa.int64()) for name in ("entity", "pair", "adds")), ("probability", pa.float64()), ("picky", pa.bool_())]
)
"""A near miss as one of its entities sees it. That is `picky` if the rules let it take only one."""
_TAKEN = pa.schema([*_OFFERS, ("is_best", pa.bool_())])
_LIKELIEST = ("-probability", "left_id", "right_id")


class Thresholds:
    """A higher threshold cuts the joins that are not above it. At a lower one, each entity takes its best near miss."""

    def __init__(self, stored: StoredRun, pairs: Dataset) -> None:
        self._stored, self._linkage = stored, Linkage.of(stored.run.manifest)
        rows = stored.table("assignments").select("mention_id", "entity_id")
        if self._linkage:
            rows = joined(rows, stored.table("mentions").select("mention_id", SIDE), "mention_id")
        members = grouped(rows, hashed("entity_id"), _members, _MEMBERS).cache()
        for side in SIDES:
            pairs = pairs.join(renamed(members, [side, *(f"{side}:{name}" for name in _MEMBERS.names[1:])]), side)
        self._pairs = pairs.map(_between_wholes, pairs.schema).cache()
        if self._linkage:
            self._shown = with_full_ids(linked_pairs(stored), self._linkage).cache()
        else:
            self._shown = renamed(self._pairs.select("left:id", "right:id", *SHOWN.names[2:]), SHOWN.names)
        self._misses = where(self._shown, lambda table: pc.invert(table["same_entity"]))
        self._examples = fold(self._shown, partial(_at_each_step, EXAMPLES))
        self._matches = first(self._misses, MATCHES if self._linkage else 0, *_LIKELIEST)

    def listed(self) -> np.ndarray:
        """The two keys of each pair that a sample should hold. Any first few span the thresholds."""
        pairs = pa.concat_tables([_at_each_step(1, self._examples), self._matches[:MATCHES_WANTED]])
        keys = np.column_stack([hash_strings(pairs[f"{side}_id"]) for side in SIDES])
        return keys[np.argsort(hash_pairs(keys[:, 0], keys[:, 1]), kind="stable")]

    def described(self, survey: Survey, room: int) -> dict[str, Any]:
        manifest, is_paired = self._stored.run.manifest, self._linkage and self._linkage.is_unique("left")
        return {
            # Pairs are only cut, never sampled again. A correction, however, may have left one under the threshold.
            "exact_above": bool(is_paired and "update" not in manifest and not manifest["counts"]["constraints"]),
            "own": self._stored.settings.model.threshold,
            "counts": self.counts(),
            "has_misses": self._stored.has_rivals,
            "entities_given": bool(manifest.get("entities", manifest.get("fingerprint", {}).get("entities"))),
            "examples": _held(survey, self._examples, room),
            "matches": _held(survey, self._matches, room),
            "misses": self._misses.count(),
        }

    def counts(self) -> list[int]:
        """The entities, or the links, at the thresholds from 1 / STEPS up."""
        own, counts = self._stored.settings.model.threshold, self._stored.run.manifest["counts"]
        offers = self._pairs.map(partial(_offers, self._linkage), _OFFERS).map_groups("entity", _ranked, _TAKEN)
        made = offers.map_groups("pair", _agreed, _TAKEN).sum(partial(_tally, 0.0), STEPS + 1)
        cut = where(self._shown, lambda table: table["same_entity"]).sum(partial(_tally, own), STEPS + 1)
        joins = ((made.sum() - made.cumsum()) * (np.arange(STEPS + 1) / STEPS < own) - cut.cumsum())[1:STEPS]
        return list((counts["links"] + joins if self._linkage else counts["entities"] - joins).tolist())


def _members(table: pa.Table) -> pa.Table:
    _, entities, sizes = np.unique(values(table[KEY]), return_inverse=True, return_counts=True)
    is_right = values(pc.equal(table[SIDE], "right")) if SIDE in table.column_names else np.zeros(len(table), bool)
    rights = np.bincount(entities[is_right], minlength=len(sizes))
    columns = [mention_keys(table), table[KEY], sizes[entities], rights[entities], table["mention_id"]]
    return pa.table(columns, schema=_MEMBERS)


def _between_wholes(pairs: pa.Table) -> pa.Table:
    """A branch that nearly went to another entity is left out: it would not change how many there are."""
    is_whole = [values(pairs[f"{side}_size"]) == values(pairs[f"{side}:size"]) for side in SIDES]
    return pairs.filter(values(pairs["same_entity"]) | (is_whole[0] & is_whole[1]))


def _offers(linkage: Linkage | None, pairs: pa.Table) -> pa.Table:
    pairs = pairs.filter(~pc.field("same_entity"))
    entities, sizes, rights = (
        np.array([values(pairs[f"{side}:{name}"]) for side in SIDES]) for name in _MEMBERS.names[1:4]
    )
    adds, picky = np.ones(len(pairs), np.int64), np.zeros(sizes.shape, bool)
    if linkage:
        adds = ((sizes - rights) * rights[::-1]).sum(axis=0)
        picky = (linkage.is_unique("right") & (rights == 0)) | (linkage.is_unique("left") & (rights == sizes))
    shared = (np.tile(column, 2) for column in (hash_pairs(*np.sort(entities, 0)), adds, values(pairs["probability"])))
    return pa.table([entities.ravel(), *shared, picky.ravel()], schema=_OFFERS)


def _ranked(offers: pa.Table) -> pa.Table:
    offers = ordered(offers, "entity", "-probability", "pair")
    return offers.append_column("is_best", pa.array(places_in_runs(values(offers["entity"])) == 0))


def _agreed(offers: pa.Table) -> pa.Table:
    """Each near miss, once, that is the best of either entity and of each that is picky."""
    offers = ordered(offers, "pair", "-probability")
    starts, is_best = run_starts(values(offers["pair"]))[:-1], values(offers["is_best"])
    is_refused = np.logical_or.reduceat(values(offers["picky"]) & ~is_best, starts)
    return offers.take(starts[np.logical_or.reduceat(is_best, starts) & ~is_refused])


def _steps(pairs: pa.Table) -> np.ndarray:
    """The least threshold, in steps, that each pair is not above."""
    return np.ceil((values(pairs["probability"]) * STEPS).round(6)).astype(np.int64)


def _tally(above: float, pairs: pa.Table, totals: np.ndarray) -> None:
    pairs = pairs.filter(pc.field("probability") > above)
    np.add.at(totals, _steps(pairs), values(pairs["adds"]) if "adds" in pairs.column_names else 1)


def _at_each_step(most: int, pairs: pa.Table) -> pa.Table:
    """The likeliest and the least likely between each two thresholds."""
    steps = _steps(pairs := ordered(pairs, *_LIKELIEST))
    return pairs.filter((places_in_runs(steps) < most) | (places_in_runs(steps[::-1])[::-1] < most))


def _held(survey: Survey, pairs: pa.Table, room: int) -> list[tuple[Any, ...]]:
    left, right = (np.isin(hash_strings(pairs[f"{side}_id"]), survey.keys) for side in SIDES)
    return as_many_as_fit(as_tuples(pairs.filter(left & right).drop_columns("same_entity")), room)
