"""The functions and settings that define a kind of column."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from coref_spark.columns.column import Column
from coref_spark.columns.samples import Sample
from coref_spark.settings.input import InputSettings

Prepare = Callable[[pa.Array, Column, InputSettings], pa.Array]
Measure = Callable[[Column, Sample], Column]


@dataclass(frozen=True)
class Notation:
    """Two ways of writing values, such as day first and month first, between which some cells are ambiguous."""

    setting: str
    """The field of `InputSettings` that names a way."""
    ways: tuple[str, str]
    doubtful: str
    """A pattern that matches every cell whose value depends on how it is read."""
    reads: Callable[[pa.Array, str], pa.Array]
    """The values of the texts that make sense in one way, and null for the rest."""
    respells: Callable[[pa.Array, str, Column, frozenset[str]], pa.Array]
    """Rewrites texts of one way so that they mean the same in every way that is in use."""
    guesses: Callable[[str, str], str]
    """Picks a way, or none, when nothing settles it, given an example and its place. It may warn."""
    odd_among: int
    """A single cell that fits only one way proves nothing beside this many that fit both: it may be a slip."""


@dataclass(frozen=True)
class Kind:
    name: str
    prepares: Prepare
    """A column's cells as evidence, with null where there is none."""
    recognises: Callable[[Sample], bool] | None = None
    """Whether a sample, which is not empty, is of this kind. The standard columns go by their headers instead."""
    bag: str | None = None
    """The bag that is built from the prepared cells: text, list, category, number, date or vector."""
    spells: Callable[[pa.Array], pa.Array] | None = None
    """Prepared cells as lower-case ASCII letters and digits, for equality and edit distance."""
    variant: Callable[[pa.Array], pa.Array] | None = None
    """Prepared cells in a coarser form, also as text, which is equal for values that are nearly the same."""
    door: Callable[[pa.Array], dict[str, pa.Array]] | None = None
    """The `house` and the `flat` in prepared cells. Values that differ in one are neighbours, and never near."""
    dummies: Callable[[pa.Array], pa.Array] | None = None
    """Which prepared cells were only filled in because a form wanted something."""
    shared: str = ""
    """A pattern for the prepared cells that stand for a group, and not for one of its members."""
    as_name: Callable[[pa.Array], pa.Array] | None = None
    """Cells as they are compared when the column stands for the name."""
    measures: Measure | None = None
    """The column with the spread or centre that a sample shows."""
    notation: Notation | None = None
