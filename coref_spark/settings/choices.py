"""The parts of the method that settings choose by name."""

from typing import Literal

Evidence = Literal["words", "near", "names_around", "same_document", "type", "columns", "name_words"]
Rule = Literal["identifies", "agree", "distinct", "supports"]
Regulariser = Literal["node_count", "leaf_depth", "child_distance", "child_range", "pair_bias"]
Move = Literal["create", "delete", "down", "up", "regraft", "reassign"]
