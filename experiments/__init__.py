"""The experiments of the two papers, run on this engine. experiments/README.md shows their results."""
