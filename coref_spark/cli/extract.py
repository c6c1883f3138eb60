"""Find the mentions in documents, and write them as a table for resolve."""

from argparse import ArgumentParser
from typing import Any

import coref_spark
from coref_spark.cli.options import RUNNING, add_shared
from coref_spark.errors import without_secrets
from coref_spark.settings.extract import DEFAULT_NER_MODEL
from coref_spark.wording import counted


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("documents", metavar="DOCUMENTS", help="a folder or glob of text, HTML, PDF or Word files, or a table of texts")
    add("--out", required=True, metavar="FILE", help="a .parquet, .csv, .jsonl or .xlsx file")
    add("--types", metavar="A,B", help="with --ner or --spans, keep only these types, as in PER,ORG")
    add = parser.add_argument_group("how to find mentions (default: --ner)").add_mutually_exclusive_group().add_argument
    add("--pattern", metavar="REGEX", help="the matches of a regular expression, or of its group 'name'")
    add("--names", metavar="FILE", help="the names in a text file, one a line, or in a table")
    model = f"named entities, by a Hugging Face model or a folder (default: {DEFAULT_NER_MODEL}); needs the ner extra"
    add("--ner", nargs="?", const=DEFAULT_NER_MODEL, metavar="MODEL", help=model)
    add("--links", action="store_true", help="links to Wikipedia, with the target as entity_id")
    add("--spans", metavar="COLUMN", help="the spans of spaCy, Spark NLP or Hugging Face in a column")
    add_shared(parser, *RUNNING)


def run(seed: int, **options: Any) -> str:
    """Every job takes a `seed`, and nothing in this one is random."""
    counts: dict[str, int] = coref_spark.extract(counts=True, **options)
    return (
        f"{counted(counts['mentions'], 'mention')} in {counts['documents_with_mentions']:,} of "
        f"{counted(counts['documents'], 'document')}: {without_secrets(options['out'])}"
    )
