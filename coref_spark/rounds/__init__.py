"""Rounds of sampling over units, the redistribution between them, and the selection of entities."""
