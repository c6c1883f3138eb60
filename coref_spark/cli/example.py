"""`coref-spark example`: a copy of a bundled input."""

import argparse
from pathlib import Path

DEFAULT_OUT = Path("people.csv")


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "example",
        help="write a small table, or a folder of articles, to try the commands on",
        description="Write a small table of invented mentions, with their true entities, or a folder of articles.",
    )
    parser.add_argument(
        "--table",
        choices=("people", "customers", "articles"),
        default="people",
        help="names in news (the default), records of customers with duplicates, or a folder of documents",
    )
    parser.add_argument(
        "--out", default=DEFAULT_OUT, metavar="FILE", help="(default: people.csv, customers.csv or articles)"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.api.example import example

    out = example(None if arguments.out is DEFAULT_OUT else arguments.out, table=arguments.table)
    print(f"The example is in {out}. Next: coref-spark resolve {out} --out run")
