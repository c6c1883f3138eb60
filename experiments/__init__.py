"""The experiments of the two papers, run on this engine. docs/papers.md shows their results."""
