"""`coref-spark resolve`: from mentions to entities."""

import argparse

from coref_spark.cli.options import add_run_options, settings_from


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "resolve",
        help="find the entities in a table of mentions",
        description="Find the entities in a table of mentions.",
    )
    parser.add_argument("input", metavar="INPUT", help="a table of mentions: a file, a folder or a glob")
    parser.add_argument("--out", required=True, metavar="RUN", help="the folder to write")
    parser.add_argument("--model", metavar="MODEL", help="what train wrote (default: the built-in model)")
    parser.add_argument("--entities", type=int, metavar="K", help="the number of entities, if it is known")
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.cli.summary import summarise
    from coref_spark.engines import open_engine
    from coref_spark.model import Model
    from coref_spark.pipeline.resolve import Request, Timings, resolve_into
    from coref_spark.reading.mentions import read_mentions
    from coref_spark.store import claim, open_run

    model, timings = Model.load(arguments.model) if arguments.model else None, Timings()
    request = Request(settings_from(arguments, model and model.settings), model, arguments.seed, arguments.entities)
    with open_engine(arguments.master, request.settings) as engine:
        with timings.of("read"):
            mentions = read_mentions(engine, arguments.input, request.settings.input, model.columns if model else ())
        with claim(arguments.out, request.fingerprint(mentions), arguments.overwrite, [arguments.input]) as draft:
            if not draft.finished:
                engine.use_scratch(draft.scratch)
                resolve_into(draft, engine, mentions, request, timings)
        print(summarise(engine, open_run(arguments.out)))
