"""Learn a model from mentions with an entity_id, or from pairs."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import RESOLVING, add_shared, add_two_tables, allow_after_options
from coref_spark.cli.process import with_kernels
from coref_spark.errors import without_secrets


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("mentions", metavar="INPUT", help="a table of mentions, some or all with an entity_id")
    allow_after_options(add("right", metavar="[RIGHT]", nargs="?", help="a second table: learn to link the two"))
    add("--out", required=True, metavar="MODEL", help="the JSON file to write")
    add("--constraints", metavar="FILE", help="learn from these pairs too: left, right and relation")
    add_two_tables(parser)
    add_shared(parser, "--labels", *RESOLVING)


def run(**options: Any) -> str:
    return f"The model is in {without_secrets(options['out'])}.\n{with_kernels(coref_spark.train, options)}"
