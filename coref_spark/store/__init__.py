"""Runs on disk or at a URI: writing one safely, resuming it, and opening it again."""

from coref_spark.store.draft import Draft, open_draft
from coref_spark.store.folder import write_atomically
from coref_spark.store.run import FORMAT_VERSION, RunFolder, check_outside_runs, open_run

__all__ = ["FORMAT_VERSION", "Draft", "RunFolder", "check_outside_runs", "open_draft", "open_run", "write_atomically"]
