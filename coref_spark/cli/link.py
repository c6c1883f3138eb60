"""`coref-spark link`: which rows of one table are which rows of another."""

import argparse
from functools import partial
from typing import Any

from coref_spark.cli.options import OncePerName, add_constraints_option, add_run_options, add_threshold_option, keywords


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "link",
        help="match the rows of two tables, or tie mentions to a reference list",
        description="Find which rows of two tables are the same entity. The result is a run with a table of links.",
    )
    parser.add_argument("left", metavar="LEFT", help="a table (a file, a folder or a glob), or a folder of documents")
    parser.add_argument("right", metavar="RIGHT", help="a table, which may have other headers and the same ids")
    parser.add_argument("--out", required=True, metavar="RUN", help="the folder to write")
    parser.add_argument("--model", metavar="MODEL", help="what train wrote (default: the built-in model)")
    add_link_options(parser)
    add_constraints_option(parser)
    add_threshold_option(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def add_link_options(parser: argparse.ArgumentParser) -> None:
    """For the commands that take two tables. Pass the result to `link_keywords`."""
    group = parser.add_argument_group("for two tables")
    mode = group.add_mutually_exclusive_group()
    mode.add_argument("--one-to-one", action="store_true", help="neither table has duplicates")
    mode.add_argument("--reference", action="store_true", help="the rows of RIGHT are distinct, known entities")
    add_pairs = partial(group.add_argument, type=_pair, default=[])
    explained = "columns that hold the same, as in full_name=first+last; with one side empty, leave the other alone"
    add_pairs("--match", action="append", metavar="LEFT=RIGHT", help=explained)
    for side in ("left", "right"):
        add_pairs(
            f"--{side}-column",
            action=OncePerName,
            metavar="NAME=HEADER",
            help=f"as --column, for the {side} table alone",
        )


def link_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in ("one_to_one", "reference", "match")}
    return given | {"left_columns": dict(arguments.left_column), "right_columns": dict(arguments.right_column)}


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import link
    from coref_spark.cli.compiling import compiling_ahead

    given = keywords(arguments, "model", "constraints", "threshold") | link_keywords(arguments)
    with compiling_ahead():
        print(link(arguments.left, arguments.right, **given))


def _pair(text: str) -> tuple[str, str]:
    one, mark, other = text.partition("=")
    if not mark or not (one or other):
        raise argparse.ArgumentTypeError(f"{text!r} is not two names with = between them, as in name=title")
    return one, other
