"""What every worker needs to know about a run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coref_spark.evidence.fields import Layout
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.sampler.chain import Schedule
from coref_spark.sampler.moves import MOVES
from coref_spark.scoring.function import new_function
from coref_spark.scoring.gain import Scorer
from coref_spark.scoring.model import Weights
from coref_spark.scoring.network import Network
from coref_spark.scoring.weights import entropy_weights, make_scorer
from coref_spark.settings import Settings

_SETTLED = 1.0
"""A unit that is one entity, with no link weaker than this, is not sampled."""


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

    def scorer(self) -> Scorer:
        """Each caller gets a new scorer, since a scorer holds scratch space."""
        weights, rows, matrix = self._scorer.function[:3]
        return Scorer(self._scorer.shape, new_function(weights.copy(), rows, matrix))

    @cached_property
    def _scorer(self) -> Scorer:
        return make_scorer(self.layout, self.settings.model, self.weights, self.network, self.mentions, self.bonus)

    def schedule(self) -> Schedule:
        chain, by_entropy = self.settings.chain, self.settings.selection.goodness == "entropy"
        searching = "link" in self.settings.model.potentials and not chain.hastings and not by_entropy
        return Schedule(
            moves=np.array([MOVES.index(move) for move in chain.moves]),
            temperatures=np.geomspace(chain.temperature, chain.final_temperature, chain.sweeps),
            tolerance=float(chain.tolerance),
            patience=chain.patience or -1,
            candidates=chain.candidates,
            informed=chain.proposals == "informed",
            hastings=chain.hastings,
            entropy_weights=entropy_weights(self.layout, self.weights) if by_entropy else np.zeros(0),
            settled=_SETTLED if searching else np.inf,
        )

    def seeds(self, keys: np.ndarray, number: int) -> np.ndarray:
        """A random number for each key in one round."""
        return hash_pairs(hash_pairs(keys, self.seed), number)

    def telling_fields(self, *others: str) -> np.ndarray:
        """The fields whose tokens tell apart the many bearers of one name, and any of the `others` kinds."""
        kinds = ("context", "document", "text", "list", "neighbours", "row_words", *others)
        return np.array([number for number, field in enumerate(self.layout.fields) if field.kind in kinds], np.int64)
