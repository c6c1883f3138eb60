"""`coref-spark explain`: why two mentions are one entity, or why not."""

import argparse
import json

from coref_spark.cli.options import add_folder_argument


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "explain",
        help="say why two mentions are together, or why not",
        description="Say why two mentions are one entity, or why not: the score where they meet, share by share.",
    )
    add_folder_argument(parser)
    parser.add_argument("mentions", nargs=2, metavar="MENTION_ID", help="put -- first if an id begins with a dash")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import explain

    explanation = explain(arguments.folder, *arguments.mentions)
    print(json.dumps(explanation.as_json(), allow_nan=False) if arguments.json else explanation)
