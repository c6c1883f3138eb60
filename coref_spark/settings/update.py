"""Settings of `update`."""

from dataclasses import dataclass

from coref_spark.settings.method import require_at_least


@dataclass(frozen=True)
class UpdateSettings:
    refresh_after: float = 0.25
    """Count and resolve anew once the mentions added, replaced or removed since the last count reach this share."""

    def __post_init__(self) -> None:
        require_at_least(self, "update", refresh_after=0)
