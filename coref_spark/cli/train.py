"""`coref-spark train`: a model from labelled mentions."""

import argparse

from coref_spark.cli.link import add_link_options, tables_from
from coref_spark.cli.options import add_labels_option, add_run_options, allow_after_options, settings_from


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
    from coref_spark.api.tables import check_model_location, mentions_in
    from coref_spark.api.two_tables import check_one_table
    from coref_spark.cli.compiling import compiling_ahead
    from coref_spark.constraints.pairs import read_constraints
    from coref_spark.engines import open_engine
    from coref_spark.uris import shown
    from coref_spark.workflows.link import train_to_link
    from coref_spark.workflows.train import train_to_file

    check_model_location(arguments.out, arguments.input, arguments.right, arguments.constraints)
    settings = settings_from(arguments)
    with compiling_ahead(), open_engine(arguments.master, settings) as engine:
        pairs = read_constraints(engine, arguments.constraints)
        rest = (settings, arguments.labels, arguments.seed, arguments.out, arguments.overwrite, pairs)
        if arguments.right:
            model = train_to_link(engine, tables_from(arguments, arguments.input, arguments.right), *rest)
        else:
            options = ("one_to_one", "reference", "match", "left_column", "right_column")
            check_one_table(*(getattr(arguments, option) for option in options))
            model = train_to_file(engine, mentions_in(engine, arguments.input, settings, labels=True), *rest)
    print(f"The model is in {shown(arguments.out)}.\n{model}")
