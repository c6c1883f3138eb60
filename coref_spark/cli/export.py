"""`coref-spark export`: a run as one table."""

import argparse
from functools import partial

from coref_spark.cli.options import OncePerName, add_folder_argument, add_overwrite_option, parse_pair
from coref_spark.wording import counted


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "export",
        help="write the input's rows with their entities, one best record for each entity, links or pairs",
        description="Write the input's rows with their entity_id, entity_name and confidence, or another view.",
    )
    add_folder_argument(parser)
    parser.add_argument(
        "--out", required=True, metavar="FILE", help="a .csv, .xlsx, .jsonl or .parquet file, or where a graph goes"
    )
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--entities", action="store_true", help="one row for each entity, with every input column")
    view.add_argument("--links", action="store_true", help="after link: each pair of linked rows, side by side")
    view.add_argument("--pairs", action="store_true", help="the joins and the near misses, with their probabilities")
    view.add_argument("--graph", choices=("graphml", "graphrag", "neo4j"), help="the merged graph, in this format")
    parser.add_argument(
        "--pick",
        type=partial(parse_pair, "COLUMN=RULE, as in phone=latest:updated", str.rpartition),
        action=OncePerName,
        default=[],
        metavar="COLUMN=RULE",
        help="with --entities: commonest (default), longest, min, max, all, latest:COLUMN or earliest:COLUMN",
    )
    parser.add_argument(
        "--provenance", action="store_true", help="with --entities: add the mention behind each value, and conflicts"
    )
    parser.add_argument(
        "--unmatched",
        nargs="?",
        const="both",
        choices=("left", "right", "both"),
        help="with --links: add the rows that have no link, of one table or (default) of both",
    )
    parser.add_argument("--master", metavar="URL", help="make the table on Spark (default: in this process)")
    add_overwrite_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import export
    from coref_spark.uris import shown

    names = ("entities", "provenance", "links", "pairs", "unmatched", "graph", "overwrite", "master")
    given = {name: getattr(arguments, name) for name in names}
    done = export(arguments.folder, arguments.out, pick=dict(arguments.pick), **given)
    print(done if arguments.graph else f"{counted(done, 'row is', 'rows are')} in {shown(arguments.out)}.")
