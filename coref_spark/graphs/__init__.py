"""Graphs: their nodes as mentions, their edges as evidence, and the merged graph."""
