"""The two implementations of `coref_spark.engines.dataset`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coref_spark.engines.dataset import Engine
    from coref_spark.settings import Settings

SUBMITTED = "spark-submit"
"""In place of a master's URL: the session that `spark-submit` has set up."""


@contextmanager
def open_engine(master: str | None, settings: Settings) -> Iterator[Engine]:
    """The in-process engine, or Spark at `master`. A session that this starts, it also stops."""
    if master is None:
        from coref_spark.engines.local.engine import LocalEngine

        yield LocalEngine()
        return
    from coref_spark.engines.spark.install import find_pyspark

    find_pyspark()
    from coref_spark.engines.spark.engine import SparkEngine
    from coref_spark.engines.spark.session import open_session

    with (
        open_session(None if master == SUBMITTED else master, settings.spark) as session,
        closing(SparkEngine(session, settings.spark)) as engine,
    ):
        yield engine
