"""The sizes past which input is refused."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.errors import InputError
from coref_spark.kernels.buffers import values, whole
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import TEXT, TEXTS, Cells, is_list, relisted

ALWAYS_UNPACKED = 128 << 20
CELLS_IN_LONGEST_ROW = 4


def check_unpacked(label: str, packed: int, unpacked: int, settings: InputSettings) -> None:
    if unpacked > settings.max_unpacked_bytes:
        excess, setting = f"{settings.max_unpacked_bytes:,} bytes", "max_unpacked_bytes"
    elif unpacked > max(ALWAYS_UNPACKED, packed * settings.max_expansion):
        excess, setting = f"{settings.max_expansion} times its size", "max_expansion"
    else:
        return
    raise InputError(f"{label}: unpacks to more than {excess}. Unpack or split it first, or raise input.{setting}.")


def check_width(label: str, columns: int, settings: InputSettings) -> None:
    if columns > settings.max_columns:
        raise InputError(
            f"{label}: has more than {settings.max_columns:,} columns. Drop some, or raise input.max_columns."
        )


def check_unfinished_row(where: str, size: int, settings: InputSettings) -> None:
    """Bounds what is held while looking for the end of a row."""
    if size > (limit := CELLS_IN_LONGEST_ROW * settings.max_cell_bytes):
        raise InputError(
            f"{where}: the row does not end within {limit:,} bytes. "
            "Close its quotes or shorten it, or raise input.max_cell_bytes."
        )


def check_nesting(label: str, schema: pa.Schema, settings: InputSettings) -> None:
    for column in schema:
        level = [column.type]
        for _ in range(settings.max_nesting):
            level = [kind.field(n).type for kind in level for n in range(kind.num_fields)]
        if level:
            raise InputError(
                f'{label}: column "{column.name}" is nested more than {settings.max_nesting} deep. '
                "Flatten it, or raise input.max_nesting."
            )


def check_cells(table: pa.Table, where: Callable[[int], str], settings: InputSettings) -> None:
    """Refuse a table of portable types with too large a cell. `where` names a row."""
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if cells.get_total_buffer_size() > settings.max_cell_bytes:
            sizes = _sizes(cells)
            if sizes.max(initial=0) > settings.max_cell_bytes:
                raise InputError(
                    f'{where(int(sizes.argmax()))}: the cell in column "{name}" has {sizes.max():,} bytes, more than '
                    f"{settings.max_cell_bytes:,}. Shorten it, or raise input.max_cell_bytes."
                )


def check_tokens(columns: Sequence[Cells], where: Callable[[int], str], settings: InputSettings) -> None:
    """A token takes two bytes with its space, so only the rare row of that many bytes needs counting."""
    texts = [cells for cells in columns if cells.type in (TEXT, TEXTS)]
    for row in np.flatnonzero(sum(_sizes(cells) + 1 for cells in texts) > 2 * settings.max_row_tokens):
        cells = [whole(cells.slice(row, 1)) for cells in texts]
        words = pa.concat_arrays([cell.flatten() if cell.type == TEXTS else cell for cell in cells])
        count = pc.sum(pc.count_substring_regex(words, r"[\pL\pN\pM]+")).as_py()
        if count > settings.max_row_tokens:
            raise InputError(
                f"{where(int(row))}: the row has {count:,} tokens, more than {settings.max_row_tokens:,}. "
                "Shorten its text, or raise input.max_row_tokens."
            )


def _sizes(cells: Cells) -> np.ndarray:
    if cells.type == TEXT:
        return values(pc.binary_length(cells).fill_null(0))
    if not is_list(cells.type):
        return np.zeros(len(cells), np.int64)
    if cells.type != TEXTS:
        return values(pc.list_value_length(cells).fill_null(0)).astype(np.int64) * cells.type.value_type.byte_width
    lists = whole(cells)
    ends = np.concatenate([[0], np.cumsum(_sizes(lists.flatten()) + 1)])
    return np.diff(ends[values(relisted(lists, lists.flatten()).offsets)])
