"""Settings for finding mentions in documents."""

from dataclasses import dataclass

from coref_spark.errors import InputError

DEFAULT_NER_MODEL = "dslim/bert-base-NER"


@dataclass(frozen=True)
class ExtractSettings:
    model: str = DEFAULT_NER_MODEL
    """The Hugging Face name, or the folder, of the model that finds named entities."""
    revision: str = ""
    """Its commit, by default the latest. A run keeps the one that it used."""
    types: tuple[str, ...] = ()
    """The types of entity that are kept, by default all."""
    context_chars: int = 300
    """How much text on each side of a mention is its context."""
    document_chars: int = 20_000
    """How much of its document a mention carries at most; 0 for none."""
    max_document_bytes: int = 16 << 20
    max_document_mentions: int = 500_000
    pattern_seconds: float = 5.0
    """The processor time that a pattern may take over a batch of documents, and again for each million characters."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and not 0 <= value <= 1e12:
                raise InputError(f"extract.{name} is {value}. It must be from 0 to 10^12.")
