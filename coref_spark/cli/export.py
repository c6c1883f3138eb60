"""`coref-spark export`: the input's rows, each with its entity."""

import argparse

from coref_spark.cli.options import add_overwrite_option
from coref_spark.wording import counted


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "export",
        help="write the input's rows with their entities",
        description="Write the input's rows with their entity_id, entity_name and confidence.",
    )
    parser.add_argument("folder", metavar="RUN", help="the --out of resolve or update")
    parser.add_argument("--out", required=True, metavar="FILE", help="a .csv, .xlsx, .jsonl or .parquet file")
    add_overwrite_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines.local import LocalEngine
    from coref_spark.store import open_run
    from coref_spark.uris import shown
    from coref_spark.views.export import export

    count = export(LocalEngine(), open_run(arguments.folder), arguments.out, arguments.overwrite)
    print(f"{counted(count, 'row is', 'rows are')} in {shown(arguments.out)}.")
