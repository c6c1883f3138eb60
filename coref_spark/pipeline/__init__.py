"""The stages of a run, written once for every engine."""
