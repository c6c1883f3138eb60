"""What a kind of record must say about itself."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from fitting.generators.chance import Chance, Habits
from fitting.generators.errors import SPELLING, Error
from fitting.generators.population import Population, Record
from fitting.generators.rows import Row


class Field(NamedTuple):
    bits: float
    """Roughly what agreement tells a careful reader. A copy keeps enough bits for its entity to be found."""
    errors: tuple[Error, ...] = SPELLING
    missing: float = 0.7
    """The highest share of rows without it that a table can have, as `replaced` is that of rows with another value."""
    replaced: float = 0.1
    junk: tuple[str, ...] = ()


class Domain(ABC):
    fields: dict[str, Field]
    """Those that this table shows."""
    identity: tuple[str, ...]
    """Two entities differ in at least one of these that the table shows."""
    relatives: float
    """The share of entities that are made to resemble an earlier one."""
    enough_bits: float = 18
    """What a copy must share with an earlier one, if the table shows that much."""

    def __init__(self, rng: Chance, rows: int) -> None:
        self.rng, self.rows, self.population = rng, rows, Population(rng)

    @abstractmethod
    def invent(self) -> Record: ...

    @abstractmethod
    def relative(self, record: Record) -> Record:
        """Another entity that is easily taken for this one."""

    @abstractmethod
    def write(self, record: Record, habits: Habits) -> Row:
        """The cells by their roles in `HEADERS`. Fields that the table does not show are absent from the record."""

    def replacement(self, record: Record, field: str) -> Record:
        """A wholly different value for the field, and for those that change with it."""
        return {field: self.invent()[field]}
