"""A run as one table for its user: the input's rows with their entities, their best records, links or pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from coref_spark.columns.sides import SIDES, Side
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import RunFolder
from coref_spark.store.run import SOURCES
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.views.export.index import indexed
from coref_spark.views.export.pairs import paired_rows
from coref_spark.views.export.records import best_records
from coref_spark.views.export.rows import labelled_rows
from coref_spark.views.export.side_by_side import linked_rows

__all__ = ["View", "export", "labelled_rows"]


@dataclass(frozen=True)
class View:
    """Which table to make of a run. The fields are the options of `export`."""

    entities: bool = False
    pick: Mapping[str, str] = field(default_factory=dict)
    provenance: bool = False
    links: bool = False
    unmatched: str | None = None
    pairs: bool = False

    def __post_init__(self) -> None:
        if self.entities + self.links + self.pairs > 1:
            raise InputError("--entities, --links and --pairs are different tables. Export each by itself.")
        if self.unmatched not in (None, "both", *SIDES):
            raise InputError(f'unmatched is {self.unmatched!r}. Give "left", "right" or "both".')
        if self.unmatched and not self.links:
            raise InputError("--unmatched adds rows to the links. Add --links.")
        if (self.pick or self.provenance) and not self.entities:
            raise InputError("--pick and --provenance describe the record of an entity. Add --entities.")

    def of(self, engine: Engine, run: RunFolder) -> Dataset:
        if self.entities:
            records = best_records(stored := StoredRun.open(engine, run), self.pick, self.provenance)
            return indexed(stored, records) if SOURCES in run.tables else records
        if self.pairs:
            return paired_rows(StoredRun.open(engine, run))
        if self.links:
            return linked_rows(engine, run, self._unmatched())
        return labelled_rows(engine, run)

    def count(self, counts: Mapping[str, int]) -> int:
        """The number of rows, from the counts in the run's manifest."""
        if not self.links:
            return counts["entities" if self.entities else "mentions"]
        return counts["links"] + sum(counts[f"{side}_rows"] - counts[f"{side}_linked"] for side in self._unmatched())

    def _unmatched(self) -> list[Side]:
        return [side for side in SIDES if self.unmatched in (side, "both")]


def export(engine: Engine, run: RunFolder, view: View, out: str, overwrite: bool = False) -> int:
    """Write the view as .csv, .xlsx, .jsonl or .parquet, and return how many rows it has."""
    check_destination(out)
    run.check_outside(out)
    write_table(rows := view.of(engine, run), out, overwrite)
    return rows.count() if view.pairs else view.count(run.manifest["counts"])
