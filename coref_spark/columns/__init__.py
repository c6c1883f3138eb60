"""Understanding a table: its ids, the kind and notation of each column, and the cells as they were given."""
