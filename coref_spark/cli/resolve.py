"""`coref-spark resolve`: from mentions to entities."""

import argparse

from coref_spark.cli.options import (
    add_constraints_option,
    add_edges_option,
    add_run_options,
    add_threshold_option,
    keywords,
)


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "resolve",
        help="find the entities in a table of mentions, or in documents",
        description="Find the entities in a table of mentions, or in documents.",
    )
    parser.add_argument("input", metavar="INPUT", help="a table of mentions, a folder of documents or a graph")
    parser.add_argument("--out", required=True, metavar="RUN", help="the folder to write")
    parser.add_argument("--model", metavar="MODEL", help="what train wrote (default: the built-in model)")
    parser.add_argument("--entities", type=int, metavar="K", help="the number of entities, if it is known")
    add_constraints_option(parser)
    add_edges_option(parser)
    parser.add_argument("--ids-from", metavar="RUN", help="keep the entity ids, lineage and constraints of this run")
    add_threshold_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import resolve
    from coref_spark.cli.compiling import compiling_ahead

    given = keywords(arguments, "model", "entities", "constraints", "edges", "ids_from", "threshold")
    with compiling_ahead():
        print(resolve(arguments.input, **given))
