"""One module for each format that a graph comes in."""
