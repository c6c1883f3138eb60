"""The input's rows, each with its entity."""

from functools import partial

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.errors import InputError
from coref_spark.kernels.hashing import hash_strings
from coref_spark.store import RunFolder
from coref_spark.tables.headers import plain, unused
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.uris import contains, shown

ADDED = ("entity_id", "entity_name", "confidence")


def export(engine: Engine, run: RunFolder, out: str, overwrite: bool = False) -> int:
    """Write `labelled_rows` as .csv, .xlsx, .jsonl or .parquet, and return how many there are."""
    check_destination(out)
    refuse_inside(run, out)
    write_table(labelled_rows(engine, run), out, overwrite)
    return int(run.manifest["counts"]["mentions"])


def refuse_inside(run: RunFolder, out: str) -> None:
    if contains(run.uri, out):
        raise InputError(f"{shown(out)}: lies inside the run, which is never changed. Name a file elsewhere.")


def labelled_rows(engine: Engine, run: RunFolder) -> Dataset:
    """The mentions, then the ADDED columns. An input column with such a name gets `original_` before it."""
    rows = engine.read_parquet(run.table("mentions"))
    headers = _headers(rows.schema.names)
    key = unused("key", [*headers, *ADDED])
    added = _keyed(_named_assignments(engine, run), "mention_id", key).select(key, *ADDED)
    return _keyed(renamed(rows, headers), "mention_id", key).join(added, key).select(*headers, *ADDED)


def _named_assignments(engine: Engine, run: RunFolder) -> Dataset:
    entities = engine.read_parquet(run.table("entities")).select("entity_id", "name")
    names = _keyed(renamed(entities, ["entity_id", "entity_name"]), "entity_id", "entity")
    assignments = _keyed(engine.read_parquet(run.table("assignments")), "entity_id", "entity")
    return assignments.join(names.select("entity", "entity_name"), "entity").select("mention_id", *ADDED)


def _headers(names: list[str]) -> list[str]:
    taken, headers = {plain(name) for name in ADDED}, list(names)
    for at, name in enumerate(names):
        if plain(name) in taken:
            headers[at] = unused(f"original_{name}", headers)
    return headers


def _keyed(rows: Dataset, source: str, key: str) -> Dataset:
    """With one more column, `key`, which is the hash of `source`."""
    schema = rows.schema.append(pa.field(key, pa.int64()))
    return rows.map(partial(_with_hash, source, schema), schema)


def _with_hash(source: str, schema: pa.Schema, table: pa.Table) -> pa.Table:
    return pa.table([*table.columns, hash_strings(table[source])], schema=schema)
