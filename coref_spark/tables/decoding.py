"""Text files of any encoding, as blocks of UTF-8."""

import codecs
import re
from collections.abc import Iterator

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.limits import check_unfinished_row

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNREAD = {"pdf": b"%PDF", "bz2": b"BZh9", "xz": b"\xfd7zXZ", "zstd": b"\x28\xb5\x2f\xfd", "xls": b"\xd0\xcf\x11\xe0"}
_EVIDENCE_BYTES = 1 << 16
_FOREIGN_WORD_BYTES = 4


def find_encoding(file: File, settings: InputSettings) -> str:
    head = file.head(settings)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if settings.encoding:
        return codecs.lookup(settings.encoding).name.removesuffix("-sig")
    for zeros, others, encoding in ((head[1::2], head[::2], "utf-16-le"), (head[::2], head[1::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 4 > 4 * others.count(0):
            return encoding
    if head.count(0) > len(head) / 8 or head.startswith(tuple(_UNREAD.values())):
        raise InputError(f"{file.label}: not a table that can be read. Save it as Parquet, CSV, JSON Lines or xlsx.")
    foreign = (block for block in file.blocks(settings) if not block.isascii())
    return _encoding_of(next(foreign, b""), file.label)


def text_blocks(
    file: File, encoding: str, settings: InputSettings, start: int = 0, stop: int | None = None
) -> Iterator[bytes]:
    """UTF-8 is passed on unchecked, so that a bad byte costs only its row."""
    blocks = file.blocks(settings, start, stop)
    if encoding == "utf-8":
        yield from blocks
        return
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in blocks:
            text = decoder.decode(block).encode(errors="surrogatepass")
            line += text.count(b"\n")
            yield text
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        line += error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        raise InputError(
            f"{file.label}, line {line}: not valid {encoding}. Save the file as UTF-8, or set input.encoding."
        ) from None


def whole_lines(blocks: Iterator[bytes], file: File, line: int, settings: InputSettings) -> Iterator[bytes]:
    """The same bytes, cut at the ends of lines. `line` is the number of the first."""
    rest = b""
    for block in blocks:
        rest += block
        # A final CR may be half of a CR LF.
        end = rest.rfind(b"\n") + 1 or rest.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest[:end]
            line += rest.count(b"\n", 0, end) or rest.count(b"\r", 0, end)
            rest = rest[end:]
        check_unfinished_row(f"{file.label}, line {line}", len(rest), settings)
    if rest:
        yield rest


def _encoding_of(block: bytes, label: str) -> str:
    """Windows-1252 is rarely valid UTF-8 by chance, and unlike the code pages of other scripts it is mostly ASCII."""
    first = re.search(rb"[\x80-\xff]", block)
    sample = block[first.start() : first.start() + _EVIDENCE_BYTES] if first else b""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample, final=len(block) < _EVIDENCE_BYTES)
    invalid = len(text) - len(text.encode(errors="ignore").decode())
    if len(text) - len(text.encode("ascii", "ignore")) >= 2 * invalid:
        return "utf-8"
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if 2 * sum(run for run in runs if run >= _FOREIGN_WORD_BYTES) > sum(runs):
        raise InputError(
            f"{label}: neither UTF-8 nor Windows-1252. Save it as UTF-8, or name its encoding with input.encoding, "
            'such as "cp1251" or "gbk".'
        )
    return "cp1252"
