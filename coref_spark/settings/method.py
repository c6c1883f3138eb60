"""Settings of the method: features, model, chain, rounds, selection and learning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FeatureSettings:
    pass


@dataclass(frozen=True)
class ModelSettings:
    pass


@dataclass(frozen=True)
class ChainSettings:
    pass


@dataclass(frozen=True)
class RoundSettings:
    pass


@dataclass(frozen=True)
class SelectionSettings:
    pass


@dataclass(frozen=True)
class TrainSettings:
    pass
