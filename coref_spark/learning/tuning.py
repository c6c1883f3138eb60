"""The regulariser and the cut, tuned on names that the weights were not fitted to."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.rounds.forest import ShardedForest
from coref_spark.rounds.loop import Rounds
from coref_spark.rounds.selection import cut_at_count, select_nodes
from coref_spark.sampler.job import Job
from coref_spark.sampler.selection import threshold_order
from coref_spark.settings import Settings

_FIXED = 2.0**30
_GOLDEN = (3 - 5**0.5) / 2
_BIAS_REACH = 0.2
"""How far the search goes on either side of the learned bias, for weights that sum to 1."""
_PRICE_REACH = 1.5
"""Likewise for a regulariser of `link`, in log odds."""
_LEAVES = pa.schema([("key", pa.int64()), ("entity", pa.int64())])
_SCORED = pa.schema([(name, pa.int64()) for name in ("precision", "recall", "weight")])


@dataclass(frozen=True)
class HeldOut:
    """The labels of one fold, the leaves among which they are resolved, and a job whose weights never saw them."""

    job: Job
    leaves: Dataset
    labels: Dataset


@dataclass(frozen=True)
class Tuner:
    engine: Engine
    folds: Sequence[HeldOut]
    by_entity: bool
    """Whether each true entity has the same weight, as suits labelled entities that were drawn by size."""
    caution: float
    """What a value must gain, at the end of its range, to displace the present one."""
    _resolved: dict[float, list[tuple[Rounds, ShardedForest]]] = field(default_factory=dict)

    def tune(self, settings: Settings) -> tuple[Settings, float]:
        """The tuned settings and their B³ F1."""
        train, link = settings.train, "link" in settings.model.potentials
        present, threshold = getattr(settings.model, train.regulariser), settings.selection.threshold
        counts = [self._true_count(fold) for fold in self.folds if train.true_count]

        def regularised(value: float) -> Settings:
            return replace(settings, model=replace(settings.model, **{train.regulariser: value}))  # type: ignore[arg-type]

        def with_constant(value: float) -> float:
            forests = self._forests(regularised(value))
            return (
                self._score(forests, [*map(_cut_at_count, forests, counts)])
                if counts
                else self._score_at(forests, threshold)
            )

        search = partial(best_in, steps=train.search_steps, golden=train.search == "golden", caution=self.caution)
        reach = _BIAS_REACH if train.regulariser == "pair_bias" else _PRICE_REACH if link else 0.0
        bounds = (present - reach, present + reach) if reach else (0.0, 1.0)
        if link and train.regulariser == "node_count" and settings.selection.goodness == "potential" and not counts:
            # Cuts through kept scores only approximate a price, so the one that they propose must prove itself.
            price, _ = search(
                partial(self._with_price, settings, cache(partial(self._eager, settings))), present, bounds
            )
            worth = {
                value: with_constant(value) - self.caution * abs(value - present) / reach for value in (present, price)
            }
            constant = max(worth, key=worth.__getitem__)
        else:
            constant, _ = search(with_constant, present, bounds)
        cuts = (threshold, threshold + 1.0) if settings.selection.goodness == "potential" else (-10.0, 0.0)
        cut, score = search(partial(self._score_at, self._forests(regularised(constant))), threshold, cuts)
        return replace(regularised(constant), selection=replace(settings.selection, threshold=cut)), score

    def score(self, settings: Settings) -> float:
        """The B³ F1 of the folds under these settings."""
        return self._score_at(self._forests(settings), settings.selection.threshold)

    def _with_price(self, settings: Settings, eager: Callable[[], list[Dataset]], price: float) -> float:
        """A price on every merge only moves the cut through the trees, so nothing is resolved again."""
        change = price - settings.model.node_count
        return self._score_at(eager() if change < 0 else self._forests(settings), settings.selection.threshold + change)

    def _eager(self, settings: Settings) -> list[Dataset]:
        """The folds, with the further merges that the lowest price would allow."""
        with ThreadPoolExecutor(len(self.folds)) as pool:
            grown = pool.map(lambda own: own[0].forced(own[1], _PRICE_REACH), self._resolutions(settings))
            return [forest.select("nodes").cache() for forest in grown]

    def _score_at(self, forests: Sequence[Dataset], threshold: float) -> float:
        return self._score(forests, [int(threshold_order(threshold))] * len(self.folds))

    def _forests(self, settings: Settings) -> list[Dataset]:
        return [forest.select("nodes") for _, forest in self._resolutions(settings)]

    def _resolutions(self, settings: Settings) -> list[tuple[Rounds, ShardedForest]]:
        """The folds, resolved once for each value of the regulariser."""
        if (value := getattr(settings.model, settings.train.regulariser)) not in self._resolved:
            with ThreadPoolExecutor(len(self.folds)) as pool:
                self._resolved[value] = list(pool.map(partial(self._resolve, settings), self.folds))
        return self._resolved[value]

    def _resolve(self, settings: Settings, fold: HeldOut) -> tuple[Rounds, ShardedForest]:
        """A fold holds whole entities, as large as those of all the rows, so it takes no size correction."""
        uncorrected = replace(settings, model=replace(settings.model, tuned_size=0))
        rounds = Rounds(self.engine, replace(fold.job, settings=uncorrected), quiet=True)
        return rounds, rounds.converge(rounds.first(fold.leaves), fold.job.mentions)

    def _true_count(self, fold: HeldOut) -> int:
        return round(int(fold.labels.select("true_size").sum(_add_shares, 1)[0]) / _FIXED)

    def _score(self, forests: Sequence[Dataset], cuts: Sequence[int]) -> float:
        first, *others = map(_labelled_leaves, range(len(forests)), self.folds, forests, cuts)
        scored = first.union(*others).map_groups("entity", partial(_b_cubed, self.by_entity), _SCORED)
        precision, recall, weight = scored.sum(_add, 3).tolist()
        return float(2 * precision * recall / (weight * (precision + recall))) if weight else 0.0


def best_in(
    score: Callable[[float], float],
    present: float,
    bounds: tuple[float, float],
    steps: int,
    golden: bool,
    caution: float,
) -> tuple[float, float]:
    """The best value tried in a search for the peak of `score`, and its score. New values are tried side by side."""
    low, high = bounds
    scores: dict[float, float] = {}

    def worth(value: float) -> tuple[float, float]:
        distance = abs(value - present) / max(abs(bound - present) for bound in bounds)
        return scores[value] - caution * distance, -distance

    def attempt(*candidates: float) -> None:
        new = sorted({value for value in candidates if value not in scores})
        with ThreadPoolExecutor(len(candidates)) as pool:
            scores.update(zip(new, pool.map(score, new), strict=True))

    attempt(present)
    for _ in range(steps):
        inset = (high - low) * (_GOLDEN if golden else 1 / 3)
        left, right = round(low + inset, 6), round(high - inset, 6)
        left, right = (next((old for old in scores if abs(old - new) < 1e-5), new) for new in (left, right))
        attempt(left, right)
        low, high = (low, right) if worth(left) >= worth(right) else (left, high)
    best = max(scores, key=worth)
    return best, scores[best]


def _cut_at_count(forest: Dataset, entities: int) -> int:
    return cut_at_count(forest, forest.count(), entities)


def _add_shares(table: pa.Table, totals: np.ndarray) -> None:
    totals += (int(_FIXED) // values(table["true_size"])).sum()


def _labelled_leaves(number: int, fold: HeldOut, forest: Dataset, cut: int) -> Dataset:
    return entities_of(forest, cut, number).join(fold.labels.select("key", "truth", "true_size"), "key")


def entities_of(forest: Dataset, cut: int, fold: int = 0) -> Dataset:
    """The `key` and `entity` of each mention. Folds may share mentions, so each has its own ids for entities."""
    return forest.map(partial(_leaves, fold, cut), _LEAVES)


def _leaves(fold: int, cut: int, table: pa.Table) -> pa.Table:
    _, placed = select_nodes(table, cut)
    leaves = placed[placed["size"] == 1]
    return pa.table([leaves["id"].copy(), hash_pairs(placed["least"][leaves["entity"]], fold)], schema=_LEAVES)


def _b_cubed(by_entity: bool, table: pa.Table) -> pa.Table:
    labelled, entities = values(table["truth"].is_valid()), values(table["entity"])
    _, entity, sizes = np.unique(entities, return_inverse=True, return_counts=True)
    truths, true_sizes = (values(table[name].drop_null()) for name in ("truth", "true_size"))
    _, overlap, shared = np.unique(hash_pairs(entities[labelled], truths), return_inverse=True, return_counts=True)
    weights = _FIXED / true_sizes if by_entity else np.full(len(truths), _FIXED)
    shares = (shared[overlap] / sizes[entity[labelled]], shared[overlap] / true_sizes, 1.0)
    return pa.table([(weights * share).astype(np.int64) for share in shares], schema=_SCORED)


def _add(table: pa.Table, totals: np.ndarray) -> None:
    totals += [values(column).sum() for column in table.columns]
