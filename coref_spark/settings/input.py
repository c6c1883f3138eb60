"""Settings for reading tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputSettings:
    pass
