"""Tables as people save them, read to the same rows on every engine."""
