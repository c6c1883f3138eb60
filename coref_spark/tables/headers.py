"""Headers as people write them: in any case, with spaces, and below a title."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from statistics import median_high

from anyascii import anyascii

from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings

log = logging.getLogger(__name__)
STANDARD = ("mention_id", "name", "aliases", "context", "document", "doc_id", "entity_type", "entity_id")
DOCUMENT_TEXT = "text"
"""The column of a table of documents. Like the standard ones, it can be read from another header."""
LISTED_COLUMNS = 40
NO_HEADER = (
    '{} looks like data, so the table is read as one without a header, and its columns are "column 1" and so on; '
    "if it is the header, set input.header_line = {}"
)
ADDED = ("entity_id", "entity_name", "confidence")
"""The columns that an export adds to the input's."""
RESULT = "exported "
"""Starts the name of such a column when an export is read back."""


def plain(header: str) -> str:
    """What `Mention ID`, `mention_id` and `mentionId` have in common."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", header).casefold()) or header


@lru_cache(1 << 13)
def header_words(header: str) -> str:
    """`fname_c1` is "fname c 1", `birthDate` is "birth date", and `Straße` is "strasse"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", anyascii(header))).lower()


def hints(header: str, pattern: str) -> bool:
    """Whether whole words of the header match."""
    return bool(re.search(rf"\b(?:{pattern})\b", header_words(header)))


def column_like(name: str, headers: Collection[str]) -> str | None:
    return name if name in headers else next((header for header in headers if plain(header) == plain(name)), None)


def find_header(wanted: str, headers: Sequence[str], origin: str) -> str | None:
    if wanted in headers:
        return wanted
    found = [header for header in headers if plain(header) == plain(wanted)]
    if len(found) > 1:
        raise InputError(
            f'{origin}: both "{found[0]}" and "{found[1]}" could be "{wanted}". '
            f'Choose one with --column {wanted}="{found[0]}".'
        )
    return found[0] if found else None


def standard_names(
    headers: Sequence[str], required: Sequence[str], optional: Sequence[str], settings: InputSettings, origin: str
) -> list[str]:
    """The headers, with those that stand for a required or optional column under that column's name."""
    names: dict[str, str] = {}
    composed: list[str] = []
    for name in sorted(dict.fromkeys([*required, *optional]), key=lambda name: name not in settings.columns):
        free = [header for header in headers if header not in names]
        mapped = find_header(settings.columns[name], free, origin) if name in settings.columns else None
        if not mapped and mapped_parts(name, headers, settings, origin):
            composed.append(name)
        elif header := mapped or find_header(name, free, origin):
            names[header] = name
            if name in settings.columns and not mapped and ("name" in required or not required):
                log.warning('%s has no column "%s". Reading "%s" instead.', origin, settings.columns[name], header)
        elif name in required:
            raise missing_column(name, headers, settings, origin)
    taken = {*headers, *names.values()}
    names |= {h: unused(f"original {name}", taken) for name in composed for h in headers if plain(h) == plain(name)}
    return [
        names.get(header) or (unused(f"original {header}", taken) if header in names.values() else header)
        for header in headers
    ]


def before_export(headers: Sequence[str], settings: InputSettings, labels: bool) -> list[str]:
    """The headers, trimmed. In an export, the ADDED ones are marked as results and those that they displaced return.

    With `labels`, an export's `entity_id` stays, since it may have been corrected for training.
    """
    names = [header if header.strip() in headers else header.strip() for header in headers]
    names = names if len(set(names)) == len(names) else list(headers)
    is_appended = any(tuple(names[at : at + len(ADDED)]) == ADDED for at in range(1, len(names)))
    is_export = is_appended or {"mention_id", *ADDED} <= set(names)
    changed: dict[str, str] = {}
    for added in ADDED[labels:]:
        displaced = [name for name in names if name.startswith("original_") and plain(name[9:]) == plain(added)]
        if added in names and is_export and (displaced or added not in settings.columns.values()):
            changed |= {added: RESULT + added} | {name: name[9:] for name in displaced[:1]}
    if is_export and names[0] == "mention_id" and "+" in settings.columns.get("mention_id", ""):
        changed["mention_id"] = RESULT + "mention_id"
    return [changed.get(name, name) for name in names]


