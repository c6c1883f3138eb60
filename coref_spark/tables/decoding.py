"""Text files of any encoding, as blocks of UTF-8."""

import codecs
from collections.abc import Iterator

import numpy as np

from coref_spark.decoding import encoding_of
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.files import File
from coref_spark.tables.limits import check_unfinished_row

_LEAD_BYTES, _SAMPLE_BYTES = 256, 1 << 16


def find_encoding(file: File, settings: InputSettings) -> str:
    return encoding_of(_sample(file, settings), file.blocks(settings), settings.encoding)


def is_guess(encoding: str | None, settings: InputSettings) -> bool:
    """Other code pages, such as that of Central Europe, can pass for Windows-1252. So the user must be told."""
    return encoding == "cp1252" and not settings.encoding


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


def _sample(file: File, settings: InputSettings) -> bytes:
    """Whole characters around the first byte that is not ASCII, or else the file's start."""
    blocks = file.blocks(settings)
    if (block := next((block for block in blocks if not block.isascii()), None)) is None:
        return file.head(settings)
    start = max(0, int(np.argmax(np.frombuffer(block, np.uint8) > 127)) - _LEAD_BYTES) & ~3
    rest = block[start:] + next(blocks, b"")
    ends = (end for end in range(_SAMPLE_BYTES, len(rest), 4) if rest[end : end + 2].isascii())
    return rest[: next(ends, None)]
