"""Write one HTML file that works offline: an overview, the entities, and pairs to review."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import READING, add_shared
from coref_spark.errors import without_secrets


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "run", "--labels", "--overwrite", *READING)
    parser.add_argument("--out", required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument("--gold", metavar="FILE", help="true entities, as for evaluate: adds scores and worst errors")


def run(**options: Any) -> str:
    coref_spark.report(**options)
    return f"The report is in {without_secrets(options['out'])}."
