"""`coref-spark evaluate`: a run's scores against true entities."""

import argparse
import json

from coref_spark.cli.options import add_folder_argument, add_input_options, add_labels_option


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score a run against true entities",
        description="Score a run against true entities, by B³, pairwise F1, MUC, CEAF and the CoNLL mean.",
    )
    add_folder_argument(parser)
    parser.add_argument(
        "--gold", required=True, metavar="FILE", help="a table of mention_id and entity_id, or the labelled input"
    )
    add_labels_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark import evaluate

    given = {"labels": arguments.labels, "columns": dict(arguments.column), "config": arguments.config}
    scores = evaluate(arguments.folder, arguments.gold, **given)
    print(json.dumps(scores) if arguments.json else scores)
