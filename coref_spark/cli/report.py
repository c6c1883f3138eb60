"""`coref-spark report`: a run as one HTML page."""

import argparse

from coref_spark.cli.options import add_folder_argument, add_input_options, add_labels_option, add_overwrite_option


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page on which to browse and review a run",
        description="Write one HTML file that works offline: an overview, the entities, and pairs to review.",
    )
    add_folder_argument(parser)
    parser.add_argument("--out", required=True, metavar="FILE.html", help="the file to write")
    parser.add_argument("--gold", metavar="FILE", help="true entities, as for evaluate: adds scores and worst errors")
    add_labels_option(parser)
    add_overwrite_option(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import report
    from coref_spark.uris import shown

    options = {name: getattr(arguments, name) for name in ("gold", "labels", "config", "overwrite")}
    report(arguments.folder, arguments.out, columns=dict(arguments.column), **options)
    print(f"The report is in {shown(arguments.out)}.")
