"""`coref-spark train`: a model from labelled mentions."""

import argparse

from coref_spark.cli.link import add_link_options, link_keywords
from coref_spark.cli.options import add_labels_option, add_run_options, allow_after_options, keywords


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "train",
        help="learn a model from labelled mentions",
        description="Learn a model from mentions with an entity_id, or from pairs.",
    )
    parser.add_argument("input", metavar="INPUT", help="a table of mentions, some or all with an entity_id")
    allow_after_options(
        parser.add_argument("right", metavar="[RIGHT]", nargs="?", help="a second table: learn to link the two")
    )
    parser.add_argument("--out", required=True, metavar="MODEL", help="the JSON file to write")
    add_labels_option(parser)
    parser.add_argument("--constraints", metavar="FILE", help="learn from these pairs too: left, right and relation")
    add_link_options(parser)
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import train
    from coref_spark.cli.compiling import compiling_ahead
    from coref_spark.uris import shown

    given = keywords(arguments, "labels", "constraints") | link_keywords(arguments)
    with compiling_ahead():
        model = train(arguments.input, arguments.right, **given)
    print(f"The model is in {shown(arguments.out)}.\n{model}")