def without_clashes(added: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The headers, with `original_` before each that an added column takes."""
    taken, cleared = set(map(plain, added)), list(headers)
    for at, header in enumerate(headers):
        if plain(header) in taken:
            cleared[at] = unused(f"original_{header}", cleared)
    return cleared


def mapped_parts(name: str, headers: Sequence[str], settings: InputSettings, origin: str) -> tuple[str, ...]:
    """The columns that `name=first+last` stands for, if all are there, before or after `standard_names`."""
    standard = {plain(header): name for name, header in settings.columns.items()}
    found = []
    for part in settings.columns.get(name, "").split("+"):
        spellings = part, standard.get(plain(part), part), f"original {part}"
        found.append(next(filter(None, (find_header(each.strip(), headers, origin) for each in spellings)), ""))
    return tuple(found) if len(found) > 1 and all(found) else ()


def missing_column(name: str, headers: Sequence[str], settings: InputSettings, origin: str) -> InputError:
    found = ", ".join(f'"{header[:60]}"' for header in headers[:LISTED_COLUMNS])
    more = f" and {len(headers) - LISTED_COLUMNS} more" if len(headers) > LISTED_COLUMNS else ""
    cure = f'Head one of them "{name}"'
    if name in (*STANDARD, DOCUMENT_TEXT):
        cure += f', or name its header with --column {name}=HEADER (in Python, columns={{"{name}": "HEADER"}})'
    return InputError(
        f'{origin}: no column "{settings.columns.get(name, name)}". The columns are {found or "none"}{more}. {cure}.'
    )


def check_distinct(headers: Sequence[str], origin: str) -> None:
    if repeated := [header for header, count in Counter(headers).items() if count > 1]:
        raise InputError(f'{origin}: two columns are headed "{repeated[0][:60]}". Rename or drop one of them.')


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def header_row(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, bool]:
    """Which of a table's first rows holds its headers, and whether an expected header shows that.

    A title fills few cells. `expected` holds `plain` headers.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for number, row in enumerate(rows):
        if 2 * filled[number] > median_high(filled[number:]) and any(plain(cell[:200]) in expected for cell in row):
            return number, True
    usual = median_high(filled)
    return next(number for number, count in enumerate(filled) if 2 * count > usual), False


def is_data(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a table's first row is one like the rest, and so no header.

    It is if it has a code, a number or an address where the others have one, or a value that others have too, and
    nowhere a word where they have numbers. Headers such as `c1, c2` or `2019, 2020` count up, which data seldom do.
    """
    body = [row for row in body if len(row) >= len(first) and list(row[: len(first)]) != list(first)]
    numbers = [int(found[1]) for cell in first if (found := re.fullmatch(r"\D*(\d{1,4})", cell.strip()))]
    if len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    fits = False
    for at, cell in enumerate(cell.strip() for cell in first):
        cells = [text for row in body if (text := row[at].strip())]
        if cell and cells:
            shapes = Counter(map(_shape, cells))
            if _shape(cell) == "word" and 10 * shapes["word"] < len(cells):
                return False
            fits |= cell in cells if _shape(cell) == "word" else 2 * shapes[_shape(cell)] > len(cells)
    return fits


def _shape(cell: str) -> str:
    """`word` for any text without a digit. Others are alike if their letters and digits come in the same order."""
    if re.fullmatch(r"\S+@\S+\.\w+", cell := cell[:200]):
        return "email"
    return (
        re.sub(r"[^\d\W]+", "a", re.sub(r"\d+", "0", re.sub(r"\W", "", cell)))[:4] if re.search(r"\d", cell) else "word"
    )


def headed(cells: Sequence[str], used: Collection[int]) -> dict[int, str]:
    """The header of each column that has one or is `used`."""
    headers = dict(enumerate(cell.strip("\ufeff") if cell.strip() else "" for cell in cells))
    kept = sorted({*used, *(number for number, header in headers.items() if header)})
    return {number: headers.get(number) or unused(f"column {number + 1}", headers.values()) for number in kept}
