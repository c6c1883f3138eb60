"""Runs that live on: updates, ids that last, and lookup."""
