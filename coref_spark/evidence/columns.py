"""How the columns of a table of mentions are understood."""

from dataclasses import dataclass
from typing import Literal

from coref_spark.engines.dataset import Dataset

Kind = Literal[
    "mention_id", "name", "context", "document", "doc_id", "entity_type", "entity_id",
    "text", "list", "category", "number", "date", "vector", "ignored",
]  # fmt: skip


@dataclass(frozen=True)
class Column:
    """A standard column, whose kind is its name, or any other, with the kind of evidence that it holds."""

    name: str
    kind: Kind
    spread: float = 1.0
    """For numbers, and dates in days: the typical distance between two values."""
    centre: tuple[float, ...] = ()
    """For vectors: their mean."""
    notation: str = ""
    """How a cell that could be read two ways is: "." or "," is the decimal mark, "dmy" or "mdy" the order of a date."""


@dataclass(frozen=True)
class Mentions:
    """Checked rows: `mention_id` is unique text, as is its 64-bit hash, and `name` is text or null."""

    rows: Dataset
    columns: tuple[Column, ...]
    count: int
    digest: str
    """A hash of the rows but their `entity_id`, whatever their order."""
    origin: str
    """Where they were read, for messages."""
