"""The input's rows, each with its entity."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.kernels.hashing import hash_strings
from coref_spark.store import RunFolder
from coref_spark.tables.headers import plain, unused

ADDED = ("entity_id", "entity_name", "confidence")


def labelled_rows(engine: Engine, run: RunFolder) -> Dataset:
    """The mentions, then the ADDED columns."""
    rows = engine.read_parquet(run.table("mentions"))
    composed = {column["name"] for column in run.manifest["model"]["columns"] if column.get("parts")}
    rows = rows.select(*(name for name in rows.schema.names if name not in composed))
    headers = without_clashes(ADDED, rows.schema.names)
    key = unused("key", [*headers, *ADDED])
    added = keyed(named_assignments(engine, run), "mention_id", key).select(key, *ADDED)
    return keyed(renamed(rows, headers), "mention_id", key).join(added, key).select(*headers, *ADDED)


def named_assignments(engine: Engine, run: RunFolder) -> Dataset:
    """`mention_id`, then the ADDED columns."""
    entities = engine.read_parquet(run.table("entities")).select("entity_id", "name")
    names = keyed(renamed(entities, ["entity_id", "entity_name"]), "entity_id", "entity")
    assignments = keyed(engine.read_parquet(run.table("assignments")), "entity_id", "entity")
    return assignments.join(names.select("entity", "entity_name"), "entity").select("mention_id", *ADDED)


def without_clashes(added: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The headers, with `original_` before each that an added column takes."""
    taken, cleared = set(map(plain, added)), list(headers)
    for at, header in enumerate(headers):
        if plain(header) in taken:
            cleared[at] = unused(f"original_{header}", cleared)
    return cleared


def keyed(rows: Dataset, source: str, key: str) -> Dataset:
    """With one more column, `key`, which is the hash of `source`."""
    schema = rows.schema.append(pa.field(key, pa.int64()))
    return rows.map(partial(_with_hash, source, schema), schema)


def _with_hash(source: str, schema: pa.Schema, table: pa.Table) -> pa.Table:
    return pa.table([*table.columns, hash_strings(table[source])], schema=schema)
