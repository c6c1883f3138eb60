"""`coref-spark resolve`: from mentions to entities."""

import argparse

from coref_spark.cli.options import add_constraints_option, add_edges_option, add_run_options, settings_from


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "resolve",
        help="find the entities in a table of mentions",
        description="Find the entities in a table of mentions.",
    )
    parser.add_argument("input", metavar="INPUT", help="a table of mentions (a file, folder or glob), or a graph")
    parser.add_argument("--out", required=True, metavar="RUN", help="the folder to write")
    parser.add_argument("--model", metavar="MODEL", help="what train wrote (default: the built-in model)")
    parser.add_argument("--entities", type=int, metavar="K", help="the number of entities, if it is known")
    add_constraints_option(parser)
    add_edges_option(parser)
    parser.add_argument("--ids-from", metavar="RUN", help="keep the entity ids, lineage and constraints of this run")
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.api.graphs import input_in
    from coref_spark.api.tables import paths_among
    from coref_spark.cli.compiling import compiling_ahead
    from coref_spark.constraints.pairs import read_constraints
    from coref_spark.engines import open_engine
    from coref_spark.rounds.stored import StoredRun
    from coref_spark.scoring.model import Model
    from coref_spark.store import open_run
    from coref_spark.views.summary import summarise
    from coref_spark.workflows.finishing import Timings
    from coref_spark.workflows.resolve import Request, resolve

    model, timings = Model.load(arguments.model) if arguments.model else None, Timings()
    settings = settings_from(arguments, model.settings if model else None)
    earlier = open_run(arguments.ids_from) if arguments.ids_from else None
    with compiling_ahead(), open_engine(arguments.master, settings) as engine:
        with timings.of("read", engine):
            constraints = read_constraints(engine, arguments.constraints)
            known = model.columns if model else ()
            mentions, graph, settings = input_in(
                engine, arguments.input, arguments.edges, settings, known, dict(arguments.column)
            )
        ids_from = StoredRun.open(engine, earlier) if earlier else None
        request = Request(settings, model, arguments.seed, arguments.entities, constraints, ids_from, graph)
        inputs = paths_among(arguments.input, arguments.constraints, arguments.edges)
        finished = resolve(engine, mentions, request, arguments.out, arguments.overwrite, inputs, timings)
        print(summarise(engine, finished))
