"""What every worker needs to know about a run."""

from dataclasses import dataclass

import numpy as np

from coref_spark.evidence.fields import Layout
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.sampler.chain import Schedule
from coref_spark.sampler.moves import MOVES
from coref_spark.scoring.model import Weights
from coref_spark.scoring.terms import Scorer
from coref_spark.scoring.weights import make_scorer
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

    def scorer(self) -> Scorer:
        return make_scorer(self.layout, self.settings.model, self.weights, self.mentions, self.bonus)

    def schedule(self) -> Schedule:
        chain = self.settings.chain
        searching = (
            "link" in self.settings.model.potentials
            and not chain.hastings
            and self.settings.selection.goodness == "potential"
        )
        return Schedule(
            moves=np.array([MOVES.index(move) for move in chain.moves]),
            temperatures=np.geomspace(chain.temperature, chain.final_temperature, chain.sweeps),
            tolerance=float(chain.tolerance),
            patience=chain.patience or -1,
            candidates=chain.candidates,
            informed=chain.proposals == "informed",
            hastings=chain.hastings,
            by_entropy=self.settings.selection.goodness == "entropy",
            settled=_SETTLED if searching else np.inf,
        )

    def seeds(self, keys: np.ndarray, number: int) -> np.ndarray:
        """A random number for each key in one round."""
        return hash_pairs(hash_pairs(keys, self.seed), number)

    def telling_fields(self, *others: str) -> np.ndarray:
        """The fields whose tokens tell apart the many bearers of one name, and any of the `others` kinds."""
        kinds = ("context", "document", "text", "list", "neighbours", *others)
        return np.array([number for number, field in enumerate(self.layout.fields) if field.kind in kinds], np.int64)
