"""`coref-spark update`: a new run from a stored one, with mentions added, replaced or removed."""

import argparse

from coref_spark.cli.options import (
    add_constraints_option,
    add_edges_option,
    add_folder_argument,
    add_run_options,
    allow_after_options,
    settings_from,
)


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "update",
        help="add, replace or remove mentions, or correct a run, and keep its entity ids",
        description="Write a new run from a stored one, which stays as it is. Entities keep their ids.",
    )
    add_folder_argument(parser)
    allow_after_options(
        parser.add_argument("input", metavar="[INPUT]", nargs="?", help="mentions to add; a known id replaces its row")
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
    parser.add_argument("--learn", action="store_true", help="fine-tune the model on all answers, and resolve anew")
    parser.add_argument("--save-model", metavar="MODEL", help="write the new run's model to this file too")
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from dataclasses import replace

    from coref_spark.api.graphs import update_in
    from coref_spark.api.tables import paths_among, removals_in
    from coref_spark.constraints.pairs import read_constraints
    from coref_spark.engines import open_engine
    from coref_spark.engines.local.engine import LocalEngine
    from coref_spark.rounds.stored import StoredRun
    from coref_spark.store import open_run
    from coref_spark.views.summary import headlines
    from coref_spark.workflows.finishing import Timings
    from coref_spark.workflows.update import Update, update

    stored, timings = StoredRun.open(LocalEngine(), open_run(arguments.folder)), Timings()
    stored.check_apart_from(arguments.out)
    settings = settings_from(arguments, stored.settings)
    inputs = paths_among(arguments.input, arguments.remove, arguments.constraints, arguments.edges)
    with open_engine(arguments.master, settings) as engine:
        with timings.of("read", engine):
            constraints = read_constraints(engine, arguments.constraints)
            removals = removals_in(engine, arguments.remove, settings, stored)
            mentions, graph, settings = update_in(
                engine, arguments.input, arguments.edges, settings, stored, dict(arguments.column), arguments.side
            )
        request = Update(settings, mentions, removals, constraints, arguments.seed, graph)
        request = replace(request, learn=arguments.learn, model_file=arguments.save_model, side=arguments.side)
        new = update(replace(stored, engine=engine), request, arguments.out, arguments.overwrite, inputs, timings)
    print("\n".join(headlines(new)))
