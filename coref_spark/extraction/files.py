"""Documents that are files: listing them, and reading one as a document."""

import codecs
import csv
import logging
import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, Fault
from coref_spark.settings import Settings
from coref_spark.tables.decoding import find_encoding, is_guess
from coref_spark.tables.files import FORMATS, File, find_files
from coref_spark.tables.headers import STANDARD, plain
from coref_spark.tables.limits import check_unpacked
from coref_spark.tables.reading import CATALOG
from coref_spark.uris import absolute, shown

log = logging.getLogger(__name__)
SNIFFED_FILES, SNIFFED_LINES, SNIFFED_BYTES, HEADER_WORDS = 3, 20, 1 << 16, 4
_NEVER_TABLES = ("pdf", "docx", "html", "htm", "xhtml")
_ABOUT_THE_FOLDER = re.compile(r"(^|/)(_|readme|licen[cs]e)[^/]*$", re.IGNORECASE)
_UNREADABLE, MOST_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1a\ufffd]"), 0.1


class Listed(NamedTuple):
    doc_id: str
    file: File


def list_documents(source: str, excluded: str | None = None) -> list[Listed] | None:
    """The files of a folder tree or glob, sorted, or None if they form a table. `excluded` is the output file."""
    if source.startswith(CATALOG):
        return None
    try:
        listed = sorted(Listed(*entry) for entry in find_files(source, hidden=(".", "~$")).items())
    except (OSError, UnicodeError) as error:
        raise InputError(f"{shown(source)}: cannot be listed ({error}). Check the path and its files' names.") from None
    listed = [entry for entry in listed if excluded is None or entry.file.uri != absolute(excluded)]
    if not listed:
        raise InputError(f"{shown(source)}: no documents there. Give a folder of text, HTML, PDF or Word files.")
    tables = [entry.file for entry in listed if entry.file.extension in FORMATS]
    documents = [entry for entry in listed if entry.file.extension not in FORMATS]
    if len(tables) > sum(not entry.doc_id.rpartition("/")[2].startswith("_") for entry in documents):
        return None
    if tables:
        log.warning("Passed over %s tables among the documents, such as %s.", f"{len(tables):,}", tables[0].label)
    return documents


def holds_documents(source: object, settings: Settings) -> bool:
    """Whether an input that could be either is documents, and not a table of mentions."""
    if not isinstance(source, str) or not source or source.startswith(CATALOG):
        return False
    with suppress(OSError, UnicodeError):  # reading it as a table says what is wrong
        files = [file for name, file in find_files(source).items() if not _ABOUT_THE_FOLDER.search(name)]
        others = [file for file in files if file.extension not in FORMATS]
        if 2 * len(others) <= len(files):
            return False
        if any(file.extension in _NEVER_TABLES for file in others):
            return True
        is_one_file = files[0].label == shown(source)
        return not is_one_file and not all(_is_table(file, settings) for file in others[:SNIFFED_FILES])
    return False


def _is_table(file: File, settings: Settings) -> bool:
    """Of a file with a name such as `part-00000` or `2024.txt`. An empty one could be either."""
    if not file.size or file.head(settings.input).lstrip().startswith((b"PAR1", b'{"', b"[{")):
        return True
    block = next(file.blocks(settings.input, 0, min(file.size, SNIFFED_BYTES)), b"")[:SNIFFED_BYTES]
    lines = block.decode(find_encoding(file, settings.input), "ignore").replace("\0", "").splitlines()
    for delimiter in ",\t;|":
        header, *rows = [*filter(None, csv.reader(lines, delimiter=delimiter))][:SNIFFED_LINES] or [[]]
        is_even = len(header) > 1 and all(len(row) == len(header) for row in rows)
        is_short = all(len(cell.split()) <= HEADER_WORDS for cell in header)
        if rows and is_short and (is_even or {*map(plain, header)} & {*map(plain, STANDARD[:2])}):
            return True
    return False


def read_document(doc_id: str, file: File, settings: Settings) -> Document:
    """A format's library is imported only for its files."""
    sized = partial(check_size, file.label, settings=settings)
    unpacked = partial(check_unpacked, file.label, file.size, settings=settings.input)
    is_pdf = file.extension == "pdf" or file.head(settings.input).lstrip().startswith(b"%PDF-")
    if not is_pdf and file.extension != "docx":
        return _read_text(doc_id, file, settings)
    unpacked(file.size)
    content = b"".join(file.blocks(settings.input))
    if is_pdf:
        from coref_spark.extraction.pdf import read_pdf

        return read_pdf(doc_id, content, sized)
    from coref_spark.extraction.word import read_word

    sized(len((document := read_word(doc_id, content, unpacked)).text.encode()))
    return document


def _read_text(doc_id: str, file: File, settings: Settings) -> Document:
    """With its line endings as they are, and U+FFFD for a stray byte."""
    encoding = find_encoding(file, settings.input)
    head = file.head(settings.input).decode(encoding, "replace")
    if len(_UNREADABLE.findall(head)) > 2 + MOST_UNREADABLE * len(head):
        return Document(doc_id, fault=Fault.NOT_TEXT)
    texts, size = [], 0
    for text in codecs.iterdecode(file.blocks(settings.input), encoding, "replace"):
        texts.append(text)
        check_size(file.label, size := size + len(text.encode()), settings)
    fault = Fault.GUESSED_ENCODING if is_guess(encoding, settings.input) else None
    return Document(doc_id, "".join(texts).removeprefix("\ufeff"), fault=fault)


def check_size(label: str, size: int, settings: Settings) -> None:
    if size > (most := settings.extract.max_document_bytes):
        raise InputError(f"{label}: longer than {most:,} bytes. Split it, or raise extract.max_document_bytes.")
