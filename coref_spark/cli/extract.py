"""`coref-spark extract`: from documents to a table of mentions."""

from __future__ import annotations

import argparse
import logging
import os
from typing import TYPE_CHECKING

from coref_spark.cli.options import add_run_options, settings_from
from coref_spark.errors import InputError
from coref_spark.settings.extract import DEFAULT_NER_MODEL
from coref_spark.wording import counted

if TYPE_CHECKING:
    from coref_spark.engines.dataset import Engine
    from coref_spark.extraction import Method
    from coref_spark.settings import Settings

log = logging.getLogger(__name__)


def register(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "extract",
        help="find the mentions in documents",
        description="Find the mentions in documents, and write them as a table for resolve.",
    )
    parser.add_argument(
        "documents", metavar="DOCUMENTS", help="a folder or glob of text or HTML files, or a table with a text column"
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="a .parquet, .csv, .jsonl or .xlsx file")
    way = parser.add_argument_group("how to find mentions (default: --ner)").add_mutually_exclusive_group()
    way.add_argument("--pattern", metavar="REGEX", help="the matches of a regular expression, or of its group 'name'")
    way.add_argument("--names", metavar="FILE", help="the names in a text file, one a line, or in a table")
    way.add_argument(
        "--ner",
        nargs="?",
        const=DEFAULT_NER_MODEL,
        metavar="MODEL",
        help=f"named entities, by a Hugging Face model or a folder (default: {DEFAULT_NER_MODEL}); needs the ner extra",
    )
    way.add_argument("--links", action="store_true", help="links to Wikipedia, with the target as entity_id")
    way.add_argument("--spans", metavar="COLUMN", help="the spans of spaCy, Spark NLP or Hugging Face in a column")
    parser.add_argument("--types", metavar="A,B", help="with --ner or --spans, keep only these types, as in PER,ORG")
    add_run_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from coref_spark.engines import open_engine
    from coref_spark.extraction import Ner, Spans, extract_mentions
    from coref_spark.extraction.output import write_mentions
    from coref_spark.tables.headers import DOCUMENT_TEXT
    from coref_spark.tables.writing import check_destination
    from coref_spark.uris import locate, shown

    settings, out = settings_from(arguments, also=[DOCUMENT_TEXT]), arguments.out
    types = arguments.types.replace(",", " ").split() if arguments.types else []
    check_destination(out, [*filter(None, [arguments.documents, arguments.names])])
    system, path = locate(out)
    if system.get_file_info(path).is_file and not arguments.overwrite:
        log.warning("%s exists. Without --overwrite, it will only be compared with what is found.", shown(out))
    with open_engine(arguments.master, settings) as engine:
        method = _method(arguments, engine, settings)
        if types and not isinstance(method, Ner | Spans):
            raise InputError("--types needs --ner or --spans, since only their mentions have a type. Leave it out.")
        log.info("Looking for mentions in %s (%s).", shown(arguments.documents), engine.name)
        found = extract_mentions(engine, arguments.documents, method, settings, types, excluded=out)
        write_mentions(engine, found.rows, out, arguments.overwrite)
    if not found.mentions:
        log.warning("No mention was found%s.", f" with a type among {', '.join(types)}" if types else "")
    print(
        f"{counted(found.mentions, 'mention')} in {found.documents_with_mentions:,} of "
        f"{counted(found.documents, 'document')}: {shown(out)}"
    )


def _method(arguments: argparse.Namespace, engine: Engine, settings: Settings) -> Method:
    from coref_spark.extraction import Links, Names, Ner, Pattern, Spans
    from coref_spark.extraction.name_list import read_names

    if arguments.pattern:
        return Pattern(arguments.pattern)
    if arguments.names:
        return Names(read_names(engine, arguments.names, settings))
    if arguments.spans:
        return Spans(arguments.spans)
    if arguments.links:
        return Links()
    model = arguments.ner or DEFAULT_NER_MODEL
    return Ner(os.path.abspath(model) if os.path.isdir(model) else model)
