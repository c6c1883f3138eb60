"""Find the entities in a table of mentions, or in documents."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import RESOLVING, add_shared
from coref_spark.cli.process import with_kernels


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mentions", metavar="INPUT", help="a table of mentions, a folder of documents or a graph")
    parser.add_argument("--out", required=True, metavar="RUN", help="the folder to write")
    parser.add_argument("--entities", type=int, metavar="K", help="the number of entities, if it is known")
    parser.add_argument("--ids-from", metavar="RUN", help="keep the entity ids, lineage and constraints of this run")
    add_shared(parser, "--model", "--constraints", "--edges", "--threshold", *RESOLVING)


def run(**options: Any) -> str:
    return with_kernels(coref_spark.resolve, options)
