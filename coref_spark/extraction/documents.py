"""Documents, the spans in them that mention something, and what kept any from being read."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, where
from coref_spark.kernels.buffers import values
from coref_spark.tables.keyed import totals
from coref_spark.tables.portable import TEXT

log = logging.getLogger(__name__)


DOCUMENTS = pa.schema(
    [("doc_id", TEXT), ("checksum", pa.int64()), ("annotations", TEXT), ("fault", TEXT), ("mentions", pa.int64())]
)
MOST_NAMED = 50


class TextSpan(NamedTuple):
    """`text[start:end]`, counted in Unicode code points."""

    start: int
    end: int
    entity_type: str | None = None
    entity_id: str | None = None


class Fault(StrEnum):
    """Why some or all of a file's text is missing, or may be wrong."""

    NOT_TEXT = "not text"
    SCANNED = "scanned"
    ENCRYPTED = "encrypted"
    BROKEN = "broken"
    PARTLY_SCANNED = "partly scanned"
    STRAY_BYTES = "stray bytes"
    GUESSED_ENCODING = "guessed encoding"


UNREAD = (Fault.NOT_TEXT, Fault.SCANNED, Fault.ENCRYPTED, Fault.BROKEN)
WARNINGS: dict[str, str] = {
    Fault.NOT_TEXT: "Files that are not text, HTML, PDF or Word (.docx) were passed over: %s. If they are text, "
    "set input.encoding.",
    Fault.SCANNED: "Files with no text in them, such as scans, were passed over: %s. Run OCR on them first.",
    Fault.ENCRYPTED: "Encrypted files were passed over: %s. Save them without a password.",
    Fault.BROKEN: "Broken PDF or Word files were passed over: %s. Copy or save them again.",
    Fault.PARTLY_SCANNED: "PDFs were read without their scanned pages: %s. Run OCR on them first.",
    Fault.STRAY_BYTES: "Documents hold bytes that could not be decoded: %s. If it matters, set input.encoding.",
    Fault.GUESSED_ENCODING: "Files that are not valid UTF-8 were read as Windows-1252: %s. If their accents come out "
    "wrong, set input.encoding.",
}


class Document(NamedTuple):
    doc_id: str
    text: str = ""
    links: tuple[TextSpan, ...] = ()
    """Its links to Wikipedia, if it was HTML."""
    annotations: Any = None
    """The spans that were found beforehand, as JSON."""
    pages: Sequence[int] = ()
    """Where each page of a PDF starts."""
    fault: str | None = None


Finder = Callable[[Document], Iterable[TextSpan]]


def count_outcomes(documents: Dataset) -> dict[str, int]:
    """The mentions, the documents that were read, those with mentions, and those with each fault."""

    def count(batch: pa.Table) -> list[Any]:
        mentions, faults = values(batch["mentions"]), Counter(batch["fault"].drop_null().to_pylist())
        read = len(batch) - sum(faults[fault] for fault in UNREAD)
        return [mentions.sum(), read, np.count_nonzero(mentions), *(faults[fault] for fault in Fault)]

    names = ["mentions", "read", "with_mentions", *map(str, Fault)]
    return dict(zip(names, totals(documents.select("fault", "mentions"), count, len(names)), strict=True))


def warn_of_faults(documents: Dataset, counts: dict[str, int]) -> None:
    for fault, warning in WARNINGS.items():
        if count := counts[fault]:
            faulty = where(documents.select("doc_id", "fault"), partial(_have, [fault]))
            names = sorted(faulty.collect(MOST_NAMED)["doc_id"].to_pylist())
            log.warning(warning, f"{count:,}, {'such as' if count > len(names) else 'namely'} {', '.join(names)}")


def were_read(documents: Dataset) -> Dataset:
    """In whole or in part."""
    return where(documents, lambda batch: pc.invert(_have(UNREAD, batch)))


def _have(faults: Sequence[str], batch: pa.Table) -> pa.ChunkedArray:
    return pc.is_in(batch["fault"], pa.array(faults, TEXT))
