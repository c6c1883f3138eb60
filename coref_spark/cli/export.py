"""Write the input's rows with their entity_id, entity_name and confidence, or another view."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.console import written
from coref_spark.cli.options import add_shared, pairs


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser, "run", "--master", "--overwrite")
    add, add_view = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--out", required=True, metavar="FILE", help="a .csv, .xlsx, .jsonl or .parquet file, or where a graph goes")
    add_view("--entities", action="store_true", help="one row for each entity, with every input column")
    add_view("--links", action="store_true", help="after link: each pair of linked rows, side by side")
    add_view("--pairs", action="store_true", help="the joins and the near misses, with their probabilities")
    add_view("--graph", choices=("graphml", "graphrag", "neo4j"), help="the merged graph, in this format")
    rules = "with --entities: commonest (default), longest, min, max, all, latest:COLUMN or earliest:COLUMN"
    add("--pick", **pairs("pick", "COLUMN=RULE", "phone=latest:updated", str.rpartition), help=rules)
    add("--provenance", action="store_true", help="with --entities: add the mention behind each value, and conflicts")
    unmatched = "with --links: add the rows that have no link, of one table or (default) of both"
    add("--unmatched", nargs="?", const="both", choices=("left", "right", "both"), help=unmatched)


def run(**options: Any) -> str:
    done = coref_spark.export(**options)
    return str(done) if options["graph"] else written(done, "row", options["out"])
