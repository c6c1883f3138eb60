"""Text files of any encoding, as blocks of UTF-8."""

import codecs
from collections.abc import Iterator

import numpy as np
from charset_normalizer import from_bytes

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.limits import check_unfinished_row

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BINARY = {"pdf": b"%PDF", "bz2": b"BZh9", "xz": b"\xfd7zXZ", "zstd": b"\x28\xb5\x2f\xfd", "xls": b"\xd0\xcf\x11\xe0"}
_LEAD_BYTES, _EVIDENCE_BYTES = 256, 1 << 16
_GUESSED = ["utf_16_le", "utf_16_be", "cp1252"]
"""The only encodings that are guessed. Given all code pages, the library often misreads small tables."""


def find_encoding(file: File, settings: InputSettings) -> str:
    head = file.head(settings)
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if settings.encoding:
        return codecs.lookup(settings.encoding).name.removesuffix("-sig")
    if not head.startswith(tuple(_BINARY.values())):
        has_zeros = head.count(0) > len(head) / 8
        sample = head if has_zeros else _beyond_ascii(file, settings)
        if not has_zeros and _is_mostly_utf8(sample):
            return "utf-8"
        if guess := from_bytes(sample, cp_isolation=_GUESSED[:2] if has_zeros else _GUESSED[2:]).best():
            return codecs.lookup(guess.encoding).name
        if not has_zeros:
            raise InputError(
                f"{file.label}: neither UTF-8 nor Windows-1252. Save it as UTF-8, or name its encoding with "
                'input.encoding, such as "cp1251" or "gbk".'
            )
    raise InputError(f"{file.label}: not a table that can be read. Save it as Parquet, CSV, JSON Lines or xlsx.")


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


def _beyond_ascii(file: File, settings: InputSettings) -> bytes:
    """A sample around the first byte that is not ASCII."""
    for block in file.blocks(settings):
        if not block.isascii():
            start = max(0, int(np.argmax(np.frombuffer(block, np.uint8) > 127)) - _LEAD_BYTES)
            is_last = len(block) < _EVIDENCE_BYTES  # so a character that is cut short is no accident of sampling
            return block[start : start + _EVIDENCE_BYTES] + b"\n" * is_last
    return b""


def _is_mostly_utf8(sample: bytes) -> bool:
    """For one stray byte the library would take a file for Windows-1252, and garble all its accents."""
    valid, marked = (codecs.getincrementaldecoder("utf-8")(errors).decode(sample) for errors in ("ignore", "replace"))
    return len(valid) - len(valid.encode("ascii", "ignore")) >= len(marked) - len(valid)
