"""Running a command under spark-submit."""

import logging
import os
from collections.abc import Callable
from typing import Any

from pyspark import SparkFiles

from coref_spark.engines import SUBMITTED
from coref_spark.engines.spark.session import open_session
from coref_spark.settings.spark import SparkSettings

log = logging.getLogger(__name__)
READ_BY_DRIVER = ("config", "model")


def run_submitted(command: Callable[..., str], master: str | None, **options: Any) -> str:
    """The session comes first, since only it knows where the files of --files have landed."""
    if master:
        log.warning("--master after the script's name is ignored. Give it to spark-submit, before the script.")
    with open_session(None, SparkSettings()):
        for option in READ_BY_DRIVER:
            name = options.get(option)
            if name and not os.path.exists(name) and os.path.isfile(sent := SparkFiles.get(name)):
                options[option] = sent
        return command(master=SUBMITTED, **options)
