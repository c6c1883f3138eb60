"""Score a run against true entities, by B³, pairwise F1, MUC, CEAF and the CoNLL mean."""

import json
from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import READING, add_shared


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "run", "--labels", "--json", *READING)
    parser.add_argument("--gold", required=True, metavar="FILE", help="a table with mention_id and entity_id")


def run(as_json: bool, **options: Any) -> str:
    scores = coref_spark.evaluate(**options)
    return json.dumps(scores) if as_json else str(scores)
