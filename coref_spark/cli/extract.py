"""`coref-spark extract`: from documents to a table of mentions."""

import argparse

from coref_spark.cli.options import add_run_options, settings_from
from coref_spark.settings.extract import DEFAULT_NER_MODEL
from coref_spark.wording import counted


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "extract",
        help="find the mentions in documents",
        description="Find the mentions in documents, and write them as a table for resolve.",
    )
    parser.add_argument(
        "documents", metavar="DOCUMENTS", help="a folder or glob of text, HTML, PDF or Word files, or a table of texts"
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="a .parquet, .csv, .jsonl or .xlsx file")
    method = parser.add_argument_group("how to find mentions (default: --ner)").add_mutually_exclusive_group()
    method.add_argument(
        "--pattern", metavar="REGEX", help="the matches of a regular expression, or of its group 'name'"
    )
    method.add_argument("--names", metavar="FILE", help="the names in a text file, one a line, or in a table")
    method.add_argument(
        "--ner",
        nargs="?",
        const=DEFAULT_NER_MODEL,
        metavar="MODEL",
        help=f"named entities, by a Hugging Face model or a folder (default: {DEFAULT_NER_MODEL}); needs the ner extra",
    )
    method.add_argument("--links", action="store_true", help="links to Wikipedia, with the target as entity_id")
    method.add_argument("--spans", metavar="COLUMN", help="the spans of spaCy, Spark NLP or Hugging Face in a column")
    parser.add_argument("--types", metavar="A,B", help="with --ner or --spans, keep only these types, as in PER,ORG")
    add_run_options(parser, reads_mentions=False)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines import open_engine
    from coref_spark.tables.headers import DOCUMENT_TEXT
    from coref_spark.uris import shown
    from coref_spark.workflows.extract import MethodOptions, extract

    settings, types = settings_from(arguments, also=[DOCUMENT_TEXT]), (arguments.types or "").replace(",", " ").split()
    options = MethodOptions(arguments.pattern, arguments.names, arguments.ner, arguments.links, arguments.spans, types)
    with open_engine(arguments.master, settings) as engine:
        found = extract(engine, arguments.documents, options, settings, arguments.out, arguments.overwrite)
    print(
        f"{counted(found.mentions, 'mention')} in {found.documents_with_mentions:,} of "
        f"{counted(found.documents, 'document')}: {shown(arguments.out)}"
    )
