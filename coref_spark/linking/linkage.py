"""How two tables became one. A run keeps this in its manifest, to read later batches and to give the rows back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import msgspec
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.columns.sides import SIDE, SIDES, Side
from coref_spark.engines.dataset import Dataset, where
from coref_spark.errors import InputError
from coref_spark.store import RunFolder
from coref_spark.tables.portable import as_text
from coref_spark.uris import shown

Mode = Literal["plain", "one-to-one", "reference"]


@dataclass(frozen=True)
class LinkedTable:
    """How one of the two tables was read, and which of the run's columns it fills."""

    mapping: dict[str, str]
    """The header that stands for a standard column, as in `input.columns`."""
    headers: dict[str, str]
    """The header of each of its own columns."""
    sources: dict[str, list[str]]
    """For each of the run's columns, the table's columns that fill it. Each of those is also kept by itself."""
    columns: tuple[Column, ...]
    """The table's own columns, with their kinds."""

    def shown(self, column: str) -> str:
        return "+".join((self.mapping | self.headers)[own] for own in self.sources[column])

    def holders(self, column: str) -> list[str]:
        """The run's columns in which the sources of this one are kept singly."""
        return [name for own in self.sources.get(column, ()) for name in self.sources if self.sources[name] == [own]]

    def originals(self) -> dict[str, str]:
        """The run's columns that hold the table as it was given, each with its header."""
        return {
            name: self.shown(name) for name, own in self.sources.items() if len(own) == 1 and own[0] in self.headers
        }


@dataclass(frozen=True)
class Linkage:
    mode: Mode
    prefixed: bool
    """Whether the two tables share an id, so that every `mention_id` of the run starts with its side and a colon."""
    readings: dict[Side, LinkedTable]
    reasons: dict[str, str]
    """The run's columns that both tables fill, and why they were lined up."""

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> Self | None:
        stored = manifest.get("input", {}).get("link")
        return None if stored is None else msgspec.convert(stored, cls)

    @classmethod
    def needed(cls, run: RunFolder, option: str) -> Self:
        if (linkage := cls.of(run.manifest)) is None:
            raise InputError(f"{shown(run.uri)} is a run of one table, and {option} needs the --out of link.")
        return linkage

    def lined_up(self) -> list[tuple[str, str, str]]:
        """The left header, the right header, and why."""
        left, right = (self.readings[side] for side in SIDES)
        return [(left.shown(name), right.shown(name), reason) for name, reason in self.reasons.items()]

    def alone(self, side: Side) -> list[str]:
        """The headers that were not lined up."""
        reading = self.readings[side]
        paired = {holder for name in self.reasons for holder in reading.holders(name)}
        return [header for name, header in reading.originals().items() if name not in paired]

    def is_unique(self, side: Side) -> bool:
        return self.mode == "one-to-one" or (self.mode, side) == ("reference", "right")

    def prefix(self, side: Side) -> str:
        return f"{side}:" if self.prefixed else ""

    def mention_id(self, text: str, side: Side) -> str:
        """The id in the run. One without a table's prefix is taken to be from `side`."""
        return text if text.startswith(tuple(map(self.prefix, SIDES))) else self.prefix(side) + text


def side_of(side: Any) -> Side:
    if side not in SIDES:
        raise InputError(f'side is {side!r}. Give "left" or "right".')
    return SIDES[SIDES.index(side)]


def of_side(rows: Dataset, side: str) -> Dataset:
    return where(rows, lambda table: pc.equal(as_text(table[SIDE]), side))
