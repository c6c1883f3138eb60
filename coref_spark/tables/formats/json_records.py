"""JSON Lines, split between lines, and JSON arrays of objects.

Arrow reads the blocks of lines that it reads exactly. It rounds long numbers and refuses a column of mixed types, so
Python's parser, which takes four to eight times as long, reads the rest.
"""

import codecs
import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.decoding import find_encoding, text_blocks, whole_lines
from coref_spark.tables.files import File
from coref_spark.tables.formats import Malformed, Part, Split, Survey, splits_at
from coref_spark.tables.limits import check_unfinished_row, check_width
from coref_spark.tables.portable import EXACT_FLOATS, MIXED, common_type, of_values

UNIT = "line"
FAST_KEYS = 500
SAMPLED_BYTES = 1 << 16
Record = tuple[int, Any, str]
"""A line number, the value that starts there or the error that it gave, and its text."""

_DECODER = json.JSONDecoder(strict=False)
_KEY = re.compile(rb'"([^"]{1,100})"\s?:')
_GAP = re.compile(r"[\s,\ufeff]*")
_MODEL = re.compile(rb'\{\s+"format_version": \d+,\r?\n')
# An array, an object whose first value is an array of objects, or objects that are spread over lines.
_DOCUMENT = re.compile(rb'\s*(?:\[|\{\s*"[^"]*"\s*:\s*\[(?=\s*\{)|(?=\{\s*[\r\n]))')
SAFE_DEPTH = 500
"""Arrow recurses on the C stack, so a line with more brackets than this is not shown to it."""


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
    for part, size, line in _parts(file, Split(), layout, settings):
        for name, cells in zip(part.table.column_names, part.table.columns, strict=True):
            types[name] = common_type([cells.type, types.get(name, pa.null())])
            if cells.type == pa.int64() and pc.any(pc.greater(pc.abs(cells), int(EXACT_FLOATS))).as_py():
                long.add(name)
        check_width(file.label, len(types), settings)
        marks.append((marks[-1][0] + size, line))
    types |= {name: MIXED for name in long if types[name] == pa.float64()}
    seekable = encoding == "utf-8" and not opening and not file.is_gzip()
    return Survey(pa.schema(types), splits_at(marks[:-1] or marks, seekable), layout)


def read(file: File, split: Split, layout: dict[str, Any], settings: InputSettings) -> Iterator[Part]:
    return (part for part, _, _ in _parts(file, split, layout, settings))


def _parts(
    file: File, split: Split, layout: dict[str, Any], settings: InputSettings
) -> Iterator[tuple[Part, int, int]]:
    """Each part, with its size in bytes and the number of the line after it."""
    blocks, line = text_blocks(file, layout["encoding"], settings, split.start, split.stop), split.line
    if layout["opening"] is not None:
        for records in _items(blocks, layout["opening"], file, settings):
            yield _part(records, file, settings), 0, 1
        return
    for block in whole_lines(blocks, file, line, settings):
        lines = block.splitlines()
        table = read_flat_lines(block) if settings.max_nesting > 1 and _few_keys(block) else None
        if table is not None:
            part = Part(table, np.arange(line, line + len(table)))
        else:
            records = [_parsed(line + n, text) for n, text in enumerate(lines) if text.strip(b" \t\xef\xbb\xbf")]
            part = _part(records, file, settings)
        line += len(lines)
        yield part, len(block), line


def _few_keys(block: bytes) -> bool:
    """Arrow fills a column for every key before their number can be checked, so a sample of them is counted first."""
    return len(set(_KEY.findall(block[:SAMPLED_BYTES]) + _KEY.findall(block[-SAMPLED_BYTES:]))) <= FAST_KEYS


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


def _part(records: list[Record], file: File, settings: InputSettings) -> Part:
    rows, lines, malformed = [], [], []
    for line, value, text in records:
        if cause := _flaw(value, text, settings):
            cure = "Write each row as one JSON object in UTF-8, or set input.encoding"
            malformed.append(Malformed(line, cause, cure, text.encode(errors="backslashreplace").decode()))
        else:
            rows.append(value)
            lines.append(line)
    names = dict.fromkeys(name for row in rows for name in row)
    check_width(file.label, len(names), settings)
    columns = {name: _column([row.get(name) for row in rows]) for name in names}
    return Part(pa.table(columns), np.array(lines, np.int64), malformed)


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


def _column(cells: list[Any]) -> pa.Array:
    """NaN is what Python writes for an empty cell."""
    return of_values([None if cell != cell else cell for cell in cells])


def read_flat_lines(block: bytes) -> pa.Table | None:
    """A row for each line, if each is an object of plain values and lists of them, whose types do not vary."""
    text = np.frombuffer(block.rstrip(), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(text == ord("\n")) + 1])
    if not len(text) or (text[starts] != ord("{")).any():
        return None
    brackets = np.flatnonzero((text | 0x20) == ord("{"))  # [ differs from { in that bit alone
    if np.bincount(np.searchsorted(starts, brackets, "right")).max() > SAFE_DEPTH:
        return None
    try:
        table = _by_arrow(block, None)
        as_written = pa.schema([(field.name, _without_timestamps(field.type)) for field in table.schema])
        if as_written != table.schema:
            table = _by_arrow(block, as_written)
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return table if len(table) == len(starts) and all(map(_is_exact, table.columns)) else None


def _by_arrow(block: bytes, schema: pa.Schema | None) -> pa.Table:
    options = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    return arrow_json.read_json(pa.BufferReader(block), options, arrow_json.ParseOptions(schema))


def _without_timestamps(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind) and pa.types.is_timestamp(kind.value_type):
        return pa.list_(pa.string())
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _is_exact(column: pa.ChunkedArray) -> bool:
    """Arrow rounds a very long whole number to a float, and gives objects all the keys of their neighbours."""
    cells = whole(column).flatten() if pa.types.is_list(column.type) else column
    if pa.types.is_floating(cells.type):
        return not pc.any(pc.greater_equal(pc.abs(cells), EXACT_FLOATS)).as_py()
    return not pa.types.is_nested(cells.type)
