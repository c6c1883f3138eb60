"""The mention id of each row of a table in this process, as a stored run would read it."""

from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.api.graphs import as_mentions
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import ids_in_order
from coref_spark.columns.sides import Side
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.graphs.graph import Dialect, Graph
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import plain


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
