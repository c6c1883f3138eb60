"""Names: how they are parsed, keyed and compared."""
