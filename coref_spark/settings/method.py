"""Settings of the method: features, model, chain, rounds, selection, learning and updates. See docs/settings.md."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

from coref_spark.errors import InputError
from coref_spark.settings.choices import Evidence, Move, Regulariser, Rule
from coref_spark.settings.vectors import VectorSettings

_AT_ODDS = (("identifies", "distinct"), ("agree", "distinct"), ("distinct", "supports"), ("agree", "supports"))
"""Rules that say opposite things of one column's equal values, or of its different ones."""


def require_at_least(settings: object, table: str, **least: float) -> None:
    for name, bound in least.items():
        if not (value := getattr(settings, name)) >= bound:
            raise InputError(f"{table}.{name} is {value}. Set it to {bound} or more.")


@dataclass(frozen=True)
class FeatureSettings:
    evidence: tuple[Evidence, ...] = ("words", "near", "names_around", "same_document", "type", "columns")
    spelling: bool = True
    whole_row: bool | None = None
    """Whether the row is also compared as one text. By default it is, unless rows are mentions in documents."""
    edges: bool | None = None
    """Whether the edges of a graph are evidence. By default they are, if the input has any."""
    distinct: tuple[str, ...] = ()
    agree: tuple[str, ...] = ()
    identifies: tuple[str, ...] = ()
    supports: tuple[str, ...] = ()
    bag_size: int = 48
    summary_growth: int = 3
    names: int = 12
    hash_bits: int = 0
    vectors: VectorSettings = field(default_factory=VectorSettings)

    def __post_init__(self) -> None:
        require_at_least(self, "features", bag_size=0, summary_growth=1, names=1)
        if self.hash_bits and not 16 <= self.hash_bits <= 28:
            raise InputError(f"features.hash_bits is {self.hash_bits}. Give 16 to 28, or 0 to suit the input.")
        for one, other in _AT_ODDS:
            if both := set(getattr(self, one)) & set(getattr(self, other)):
                raise InputError(f'The rules "{one}" and "{other}" for {min(both)} contradict each other. Keep one.')

    def rules(self) -> list[tuple[str, Rule]]:
        return [(column, rule) for rule in get_args(Rule) for column in getattr(self, rule)]

    def most_bits(self, mentions: int) -> int:
        """The hash tables' size in bits. By default they have a slot for each mention, from 4 to 67 million."""
        return self.hash_bits or min(max(mentions.bit_length(), 22), 26)


@dataclass(frozen=True)
class ModelSettings:
    potentials: tuple[str, ...] = ("link",)
    threshold: float = 0.5
    node_count: float = 0.0
    leaf_depth: float = 0.0
    child_distance: float = 0.0
    child_range: float = 0.0
    pair_bias: float = 0.0
    tuned_size: int = 0
    children: int = 2
    fewest_children: int = 2
    most_children: int = 8
    strictness: float = 1.25
    defaults: str | None = None

    def __post_init__(self) -> None:
        require_at_least(self, "model", strictness=1)
        require_at_least(self, "model", tuned_size=0, children=2, fewest_children=2, most_children=self.fewest_children)
        if not self.potentials:
            raise InputError('model.potentials is empty. Give at least one, such as "link".')
        if not 0 < self.threshold < 1:
            raise InputError(f"The threshold is {self.threshold}. Give a probability above 0 and below 1, such as 0.9.")

    @property
    def least_odds(self) -> float:
        """The threshold as log odds, which each node pays beside `node_count`. A score is what is left."""
        return math.log(self.threshold / (1 - self.threshold))


@dataclass(frozen=True)
class ChainSettings:
    start: Literal["greedy", "flat"] = "greedy"
    shortlist: int = 2
    moves: tuple[Move, ...] = ("regraft",)
    proposals: Literal["informed", "uniform"] = "informed"
    candidates: int = 3
    hastings: bool = False
    sweeps: int = 2
    temperature: float = 0.05
    final_temperature: float = 0.01
    tolerance: float = 0.1
    patience: int = 1
    alternations: int = 0
    rivals: int = 4
    rival_temperature: float = 0.5

    def __post_init__(self) -> None:
        require_at_least(self, "chain", shortlist=1, candidates=2, sweeps=0, tolerance=0, patience=0, alternations=0)
        require_at_least(self, "chain", temperature=1e-9, final_temperature=1e-9, rivals=0, rival_temperature=0.01)
        if not self.moves:
            raise InputError(f"chain.moves is empty. Choose from {', '.join(get_args(Move))}.")
        if self.proposals == "informed" and "regraft" not in self.moves:
            raise InputError(
                'Only "regraft" can be informed. Add it to chain.moves, or set chain.proposals = "uniform".'
            )
        if self.hastings and "reassign" in self.moves and (set(self.moves), self.start) != ({"reassign"}, "flat"):
            raise InputError(
                '"reassign" can be undone only in flat entities. With chain.hastings, make it the only move '
                'and set chain.start = "flat".'
            )
        for move, inverse in (("create", "delete"), ("down", "up")):
            if self.hastings and self.moves.count(move) != self.moves.count(inverse):
                raise InputError(
                    f'chain.hastings needs "{move}" and "{inverse}", which undo each other, both or neither.'
                )


@dataclass(frozen=True)
class RoundSettings:
    redistribution: Literal["super_entity", "random"] = "super_entity"
    units: int = 0
    most: int = 10
    tolerance: float = 0.004
    unit_size: int = 64
    parts: int = 6
    panel: int = 16
    slack: float = 0.25

    def __post_init__(self) -> None:
        require_at_least(self, "rounds", most=1, tolerance=0, parts=0, panel=8, slack=0)
        if self.unit_size == RoundSettings.unit_size < 2 * self.parts:  # the default makes room for more parts
            object.__setattr__(self, "unit_size", 2 * self.parts)
        require_at_least(self, "rounds", unit_size=max(2, 2 * self.parts), units=0)


@dataclass(frozen=True)
class SelectionSettings:
    goodness: Literal["potential", "entropy"] = "potential"
    threshold: float = 0.0


@dataclass(frozen=True)
class TrainSettings:
    algorithm: Literal["samplerank", "contrastive_divergence"] = "samplerank"
    objective: Literal["pairwise", "b3"] = "pairwise"
    states: Literal["chain", "truth"] = "chain"
    step: Literal["auto", "adam", "newton", "perceptron"] = "auto"
    passes: int = 2
    rounds: int = 6
    examples: int = 30_000
    rate: float = 0.05
    shrinkage: float = 1.0
    normalise: bool = False
    folds: int = 3
    regulariser: Regulariser = "node_count"
    search: Literal["golden", "ternary"] = "golden"
    search_steps: int = 2
    true_count: bool = False

    def __post_init__(self) -> None:
        require_at_least(
            self, "train", passes=1, rounds=1, examples=100, rate=1e-9, shrinkage=0, folds=2, search_steps=0
        )
        if self.algorithm == "contrastive_divergence" and (self.states, self.step) != ("truth", "perceptron"):
            raise InputError(
                "Contrastive divergence steps away from the true tree and always updates. "
                'Set train.states = "truth" and train.step = "perceptron", or train.algorithm = "samplerank".'
            )
        if self.true_count and self.states != "truth":
            raise InputError('train.true_count needs labelled mentions alone. Set train.states = "truth".')


@dataclass(frozen=True)
class UpdateSettings:
    refresh_after: float = 0.25
    """Count and resolve anew once the mentions added, replaced or removed since the last count reach this share."""

    def __post_init__(self) -> None:
        require_at_least(self, "update", refresh_after=0)
