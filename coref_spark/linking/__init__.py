"""Two tables as one table of mentions, and the links that a run finds between them."""
