"""Settings for reading tables."""

import codecs
from dataclasses import dataclass, field
from typing import Literal

from coref_spark.errors import InputError

PLACEHOLDERS = (
    "n/a", "n.a.", "na", "#n/a", "<na>", "nan", "nat", "null", "(null)", "\\n", "none", "nil", "unknown", "undefined",
    "missing", "(blank)", "not available", "not applicable", "tbd", "#div/0!", "#value!", "#ref!", "#name?", "#num!",
)  # fmt: skip


@dataclass(frozen=True)
class InputSettings:
    columns: dict[str, str] = field(default_factory=dict)
    """The header that stands for a standard column, such as `name = "Author"`, or several: `name = "first+last"`."""
    kinds: dict[str, str] = field(default_factory=dict)
    """The kind of evidence in a column, in place of the inferred one."""
    placeholders: tuple[str, ...] = PLACEHOLDERS
    """Cells that are no evidence, in any case. Nor are cells of spaces, dashes, dots or question marks alone."""
    list_separator: str = ";"
    decimal: Literal["auto", ".", ","] = "auto"
    date_order: Literal["auto", "dmy", "mdy"] = "auto"

    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    """The line of a CSV file or the row of a sheet that holds the headers, counted from 1. 0 if there is none."""
    sheet: str | None = None
    rejects: str | None = None
    """A file for malformed rows, which otherwise stop the run."""

    max_cell_bytes: int = 16 << 20
    max_row_tokens: int = 2_000_000
    max_columns: int = 5_000
    max_nesting: int = 32
    max_unpacked_bytes: int = 4 << 30
    """The limit for a gzip file, a workbook or a Parquet row group, each of which one task holds whole."""
    max_expansion: int = 200
    """How many times its own size one of those may unpack to, once past 128 MiB."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int) and value < (least := int(name != "header_line")):
                raise InputError(f"input.{name} is {value}. It must be at least {least}.")
        if not self.list_separator:
            raise InputError('input.list_separator is empty. Give the text between the items of a list, such as ";".')
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f'input.delimiter is {self.delimiter!r}. Give one ASCII character, such as ";" or "\\t".')
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f'input.encoding is "{self.encoding}", which is unknown. Give one such as "utf-8" or "cp1251".'
                ) from None
