"""The given tables in a run: one, or after `link` one for each side."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.column import Column
from coref_spark.columns.given import PLACE, Given, GivenColumn, unordered_places, with_names
from coref_spark.columns.sides import LINK_COLUMNS, OWN_ID, SIDE
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.store import RunFolder
from coref_spark.tables.headers import unused
from coref_spark.tables.portable import TEXT


def given_rows(engine: Engine, run: RunFolder) -> Dataset:
    """Of a run of one table: each row's MENTION and ORDER, and then its given cells under their headers."""
    given = read_given(engine, run)[""]
    cells = given.cells(engine.read_parquet(run.table("mentions", engine)), list(given.headers))
    return with_names(cells, {name: name for name in PLACE.names[:2]} | under_headers(given))


def under_headers(given: Given) -> dict[str, str]:
    """The column of each header. Two files may have had one header for different columns."""
    names: dict[str, str] = {}
    for name, header in given.headers.items():
        names[unused(header, names)] = name
    return names


def has_given(run: RunFolder) -> bool:
    """Runs of formats 1 and 2 kept only their mentions."""
    return "given" in run.manifest.get("input", {})


def write_given(tables: Mapping[str, Given], table: Callable[[str], str]) -> dict[str, Any]:
    """Write what is apart, and return the entry for the manifest's `input`."""
    described = {}
    for side, given in tables.items():
        given.apart.write(table(table_name(side)))
        types = pa.schema([(name, column.type) for name, column in given.columns.items()])
        described[side] = {
            "columns": [[one.header, one.holder, one.is_apart] for one in given.columns.values()],
            "schema": base64.b64encode(types.serialize()).decode(),
            "composed": [asdict(column) for column in given.composed],
            "has_ids": given.has_ids,
        }
    return {"given": described}


def read_given(engine: Engine, run: RunFolder) -> dict[str, Given]:
    if not has_given(run):
        return _from_mentions(engine.read_parquet(run.table("mentions", engine)), run.manifest)
    tables = {}
    for side, described in run.manifest["input"]["given"].items():
        types = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(described["schema"])))
        columns = {
            field.name: GivenColumn(header, field.type, holder, is_apart)
            for field, (header, holder, is_apart) in zip(types, described["columns"], strict=True)
        }
        composed = tuple(Column(one["name"], one["kind"], parts=one["parts"]) for one in described["composed"])
        apart = engine.read_parquet(run.table(table_name(side), engine))
        tables[side] = Given(columns, apart, composed, described["has_ids"])
    return tables


def table_name(side: str) -> str:
    return f"given_{side}" if side else "given"


def _from_mentions(mentions: Dataset, manifest: Mapping[str, Any]) -> dict[str, Given]:
    """The cells as they were understood are all that is known of those that were given."""

    def column(header: str, holder: str) -> GivenColumn:
        return GivenColumn(header, mentions.schema.field(holder).type, holder, False)

    described, columns = manifest.get("input", {}), manifest["model"]["columns"]
    composed = tuple(Column(one["name"], one["kind"], parts=one["parts"]) for one in columns if one.get("parts"))
    names = [name for name in mentions.schema.names if name not in {one.name for one in composed}]
    if "link" not in described:
        headers = manifest["settings"].get("input", {}).get("columns", {}) | described.get("headers", {})
        places = mentions.select("mention_id").map(unordered_places, PLACE)
        return {
            "": Given(
                {name: column(headers.get(name, name), name) for name in names},
                places,
                composed,
                "mention_id" in headers,
            )
        }
    readings, tables = described["link"]["readings"], {}
    filled = {"mention_id", *LINK_COLUMNS, *(name for reading in readings.values() for name in reading["sources"])}
    for side, reading in readings.items():
        own = {"mention_id": GivenColumn(reading["headers"].get("mention_id", "mention_id"), TEXT, OWN_ID, False)}
        for name, (source, *others) in reading["sources"].items():
            if not others and source in reading["headers"]:
                own[source] = column(reading["headers"][source], name)
        own |= {name: column(name, name) for name in names if name not in (*filled, *own)}
        places = mentions.select("mention_id", SIDE).map(partial(_places_of, side), PLACE)
        tables[side] = Given(own, places, has_ids="mention_id" in reading["headers"])
    return tables


def _places_of(side: str, table: pa.Table) -> pa.Table:
    return unordered_places(table.filter(pc.equal(table[SIDE], side)))
