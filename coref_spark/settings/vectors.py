"""Settings of the dense vectors that are derived from text: the table `[features.vectors]`."""

from dataclasses import dataclass, field

from coref_spark.errors import InputError

MOST_TOPICS = 256
AUTO = "auto"
"""As `embedding_model`, this picks an English or a multilingual encoder to suit the texts."""


@dataclass(frozen=True)
class VectorSettings:
    topics: int = 0
    """How many topics to fit, or 0 for none."""
    topic_columns: tuple[str, ...] = ()
    """By default `document`, or else `context`, or else every column of text."""
    embedding_model: str = ""
    """The Hugging Face name, or the folder, of a sentence encoder, or AUTO."""
    embedding_revisions: dict[str, str] = field(default_factory=dict, hash=False)
    """The revision of each encoder, by its name. A run or a model adds that of the one which it used."""
    embedding_columns: tuple[str, ...] = ()
    """By default `name` under AUTO. Otherwise `context`, or else `document`, or else every column of text."""

    def __post_init__(self) -> None:
        if self.topics and not 2 <= self.topics <= MOST_TOPICS:
            raise InputError(f"features.vectors.topics is {self.topics}. Give 2 to {MOST_TOPICS}, or 0 for none.")
