"""`coref-spark report`: a run as one HTML page."""

import argparse

from coref_spark.cli.options import add_input_options, settings_from


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page on which to browse and review a run",
        description="Write one HTML file that works offline: an overview, the entities, and pairs to review.",
    )
    parser.add_argument("folder", metavar="RUN", help="the --out of resolve or update")
    parser.add_argument("--out", required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument("--gold", metavar="FILE", help="true entities, as for evaluate: adds scores and worst errors")
    parser.add_argument(
        "--labels", choices=("partial", "complete"), default="partial", help="of --gold, as for evaluate"
    )
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines.local import LocalEngine
    from coref_spark.evaluation import read_gold
    from coref_spark.report import Gold, report
    from coref_spark.store import open_run
    from coref_spark.uris import shown

    engine, finished, gold = LocalEngine(), open_run(arguments.folder), None
    if arguments.gold:
        labels = read_gold(engine, arguments.gold, settings_from(arguments).input)
        gold = Gold(labels, arguments.labels, shown(arguments.gold))
    report(engine, finished, arguments.out, gold)
    print(f"The report is in {shown(arguments.out)}.")
