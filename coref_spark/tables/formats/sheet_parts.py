"""What a sheet shows and calamine does not tell: errors, zeros that a format pads with, and formulas with no result."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce

from lxml import etree

_FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:(<v\b)[^<>]*>([^<]*))?")
"""A cell's attributes, whether it has a value, and that value."""
_ERROR = re.compile(rb"""\bt=["']e["']""")
_TOKEN = re.compile(r'"[^"]*"|\\.|\[[^]]*]|.')
_CONDITION = re.compile(r"\[<=(\d+)]")
Place = tuple[int, int]
"""A row and a column, counted from 0."""


class SheetParts:
    def __init__(self, archive: zipfile.ZipFile, sheet: str) -> None:
        self._archive = archive
        self._book, links = self._parsed("workbook.xml"), self._parsed("_rels/workbook.xml.rels")
        link = self._book.xpath("string(//*[@name=$name]/@*[local-name()='id'])", name=sheet)
        part = links.xpath("string(*[@Id=$link]/@Target)", link=link).removeprefix("/").removeprefix("xl/")
        self._sheet = archive.read(f"xl/{part}") if part else b""

    def uncalculated(self) -> list[str]:
        """The cells of formulas that a script wrote: with no value, or a 0 that stands in until the book is opened."""
        stand_in = b"0" if self._book.xpath("//@fullCalcOnLoad[.='1' or .='true']") else None
        return [
            b"".join(re.findall(rb'\br="(\w+)"', cell[1])).decode()
            for cell in _FORMULA.finditer(self._sheet)
            if not cell[2] or cell[3] == stand_in or (not cell[3] and b't="str"' not in cell[1])
        ]

    def shown_as_text(self) -> Iterator[tuple[Place, str]]:
        """Errors such as `#N/A`, and whole numbers that are formatted as codes, such as 2134 as `02134`."""
        styles = self._parsed("styles.xml")
        formats = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/{*}numFmt")}
        codes = {
            str(at): formats.get(one.get("numFmtId"), "") for at, one in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }
        codes = {style: code for style, code in codes.items() if _as_code(1, code)}
        if not codes and not _ERROR.search(self._sheet):
            return
        for place, cell in self._cells():
            kind, value = cell.get("t", "n"), cell.findtext("{*}v") or ""
            if kind == "e" and value:
                yield place, value
            elif kind == "n" and cell.get("s") in codes and re.fullmatch(r"\d{1,18}(\.0*)?", value):
                yield place, _as_code(int(value.partition(".")[0]), codes[cell.get("s")]) or value

    def _cells(self) -> Iterator[tuple[Place, etree._Element]]:
        """A row or a cell that does not say where it is follows the one before."""
        number = 0
        for _, row in etree.iterparse(io.BytesIO(self._sheet), tag="{*}row", resolve_entities=False):
            number, column = int(row.get("r", number + 1)), 0
            for cell in row.iterfind("{*}c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters, 0) or column + 1
                yield (number - 1, column - 1), cell
            row.clear()

    def _parsed(self, part: str) -> etree._Element:
        text = self._archive.read(f"xl/{part}") if f"xl/{part}" in self._archive.namelist() else b"<none/>"
        return etree.XML(text, etree.XMLParser(resolve_entities=False))


def _as_code(number: int, number_format: str) -> str | None:
    """The number as a format such as `00000` or `(###) ###-####` shows it. None for the formats of quantities."""
    sections = number_format.split(";")
    limits = [_CONDITION.search(section) for section in sections]
    section = next(
        (one for one, limit in zip(sections, limits, strict=True) if not limit or number <= int(limit[1])), ""
    )
    tokens = [token for token in _TOKEN.findall(section) if not token.startswith("[")]
    pattern = "".join(token if len(token) == 1 else "-" for token in tokens)
    if not re.fullmatch(r"[-0# ()/+]+", pattern) or not re.search(r"00|#[ )]*-+#|#\)? +-*#+-", pattern):
        return None
    digits, places = str(number), [at for at, token in enumerate(tokens) if token in ("0", "#")]
    shown = [token[1:] if token[0] == "\\" else token.strip('"#') for token in tokens]
    for at in reversed(places):
        taken = digits if at == places[0] else digits[-1:]
        shown[at], digits = taken or shown[at], digits[:-1]
    return "".join(shown)
