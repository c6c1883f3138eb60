"""What is looked up in a run: one mention given by its cells, or a table of them."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Mentions
from coref_spark.columns.mentions import read_mentions
from coref_spark.columns.notation import check_comparable
from coref_spark.columns.sides import LINK_COLUMNS
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.linking.batches import read_batch
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import STANDARD, plain
from coref_spark.tables.portable import TEXT, as_text, spelled
from coref_spark.tables.reading import open_table

log = logging.getLogger(__name__)
_IDS = ("mention_id", "entity_id")


def read_queries(stored: StoredRun, source: str | Dataset, settings: InputSettings) -> Mentions:
    """The rows are headed as the run's input was, or as its left table was. They belong to neither table."""
    if linkage := Linkage.of(stored.run.manifest):
        read = read_batch(stored, replace(linkage, mode="plain", prefixed=False), source, "left", settings)
    else:
        table = open_table(stored.engine, source, settings, (), STANDARD, origin="the query")
        read = read_mentions(stored.engine, table, settings, stored.model.columns)
    check_comparable(read, stored.model.columns)
    evidence = _evidence(stored)
    if read.count and not any(name in evidence and _is_filled(read.rows, name) for name in read.rows.schema.names):
        raise InputError(
            f"{read.origin} has no name to look up, nor a value in another column of the run "
            f"({', '.join(evidence)}). Give one, or name its header with --column name=HEADER."
        )
    return read


def one_query(stored: StoredRun, mention: Mapping[str, Any]) -> Dataset:
    """The cells as a table. A misspelt column would be no evidence, and so is refused."""
    linkage, headers = Linkage.of(stored.run.manifest), stored.headers()
    known = {*headers, *headers.values(), "name", "context", *_IDS}
    known |= {*linkage.readings["left"].headers.values()} if linkage else set()
    cells = {str(header): _cell(value) for header, value in mention.items()}
    for header in cells:
        if plain(header) not in map(plain, known):
            likeliest = nearest(header, _evidence(stored))
            raise InputError(f'The run has no evidence in a column "{header}". The nearest is "{likeliest}".')
    if "context" in cells and "context" not in headers:
        log.warning("The run has no context column, so the context is no evidence.")
    ids = {plain(header) for name in _IDS for header in (name, headers.get(name, name))}
    cells = {header: cell for header, cell in cells.items() if plain(header) not in ids}
    return stored.engine.distribute(pa.table(cells or {"name": _cell("")}))


def _evidence(stored: StoredRun) -> list[str]:
    return [column.name for column in stored.model.columns if column.name not in (*_IDS, *LINK_COLUMNS)]


def _is_filled(rows: Dataset, name: str) -> bool:
    cells = (as_text(table[0]) for table in rows.select(name).stream())
    return any(pc.any(pc.match_substring_regex(texts, r"\S")).as_py() for texts in cells)


def _cell(value: Any) -> pa.Array:
    """What pandas takes for missing is null."""
    try:
        return pa.array([value], from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array([spelled(value)], TEXT)
