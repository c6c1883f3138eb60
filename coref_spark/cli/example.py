"""Write a small table of invented mentions, with their true entities, or a folder of articles."""

from argparse import ArgumentParser
from pathlib import Path

import coref_spark

DEFAULT_OUT = Path("people.csv")


def add_arguments(parser: ArgumentParser) -> None:
    tables = "names in news (the default), records of customers with duplicates, or a folder of documents"
    parser.add_argument("--table", choices=("people", "customers", "articles"), default="people", help=tables)
    parser.add_argument("--out", default=DEFAULT_OUT, metavar="FILE", help="(default: the example's own name)")


def run(table: str, out: str | Path) -> str:
    path = coref_spark.example(None if out is DEFAULT_OUT else out, table=table)
    return f"The example is in {path}. Next: coref-spark resolve {path} --out run"
