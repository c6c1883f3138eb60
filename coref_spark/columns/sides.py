"""The columns that a run of two tables adds to its mentions. None of them is evidence."""

from typing import Literal

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

SIDE = "link_side"
"""Which table a row came from."""
OWN_ID = "link_id"
"""The row's id in that table."""
UNIQUE = "link_unique"
"""The side again, but only where that table is known to have no duplicates. `features.distinct` names this column."""
LINK_COLUMNS = (SIDE, OWN_ID, UNIQUE)
