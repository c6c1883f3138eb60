"""JSON Lines, split between lines, and JSON arrays of objects.

Arrow's reader would round long numbers and refuse a column of mixed types.
"""

import codecs
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, repeat, starmap
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.tables.decoding import find_encoding, text_blocks, whole_lines
from coref_spark.tables.files import File
from coref_spark.tables.formats import Chunk, Malformed, Split, Survey, splits_at
from coref_spark.tables.limits import check_unfinished_row, check_width
from coref_spark.tables.portable import EXACT_FLOATS, MIXED, common_type, of_values

UNIT = "line"
Record = tuple[int, Any, str]
"""A line number, the value that starts there or the error that it gave, and its text."""

_OBJECTS = msgspec.json.Decoder(dict)
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda word: None if word == "NaN" else float(word))
"""NaN is what Python writes for an empty cell, and msgspec refuses it."""
_GAP = re.compile(r"[\s,\ufeff]*")
_MODEL = re.compile(rb'\{\s+"format_version": \d+,\r?\n')
# An array, an object whose first value is an array of objects, or objects that are spread over lines.
_DOCUMENT = re.compile(rb'\s*(?:\[|\{\s*"[^"]*"\s*:\s*\[(?=\s*\{)|(?=\{\s*[\r\n]))')


def survey(file: File, expected: Collection[str], settings: InputSettings) -> Survey:
    encoding = find_encoding(file, settings)
    head = next(text_blocks(file, encoding, settings), b"").removeprefix(codecs.BOM_UTF8)
    if _MODEL.match(head):
        return Survey(pa.schema([]), [], {}, ["passed over, since it is a model or a manifest, and no table"])
    opening = _DOCUMENT.match(head)
    if opening and b"{" in opening[0] and file.extension != "json":
        opening = None
    layout = {"encoding": encoding, "opening": opening[0].decode(errors="replace") if opening else None}
    types: dict[str, pa.DataType] = {}
    marks, long = [(0, 1)], set()
    for chunk, size, line in _chunks(file, Split(), layout, settings):
        for name, cells in zip(chunk.table.column_names, chunk.table.columns, strict=True):
            types[name] = common_type([cells.type, types.get(name, pa.null())])
            if cells.type == pa.int64() and pc.any(pc.greater(pc.abs(cells), int(EXACT_FLOATS))).as_py():
                long.add(name)
        check_width(file.label, len(types), settings)
        marks.append((marks[-1][0] + size, line))
    types |= {name: MIXED for name in long if types[name] == pa.float64()}
    seekable = encoding == "utf-8" and not opening and not file.is_gzip()
    return Survey(pa.schema(types), splits_at(marks[:-1] or marks, seekable), layout)


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Chunk]:
    return (chunk for chunk, _, _ in _chunks(file, split, layout, settings))


def _chunks(
    file: File, split: Split, layout: dict[str, Any], settings: InputSettings
) -> Iterator[tuple[Chunk, int, int]]:
    """Each chunk, with its size in bytes and the number of the line after it."""
    blocks, line = text_blocks(file, layout["encoding"], settings, split.start, split.stop), split.line
    if layout["opening"] is not None:
        for records in _items(blocks, layout["opening"], file, settings):
            yield _chunk(records, file, settings), 0, 1
        return
    for block in whole_lines(blocks, file, line, settings):
        lines = block.splitlines()
        if rows := _plain_rows(lines, settings):
            chunk = Chunk(_table(rows, file, settings), np.arange(line, line + len(lines)), [])
        else:
            filled = ((at, text) for at, text in enumerate(lines, line) if text.strip(b" \t\xef\xbb\xbf"))
            chunk = _chunk([*starmap(_parsed, filled)], file, settings)
        yield chunk, len(block), (line := line + len(lines))


def _plain_rows(lines: list[bytes], settings: InputSettings) -> list[dict[str, Any]]:
    """Without a loop in Python, if every line is a shallow object. Otherwise each must be looked at for its fault."""
    if sum(max(map(bytes.count, lines, repeat(mark)), default=0) for mark in b"[{") <= settings.max_nesting:
        with suppress(msgspec.DecodeError, ValueError):
            return list(map(_OBJECTS.decode, lines))
    return []


def _parsed(line: int, data: bytes) -> Record:
    try:
        text = data.decode().lstrip("\ufeff")
        return line, _DECODER.decode(text), text
    except (ValueError, RecursionError) as error:
        return line, error, data.decode(errors="backslashreplace")


def _items(blocks: Iterator[bytes], opening: str, file: File, settings: InputSettings) -> Iterator[list[Record]]:
    """The items of one document. After a syntax error there is no telling where the next starts, so it is final.

    ijson would refuse the NaN that Python's `json.dump` writes for an empty cell, and it knows no line numbers.
    """
    decoder = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    text, line = decoder.decode(next(blocks))[len(opening) :], 1 + opening.count("\n")
    while True:
        following = next(filter(None, blocks), b"")
        records: list[Record] = []
        at, failure = 0, None
        while True:
            start = _GAP.match(text, at).end()  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            try:
                value, at = _DECODER.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                failure = error
                break
            records.append((line, value, text[start:at]))
            line += text.count("\n", start, at)
        yield records
        text, wrong = text[at:], line + text.count("\n", at, getattr(failure, "pos", at))
        closing = "]}" if "{" in opening else "]" if "[" in opening else ""
        if not following and "".join(text.split()) == closing:
            return
        if not following or isinstance(failure, RecursionError):
            raise InputError(f"{file.label}, line {wrong}: {_cause(failure, settings)}. Give one array of objects.")
        check_unfinished_row(f"{file.label}, line {line}", len(text), settings)
        text += decoder.decode(following)


def _chunk(records: list[Record], file: File, settings: InputSettings) -> Chunk:
    rows, lines, malformed = [], [], []
    for line, value, text in records:
        if cause := _flaw(value, text, settings):
            cure = "Write each row as one JSON object in UTF-8, or set input.encoding"
            malformed.append(Malformed(line, cause, cure, text.encode(errors="backslashreplace").decode()))
        else:
            rows.append(value)
            lines.append(line)
    return Chunk(_table(rows, file, settings), np.array(lines, np.int64), malformed)


def _table(rows: list[dict[str, Any]], file: File, settings: InputSettings) -> pa.Table:
    names = dict.fromkeys(chain.from_iterable(rows))
    check_width(file.label, len(names), settings)
    return pa.table({name: of_values([*map(dict.get, rows, repeat(name))]) for name in names})


def _flaw(value: Any, text: str, settings: InputSettings) -> str | None:
    if isinstance(value, Exception):
        return _cause(value, settings)
    if not isinstance(value, dict):
        return "the row is not a JSON object"
    if text.count("[") + text.count("{") > settings.max_nesting and _too_deep(value, settings.max_nesting):
        return _cause(RecursionError(), settings)
    if not text.isascii() or "\\ud" in text or "\\uD" in text:
        try:
            (json.dumps(value, ensure_ascii=False) if "\\u" in text else text).encode()
        except UnicodeError as error:
            return _cause(error, settings)
    return None


def _cause(error: Exception | None, settings: InputSettings) -> str:
    if isinstance(error, RecursionError):
        return f"the row is nested more than {settings.max_nesting} deep, which is input.max_nesting"
    if isinstance(error, UnicodeError):
        return "the text is not valid Unicode"
    return f"not valid JSON ({getattr(error, 'msg', 'a number is too long').removesuffix(' at')})"


def _too_deep(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        items = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        level = [item for item in items if isinstance(item, dict | list)]
    return bool(level)
