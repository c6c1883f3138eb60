"""How the columns of a table of mentions are understood."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from coref_spark.engines.dataset import Dataset

if TYPE_CHECKING:
    from coref_spark.columns.given import Given


UNKNOWN = "unknown"


@dataclass(frozen=True)
class Column:
    """A standard column, whose kind is its name, or any other, with the kind of evidence that it holds."""

    name: str
    kind: str
    """A key of `KINDS`."""
    spread: float = 1.0
    """For numbers, and dates in days: the typical distance between two values."""
    centre: tuple[float, ...] = ()
    """For vectors: their mean."""
    notation: str = ""
    """How a cell that could be read two ways is: "." or "," is the decimal mark, "dmy" or "mdy" the order of a date.

    It is empty if no cell has shown it, and UNKNOWN for dates that are kept as they were written.
    """
    parts: tuple[str, ...] = ()
    """The columns that it is composed of, if the input has no such column. Its cells are in the rows all the same."""
    rank: int = 0
    """Orders the columns, and tells their counts apart, by their cells and not their headers. Standard ones have 0."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))  # JSON gives a list


@dataclass(frozen=True)
class Mentions:
    """Checked rows: `mention_id` is unique text, as is its 64-bit hash, and `name` is text or null."""

    rows: Dataset
    columns: tuple[Column, ...]
    count: int
    digest: str
    """A hash of the rows, whatever their order. It covers `entity_id` only if they were read for their labels."""
    origin: str
    """Where they were read, for messages."""
    described: dict[str, Any] = field(default_factory=dict)
    """What a run keeps of how they were given: the `headers` of their columns, or the `link` of two tables."""
    given: dict[str, "Given"] = field(default_factory=dict)
    """The table as it was given, under "", or each of two linked tables under its side."""

    def given_digests(self) -> dict[str, str]:
        return {side or "table": given.digest(self.rows) for side, given in self.given.items()}
