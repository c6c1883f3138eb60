"""A run as one table for its user: the input's rows with their entities, their best records, links or pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from coref_spark.columns.sides import SIDES, Side
from coref_spark.engines.dataset import Dataset
from coref_spark.errors import InputError
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.store.run import SOURCES
from coref_spark.tables.writing import check_destination, write_table
from coref_spark.views.export.pairs import paired_rows, side_by_side
from coref_spark.views.export.records import best_records, indexed
from coref_spark.views.export.rows import labelled_rows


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

    def of(self, stored: StoredRun) -> Dataset:
        if self.entities:
            records = best_records(stored, self.pick, self.provenance)
            return indexed(stored, records, self.pick) if SOURCES in stored.run.tables else records
        if self.links:
            Linkage.needed(stored.run, "--links")
            return side_by_side(stored, stored.table("links"), self._unmatched())
        return paired_rows(stored) if self.pairs else labelled_rows(stored)

    def write(self, stored: StoredRun, out: str, overwrite: bool) -> int:
        """As .csv, .xlsx, .jsonl or .parquet. Returns the number of rows, which the manifest has for most views."""
        check_destination(out)
        stored.run.check_outside(out)
        write_table(rows := self.of(stored), out, overwrite)
        counts: dict[str, int] = stored.run.manifest["counts"]
        if self.links:
            return counts["links"] + sum(counts[f"{one}_rows"] - counts[f"{one}_linked"] for one in self._unmatched())
        return rows.count() if self.pairs else counts["entities" if self.entities else "mentions"]

    def _unmatched(self) -> list[Side]:
        return [side for side in SIDES if self.unmatched in (side, "both")]
