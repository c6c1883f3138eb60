"""What every worker needs to know about a run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from coref_spark.evidence.batch import Reader
from coref_spark.evidence.fields import Layout
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.sampler.chain import Schedule
from coref_spark.sampler.moves import MOVES
from coref_spark.scoring.gain import Scorer, new_function
from coref_spark.scoring.model import Weights
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import entropy_weights, make_scorer
from coref_spark.settings import Settings

CLOSE = 0.5
"""After the greedy start, an entity is sampled if a join that it made or declined scores within this of zero."""


@dataclass(frozen=True)
class Job:
    layout: Layout
    settings: Settings
    weights: Weights
    mentions: int
    seed: int
    bonus: float = 0.0
    """Added to every merge, when fewer entities were asked for than the model finds."""
    network: Network | None = None

    @property
    def reader(self) -> Reader:
        return Reader(self.layout, self.settings.input)

    def scorer(self) -> Scorer:
        """Each caller gets a new scorer, since a scorer holds scratch space."""
        weights, rows, matrix = self._scorer.function[:3]
        return Scorer(self._scorer.spec, new_function(weights.copy(), rows, matrix))

    @cached_property
    def _scorer(self) -> Scorer:
        model = replace(self.settings.model, node_count=self.settings.model.node_count + self.settings.model.least_odds)
        return make_scorer(self.layout, model, self.weights, self.network, self.mentions, self.bonus)

    def schedule(self) -> Schedule:
        chain, by_entropy = self.settings.chain, self.settings.selection.goodness == "entropy"
        return Schedule(
            moves=np.array([MOVES.index(move) for move in chain.moves]),
            temperatures=np.geomspace(chain.temperature, chain.final_temperature, chain.sweeps),
            tolerance=float(chain.tolerance),
            patience=chain.patience or -1,
            candidates=chain.candidates,
            informed=chain.proposals == "informed",
            hastings=chain.hastings,
            entropy_weights=entropy_weights(self.layout, self.weights) if by_entropy else np.zeros(0),
        )

    @property
    def closeness(self) -> float:
        """Only a chain that searches for the best tree can pass over the firm entities. Any other samples them all."""
        chain, by_entropy = self.settings.chain, self.settings.selection.goodness == "entropy"
        if "link" not in self.settings.model.potentials or chain.hastings or chain.alternations or by_entropy:
            return np.inf
        return CLOSE if chain.sweeps else -np.inf

    def log_odds(self, scores: Any) -> Any:
        """A score is what a join has beyond the threshold, and beyond the cut that training may have set."""
        return scores + (self.settings.model.least_odds - self.settings.selection.threshold)

    def seeds(self, keys: np.ndarray, number: int) -> np.ndarray:
        """A random number for each key in one round."""
        return hash_pairs(hash_pairs(keys, self.seed), number)

    def sorting_fields(self) -> np.ndarray:
        """The fields whose tokens tell apart the many bearers of one name."""
        kinds = ("context", "document", "text", "list", "around", "row_words")
        return np.array([number for number, field in enumerate(self.layout.fields) if field.kind in kinds], np.int64)
