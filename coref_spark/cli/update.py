"""`coref-spark update`: a new run from a stored one, with mentions added, replaced or removed."""

import argparse

from coref_spark.cli.options import (
    add_constraints_option,
    add_edges_option,
    add_folder_argument,
    add_run_options,
    add_threshold_option,
    allow_after_options,
    keywords,
)


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "update",
        help="add, replace or remove mentions, or correct a run, and keep its entity ids",
        description="Write a new run from a stored one, which stays as it is. Entities keep their ids.",
    )
    add_folder_argument(parser)
    allow_after_options(
        parser.add_argument("input", metavar="[INPUT]", nargs="?", help="rows or documents; a known one is replaced")
    )
    parser.add_argument("--out", required=True, metavar="NEW_RUN", help="the folder to write")
    parser.add_argument("--remove", metavar="FILE", help="a table of the mention_id of each mention to remove")
    add_constraints_option(parser)
    add_edges_option(parser)
    parser.add_argument(
        "--side",
        choices=("left", "right"),
        help="after link: the table of INPUT and of --remove, unless their headers show it",
    )
    parser.add_argument("--learn", action="store_true", help="fit the model to the answers of review, and resolve anew")
    parser.add_argument("--save-model", metavar="MODEL", help="write the new run's model to this file too")
    add_threshold_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import update

    given = keywords(arguments, "remove", "constraints", "edges", "side", "learn", "save_model", "threshold")
    print("\n".join(update(arguments.folder, arguments.input, **given).headlines))
