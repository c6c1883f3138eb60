"""The text of a Word file, by python-docx."""

import io
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from coref_spark.errors import InputError
from coref_spark.extraction.documents import Document, Fault

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_OTHER_PARTS = ("footnotes+xml", "endnotes+xml", "header+xml", "footer+xml")
_UNSEEN = (qn("w:del"), qn("w:moveFrom"), "{*}Fallback")
"""Tracked deletions, and the copy of a text box that is kept for old versions of Word."""


def read_word(doc_id: str, content: bytes, check_unpacked: Callable[[int], None]) -> Document:
    """The body with its tables and text boxes, and then the notes, headers and footers."""
    if content.startswith(_COMPOUND_FILE) and _ENCRYPTED in content:
        return Document(doc_id, fault=Fault.ENCRYPTED)
    try:
        check_unpacked(sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        document = docx.Document(io.BytesIO(content))
        parts = sorted(document.part.package.iter_parts(), key=lambda part: part.partname)
        others = (parse_xml(part.blob) for kind in _OTHER_PARTS for part in parts if part.content_type.endswith(kind))
        text = "\n\n".join(filter(str.strip, (text for root in (document.element, *others) for text in _texts(root))))
    except (InputError, MemoryError):
        raise
    except Exception:  # the library passes on whatever zipfile, zlib and lxml raise
        return Document(doc_id, fault=Fault.BROKEN)
    is_scanned = not text and any(part.content_type.startswith("image/") and "media" in part.partname for part in parts)
    return Document(doc_id, text, fault=Fault.SCANNED if is_scanned else None)


def _texts(root: Any) -> Iterator[str]:
    """Of each paragraph. The library's own `text` would leave out tracked insertions and content controls."""
    for unseen in list(root.iter(*_UNSEEN)):
        unseen.clear()
    for paragraph in root.iter(qn("w:p")):
        yield "".join(run.text for run in paragraph.iter(qn("w:r")) if next(run.iterancestors(qn("w:p"))) is paragraph)
