"""One module for each format of a merged graph. Its `write` returns what the user should do next."""

ENTITY_ATTRIBUTE = "coref_entity_id"
"""Holds the entity's id where a node keeps the input's. `entity_id` is taken: by labels, and by LightRAG."""
