"""Runs on disk or at a URI: writing one safely, resuming it, and opening it again."""

from coref_spark.store.draft import Draft, claim
from coref_spark.store.folder import write_atomically
from coref_spark.store.run import FORMAT_VERSION, Run, check_outside_runs, open_run

__all__ = ["FORMAT_VERSION", "Draft", "Run", "check_outside_runs", "claim", "open_run", "write_atomically"]
