"""A user's own DataFrame: the mention id of each row as a stored run would read it, and each row's entity."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.api.frames import Frames, library_of, table_of
from coref_spark.api.inputs import as_mentions
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import ids_in_order
from coref_spark.columns.sides import Side
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.graphs.graph import Dialect, Graph
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import ADDED, plain, unused, without_clashes
from coref_spark.tables.portable import TEXT
from coref_spark.views.export.rows import named_assignments

log = logging.getLogger(__name__)
IdsOf = Callable[[pa.Table], pa.Array]
"""The mention id of each row of an input table."""
_DIGESTS = pa.schema([("digest", TEXT), ("mention_id", TEXT)])


def annotated(stored: StoredRun, frame: Any, ids_of: IdsOf) -> Any:
    """The rows with the ADDED columns, which are empty for a row that the run does not hold."""
    if (library := library_of(frame)) is None:
        raise InputError(f"table is of type {type(frame).__name__}. Give a pandas, Polars, Arrow or Spark DataFrame.")
    if library == "spark":
        return _on_spark(stored, frame, ids_of)
    if library == "polars":
        frame = frame.lazy().collect()
    elif library == "arrow":
        frame = pa.table(frame)
    added = _added(stored, ids_of(table_of(frame, "table")))
    headers = list(map(str, frame.column_names if library == "arrow" else frame.columns))
    cleared = without_clashes(ADDED, headers)
    if library == "arrow":
        return pa.table([*frame.columns, *added.columns], [*cleared, *ADDED])
    changed = {old: new for old, new in zip(headers, cleared, strict=True) if old != new}
    columns = Frames(library).from_table(added)
    if library == "polars":
        return frame.rename(changed).hstack(columns)
    return frame.rename(columns=changed).assign(**{name: columns[name].array for name in ADDED})


def _added(stored: StoredRun, ids: pa.Array) -> pa.Table:
    assigned = named_assignments(stored).collect()
    rows = pc.index_in(ids, assigned["mention_id"])
    if rows.null_count == len(rows) > 0:
        raise InputError("The run holds none of these rows. Give the table that it was made from, with the same ids.")
    if rows.null_count:
        log.warning("Rows that the run does not hold, and that get no entity: %d.", rows.null_count)
    return assigned.select(ADDED).take(rows)


def _on_spark(stored: StoredRun, frame: Any, ids_of: IdsOf) -> Any:
    """Not every Spark type survives Arrow, where ids are computed, so the ids are joined back by a row digest."""
    from pyspark.sql import functions as sql

    engine, headers = Frames.like(frame).on_spark(), without_clashes(ADDED, frame.columns)
    digest = unused("coref_spark_digest", headers)
    marked = frame.withColumn(digest, sql.sha2(sql.to_json(sql.struct("*")), 256))
    ids = engine.to_frame(engine.from_frame(marked).map(partial(_digests, ids_of), _DIGESTS))
    ids = ids.groupBy("digest").agg(sql.min("mention_id").alias("mention_id"))
    added = ids.join(engine.to_frame(named_assignments(replace(stored, engine=engine))), "mention_id").select(
        "digest", *ADDED
    )
    return marked.toDF(*headers, digest).join(added.toDF(digest, *ADDED), digest, "left").drop(digest)


def _digests(ids_of: IdsOf, table: pa.Table) -> pa.Table:
    return pa.table([table.columns[-1], ids_of(table.remove_column(table.num_columns - 1))], schema=_DIGESTS)


@dataclass(frozen=True)
class IdReader:
    """Holds no table, so that it can be sent to Spark's workers."""

    settings: InputSettings
    known: tuple[Column, ...]
    headers: frozenset[str]
    """The `plain` headers of the run's input."""
    dialect: Dialect | None = None
    prefix: str = ""

    @classmethod
    def of(cls, stored: StoredRun, settings: InputSettings, side: Side) -> Self:
        if linkage := Linkage.of(stored.run.manifest):
            reading = linkage.readings[side]
            settings = replace(settings, columns=reading.mapping | settings.columns)
            headers = frozenset(map(plain, reading.headers.values()))
            return cls(settings, reading.columns, headers, prefix=linkage.prefix(side))
        graph, known = Graph.stored(stored.engine, stored.run), stored.model.columns
        read = [*stored.headers().values(), *settings.columns.values(), *(column.name for column in known)]
        return cls(settings, known, frozenset(map(plain, read)), graph.dialect if graph else None)

    def of_new_rows(self, table: pa.Table) -> pa.Array:
        return ids_in_order(LocalEngine(1).distribute(table), self.settings, self.known)

    def of_stored_rows(self, table: pa.Table) -> pa.Array:
        """Columns added to the table since the run are dropped, because they would change a derived id."""
        table = table.select([header for header in table.column_names if plain(header) in self.headers])
        table = as_mentions(table, self.settings, self.dialect) if self.dialect else table
        return pc.utf8_replace_slice(self.of_new_rows(table), 0, 0, self.prefix)
