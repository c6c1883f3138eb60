"""Settings for the Spark engine. None of them changes a result."""

from dataclasses import dataclass, field

from coref_spark.settings.method import require_at_least


@dataclass(frozen=True)
class SparkSettings:
    partitions: int = 0
    """Tasks after each shuffle. With 0 there is one for each `partition_mb` of data, and one for each core at least."""
    partition_mb: int = 64
    """The data that one task should get, in megabytes."""
    scratch: str | None = None
    """A folder that every executor reaches, for the rows that are cached while no run is being written."""
    conf: dict[str, str] = field(default_factory=dict)
    """Spark's own properties, for a session that `--master` starts. A session from elsewhere is left as it is."""

    def __post_init__(self) -> None:
        require_at_least(self, "spark", partitions=0, partition_mb=1)
