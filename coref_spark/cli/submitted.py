"""Running a command under spark-submit."""

import argparse
import logging
import os

from pyspark import SparkFiles

from coref_spark.engines import SUBMITTED
from coref_spark.engines.spark.session import open_session
from coref_spark.settings.spark import SparkSettings

log = logging.getLogger(__name__)
READ_BY_DRIVER = ("config", "model")


def run_submitted(arguments: argparse.Namespace) -> int | None:
    """The session comes first, since only it knows where the files of --files have landed."""
    if arguments.master:
        log.warning("--master after the script's name is ignored. Give it to spark-submit, before the script.")
    arguments.master = SUBMITTED
    with open_session(None, SparkSettings()):
        for option in READ_BY_DRIVER:
            name = getattr(arguments, option, None)
            if name and not os.path.exists(name) and os.path.isfile(sent := SparkFiles.get(name)):
                setattr(arguments, option, sent)
        return arguments.run(arguments)
