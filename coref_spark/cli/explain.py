"""Say why two mentions are one entity, or why not: the score where they meet, share by share."""

import json
from argparse import ArgumentParser

import coref_spark
from coref_spark.cli.options import add_shared


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "run", "--json")
    parser.add_argument("mentions", nargs=2, metavar="MENTION_ID", help="put -- first if an id begins with a dash")


def run(run: str, mentions: list[str], as_json: bool) -> str:
    explanation = coref_spark.explain(run, *mentions)
    return json.dumps(explanation.as_json(), allow_nan=False) if as_json else str(explanation)
