"""What became of each document: the table that a run keeps, its counts, and the warnings."""

import logging
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.extraction.spans import UNREAD, Fault
from coref_spark.kernels.buffers import values
from coref_spark.tables.portable import TEXT

log = logging.getLogger(__name__)
DOCUMENTS = pa.schema(
    [("doc_id", TEXT), ("checksum", pa.int64()), ("annotations", TEXT), ("fault", TEXT), ("mentions", pa.int64())]
)
MOST_NAMED = 50
_WARNINGS = {
    Fault.NOT_TEXT: "Files that are not text, HTML, PDF or Word (.docx) were passed over: %s. If they are text, "
    "set input.encoding.",
    Fault.SCANNED: "Files with no text in them, such as scans, were passed over: %s. Run OCR on them first.",
    Fault.ENCRYPTED: "Encrypted files were passed over: %s. Save them without a password.",
    Fault.BROKEN: "Broken PDF or Word files were passed over: %s. Copy or save them again.",
    Fault.PARTLY_SCANNED: "PDFs were read without their scanned pages: %s. Run OCR on them first.",
    Fault.STRAY_BYTES: "Documents hold bytes that could not be decoded: %s. If it matters, set input.encoding.",
}


def count_outcomes(documents: Dataset) -> dict[str, int]:
    """The mentions, the documents that were read, those with mentions, and those with each fault."""
    names = ["mentions", "read", "with_mentions", *map(str, Fault)]
    return dict(zip(names, documents.select("fault", "mentions").sum(_tally, len(names)).tolist(), strict=True))


def warn_of_faults(documents: Dataset, counts: dict[str, int]) -> None:
    faults = documents.select("doc_id", "fault")
    for fault, warning in _WARNINGS.items():
        if count := counts[fault]:
            names = sorted(faults.map(partial(_having, fault), faults.schema).collect(MOST_NAMED)["doc_id"].to_pylist())
            log.warning(warning, f"{count:,}, {'such as' if count > len(names) else 'namely'} {', '.join(names)}")


def _tally(batch: pa.Table, counts: np.ndarray) -> None:
    mentions, faults = values(batch["mentions"]), {fault: len(_having(fault, batch)) for fault in Fault}
    read = len(batch) - sum(faults[fault] for fault in UNREAD)
    counts += [mentions.sum(), read, np.count_nonzero(mentions), *faults.values()]


def _having(fault: Fault, batch: pa.Table) -> pa.Table:
    return batch.filter(pc.equal(batch["fault"], str(fault)))
