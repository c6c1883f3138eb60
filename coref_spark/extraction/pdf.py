"""The text of a PDF, by PDFium."""

import re
import threading
from collections.abc import Callable
from contextlib import closing
from itertools import accumulate

import pypdfium2
from pypdfium2 import raw

from coref_spark.extraction.documents import Document, Fault

PAGE_BREAK = "\n\n"
_HYPHENATION = re.compile("[\x02\ufffe](?=(.?))")
"""PDFium's mark for a hyphen at the end of a line, which it has joined to the next."""
_reading = threading.Lock()
"""PDFium may be called by only one thread at a time, even for different files."""


def read_pdf(doc_id: str, content: bytes, check_size: Callable[[int], None]) -> Document:
    texts, size, has_scans = [], 0, False
    try:
        with _reading, closing(pypdfium2.PdfDocument(content)) as pdf:
            for page in pdf:
                with closing(page):
                    texts.append(text := _HYPHENATION.sub(_hyphen, page.get_textpage().get_text_range()))
                    has_scans = has_scans or (not text.strip() and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
                check_size(size := size + len(text.encode()) + len(PAGE_BREAK))
    except pypdfium2.PdfiumError as error:
        return Document(doc_id, fault=Fault.ENCRYPTED if re.search("password|security", str(error)) else Fault.BROKEN)
    if not any(map(str.strip, texts)):
        return Document(doc_id, fault=Fault.SCANNED)
    starts = accumulate((len(text) + len(PAGE_BREAK) for text in texts[:-1]), initial=0)
    return Document(doc_id, PAGE_BREAK.join(texts), pages=[*starts], fault=Fault.PARTLY_SCANNED if has_scans else None)


def _hyphen(found: re.Match[str]) -> str:
    """Before a capital it belongs to the name, as in Lloyd-Jones."""
    return "-" * found[1].isupper()
