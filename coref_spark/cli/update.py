"""Write a new run from a stored one, which stays as it is. Entities keep their ids."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import RESOLVING, add_shared, allow_after_options


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "run")
    add = parser.add_argument
    allow_after_options(add("mentions", metavar="[INPUT]", nargs="?", help="rows or documents to add or replace"))
    add("--out", required=True, metavar="NEW_RUN", help="the folder to write")
    add("--remove", metavar="FILE", help="a table of the mention_id of each mention to remove")
    add("--side", choices=("left", "right"), help="after link: the table of INPUT and --remove, if headers do not tell")
    add("--learn", action="store_true", help="fit the model to the answers of review, and resolve anew")
    add("--save-model", metavar="MODEL", help="write the new run's model to this file too")
    add_shared(parser, "--constraints", "--edges", "--threshold", *RESOLVING)


def run(**options: Any) -> str:
    return "\n".join(coref_spark.update(**options).headlines)
