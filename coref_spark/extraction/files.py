"""Documents that are files: listing them, and reading one as text."""

import logging
import re
from typing import NamedTuple

from coref_spark.errors import InputError
from coref_spark.settings import Settings
from coref_spark.tables.decoding import find_encoding, text_blocks
from coref_spark.tables.files import FORMATS, File, find_files
from coref_spark.tables.reading import CATALOG
from coref_spark.uris import absolute, shown

log = logging.getLogger(__name__)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


class Listed(NamedTuple):
    doc_id: str
    file: File


def list_documents(source: str, excluded: str | None) -> list[Listed] | None:
    """The files of a folder tree or glob, sorted, or None if they form a table. `excluded` is the output file."""
    if source.startswith(CATALOG):
        return None
    try:
        listed = sorted(Listed(*entry) for entry in find_files(source, hidden=(".",)).items())
    except (OSError, UnicodeError) as error:
        raise InputError(f"{shown(source)}: cannot be listed ({error}). Check the path and its files' names.") from None
    listed = [entry for entry in listed if excluded is None or entry.file.uri != absolute(excluded)]
    if not listed:
        raise InputError(f"{shown(source)}: no documents there. Give a folder of text or HTML files, or a table.")
    tables = [entry.file for entry in listed if entry.file.extension in FORMATS]
    documents = [entry for entry in listed if entry.file.extension not in FORMATS]
    if len(tables) > sum(not entry.doc_id.rpartition("/")[2].startswith("_") for entry in documents):
        return None
    if tables:
        log.warning("Passed over %s tables among the documents, such as %s.", f"{len(tables):,}", tables[0].label)
    return documents


def read_text(file: File, settings: Settings) -> str | None:
    """The text, with its line endings as they are and U+FFFD for a stray byte. None for a file that is not text."""
    head = file.head(settings.input)
    looks_binary = (b"\0" in head and len(_CONTROL.findall(head)) > 2) or head.startswith(b"%PDF")
    try:
        encoding = find_encoding(file, settings.input)
    except InputError:
        if looks_binary:
            return None
        raise
    if looks_binary and not encoding.startswith(("utf-16", "utf-32")):
        return None
    content = bytearray()
    for block in text_blocks(file, encoding, settings.input):
        content += block
        check_size(file.label, len(content), settings)
    return content.decode("utf-8-sig", errors="replace")


def check_size(label: str, size: int, settings: Settings) -> None:
    if size > (most := settings.extract.max_document_bytes):
        raise InputError(f"{label}: longer than {most:,} bytes. Split it, or raise extract.max_document_bytes.")
