"""An input that may be a folder of documents."""

from dataclasses import replace
from typing import Any

from coref_spark.columns.sides import Side
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.extraction.files import holds_documents
from coref_spark.graphs.reading import is_graph
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings import Settings
from coref_spark.uris import shown
from coref_spark.workflows.documents import Documents, read_documents


def documents_in(
    engine: Engine,
    table: Any,
    settings: Settings,
    out: str,
    overwrite: bool,
    stored: StoredRun | None = None,
    side: Side | None = None,
) -> tuple[Any, Settings, Documents | None]:
    """Any other input comes back as it is. Documents come as the open table of their named entities."""
    if side == "right":
        check_not_documents(table, settings)
    if is_graph(table) or not holds_documents(table, settings):
        if not stored:  # only a run of documents keeps these settings, and the revision marks it
            settings = replace(settings, extract=replace(settings.extract, revision=""))
        return table, settings, None
    documents = read_documents(engine, [table], settings, out, overwrite, stored)
    return documents.mentions, documents.settings, documents


def check_not_documents(right: Any, settings: Settings) -> None:
    if holds_documents(right, settings):
        raise InputError(
            f"{shown(right)}: holds documents, and the right side of a link is a table. Give them as LEFT."
        )
