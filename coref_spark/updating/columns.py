"""What a batch shows of the columns: that the run lacks one, or has misjudged one."""

import logging
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from coref_spark.columns.column import UNKNOWN, Mentions
from coref_spark.columns.given import Given
from coref_spark.columns.recognition import recognise
from coref_spark.columns.samples import draw
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD, header_words, plain
from coref_spark.tables.keyed import distinct, keys_of
from coref_spark.tables.portable import as_text
from coref_spark.updating.delta import Delta

log = logging.getLogger(__name__)


def check_columns_of(batch: Mentions, given: dict[str, Given], mentions: Dataset) -> None:
    """Warn of columns that the run lacks, and refuse a batch whose ids seem to be under one of them."""
    for side, later in batch.given.items():
        known = {plain(text) for name, column in given[side].columns.items() for text in (name, column.header)}
        new = [name for name in later.headers if plain(name) not in known and later.columns[name].holder]
        if given[side].has_ids and not later.has_ids:
            header = given[side].headers["mention_id"]
            lacks = f'{batch.origin} lacks the run\'s id column "{header}", so its rows would replace none'
            ids = distinct(keys_of(given[side].cells(mentions, ["mention_id"]), _last_hashes))
            for name in new:
                other, cells = later.headers[name], keys_of(later.cells(batch.rows, [name]), _last_hashes)
                is_named_so = f" {header_words(header)} " in f" {header_words(other)} "
                if is_named_so or 2 * cells.join(ids, "key", "inner").count() >= batch.count:
                    raise InputError(
                        f'{lacks}. If "{other}" holds the ids, add --column mention_id="{other}". '
                        f'If not, add "{header}".'
                    )
            log.warning("%s. They are added.", lacks)
        if headers := [later.headers[name] for name in new if name != "entity_id"]:
            log.warning(
                "Columns that the run lacked are kept, but are no evidence before a refresh: %s.", ", ".join(headers)
            )


def _last_hashes(table: pa.Table) -> np.ndarray:
    return hash_strings(as_text(table[-1]))


def misjudged(stored: StoredRun, batch: Mentions, delta: Delta, settings: InputSettings) -> str | None:
    """Why the run's columns must be understood anew, if the batch shows that they must."""
    chosen, brought = {*map(plain, settings.kinds)}, delta.arriving.schema.names
    notations = {column.name: column.notation for column in batch.columns}
    doubted = [
        column
        for column in stored.model.columns
        if column.name in notations.keys() & brought
        and (
            column.notation == UNKNOWN != notations[column.name]
            or (column.kind == "ignored" and plain(column.name) not in chosen and stored.run.manifest["default_model"])
        )
    ]
    samples = draw(delta.arriving, [column.name for column in doubted], batch.count, settings)
    doubted = [column for column in doubted if samples[column.name].filled and column.name not in STANDARD]
    for column in (column for column in doubted if column.kind != "ignored"):
        return f'the batch shows how the dates of "{column.name}" are written'
    before = stored.run.manifest["counts"]["mentions"]
    after = before + delta.counts["added"] - delta.counts["removed"]
    names = _evidence([column.name for column in doubted], delta.rows, after, settings)
    for name in sorted({*names} - {*_evidence(names, delta.stored, before, settings)}):
        return f'"{name}" was ignored, and is evidence now'
    return None


def _evidence(names: Sequence[str], rows: Dataset, count: int, settings: InputSettings) -> list[str]:
    """Those of the columns that a first run of these rows would not ignore."""
    if not names:
        return []
    rows = rows.select("mention_id", *names).cache()
    verdicts = recognise(rows, draw(rows, names, count, settings), settings)
    return [name for name in names if verdicts[name].kind != "ignored"]
