"""Find which rows of two tables are the same entity. The result is a run with a table of links."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import RESOLVING, add_shared, add_two_tables
from coref_spark.cli.process import with_kernels


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("left", metavar="LEFT", help="a table (a file, a folder or a glob), or a folder of documents")
    parser.add_argument("right", metavar="RIGHT", help="a table, which may have other headers and the same ids")
    parser.add_argument("--out", required=True, metavar="RUN", help="the folder to write")
    add_two_tables(parser)
    add_shared(parser, "--model", "--constraints", "--threshold", *RESOLVING)


def run(**options: Any) -> str:
    return with_kernels(coref_spark.link, options)
