"""A finished run, with its tables as DataFrames."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Generic, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark import store
from coref_spark.api.annotating import IdReader, annotated
from coref_spark.api.arguments import Frame, Path, Session, path_of
from coref_spark.api.frames import Frames, Library
from coref_spark.columns.sides import Side
from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.errors import InputError
from coref_spark.identity.lineage import follow_ids
from coref_spark.linking.linkage import Linkage, side_of
from coref_spark.migration import open_migrated
from coref_spark.rounds.stored import StoredRun
from coref_spark.uris import absolute, shown
from coref_spark.views.export.rows import labelled_rows
from coref_spark.views.scanning import ordered
from coref_spark.views.summary import headlines, summarise, summarise_as_html


class Folder:
    """A temporary folder is deleted once nothing refers to this object."""

    def __init__(self, out: Path | None, frames: Frames, master: str | None = None) -> None:
        if master and out is None:
            raise InputError("master needs out=, a folder that the driver and every executor reach.")
        self.given = self._temporary(frames) if out is None else path_of(out, "out")
        self.uri = absolute(self.given)

    def _temporary(self, frames: Frames) -> str:
        if frames.session and not frames.on_spark().is_on_one_machine:
            raise InputError(
                "The session's executors may not reach a temporary folder of this machine. "
                "Give out= (in a Pipeline, workDir) a folder on a shared file system, or a URI such as s3://bucket/run."
            )
        folder = tempfile.mkdtemp(prefix="coref-spark-")
        # A Spark DataFrame reads the files whenever it is used, which may be long after its Run has gone.
        weakref.finalize(frames.session if frames.library == "spark" else self, _delete, folder, os.getpid())
        return os.path.join(folder, "run")


def _delete(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked process inherits the finalizer
        shutil.rmtree(folder, ignore_errors=True)


class InputOrder(NamedTuple):
    """The mention id of each row of a DataFrame, and its index if it came from pandas."""

    ids: pa.Array
    labels: Any


class Run(Generic[Frame]):
    """What `resolve`, `link`, `update` and `load` return. Each table is read from the folder when it is asked for."""

    def __init__(self, folder: Folder, frames: Frames, order: InputOrder | None = None) -> None:
        self._folder, self._frames, self._order = folder, frames, order
        self._run = open_migrated(folder.uri)

    @property
    def path(self) -> str:
        """The folder, as every command takes it."""
        return self._run.uri

    @property
    def manifest(self) -> dict[str, Any]:
        return deepcopy(self._run.manifest)

    @property
    def headlines(self) -> list[str]:
        """A few sentences on what the run holds, and on what an update changed."""
        return headlines(self._run.manifest, self._folder.given)

    @property
    def assignments(self) -> Frame:
        """`mention_id`, `entity_id` and `confidence`."""
        return self._by_mention(self._table("assignments"))

    @property
    def rows(self) -> Frame:
        """The input's rows with `entity_id`, `entity_name` and `confidence`, as `export` writes them."""
        rows = labelled_rows(self._stored(self._frames.reader()))
        if not self._run.is_current:
            return self._by_mention(rows)
        frame, labels = self._frames.from_dataset(rows), self._order and self._order.labels
        if self._order is None or labels is None:
            return frame
        ids = self._order.ids
        firsts = pc.index_in(ids.unique(), ids)  # a row that is repeated, id and all, comes once
        return frame.set_axis(labels.take(firsts.to_numpy()))

    @property
    def entities(self) -> Frame:
        """`entity_id`, `name`, `aliases` and `size`."""
        return self._sorted(self._table("entities"), "-size", "entity_id")

    @property
    def links(self) -> Frame:
        """After `link`: `left_id`, `right_id` and `confidence`."""
        Linkage.needed(self._run, "links")
        return self._sorted(self._table("links"), "left_id", "right_id")

    def annotate(self, table: Any, *, side: Side = "left") -> Any:
        """Your own DataFrame, with its headers, types and order, and `entity_id`, `entity_name` and `confidence`.

        After `link`, `side` says which of the two tables it is.
        """
        stored = self._stored()
        return annotated(stored, table, IdReader.of(stored, stored.settings.input, side_of(side)).of_stored_rows)

    def table(self, name: str) -> Frame:
        """Any table of the run, such as `tree`, `changes` or `lineage`, in no order."""
        return self._frames.from_dataset(self._table(name))

    def follow(self, entity_ids: Sequence[str]) -> list[str | None]:
        """The present id of each of these entities of an earlier run, or None where all its mentions were removed."""
        if isinstance(entity_ids, str):
            raise InputError("entity_ids is one text. Give a list of ids.")
        for entity in (entity_ids := list(entity_ids)):
            if not isinstance(entity, str):
                raise InputError(f"entity_ids holds {entity!r}, which is no entity id. Give only ids, as text.")
        return follow_ids(self._stored(), entity_ids)

    def __repr__(self) -> str:
        return summarise(self._stored(), self._folder.given)

    def _repr_html_(self) -> str:
        return summarise_as_html(self._stored(), self._folder.given)

    def _opened(self) -> store.RunFolder:
        if open_migrated(self.path).manifest != self._run.manifest:
            raise InputError(f"{shown(self.path)} has been overwritten since this Run was made. Call load again.")
        return self._run

    def _stored(self, engine: Engine | None = None) -> StoredRun:
        return StoredRun.open(engine or LocalEngine(), self._opened())

    def _table(self, name: str) -> Dataset:
        return self._stored(self._frames.reader()).table(name)

    def _by_mention(self, rows: Dataset) -> Frame:
        if self._order is None:
            return self._sorted(rows, "mention_id")
        table = rows.collect()
        frame = self._frames.from_table(table.take(pc.index_in(self._order.ids, table["mention_id"])))
        return frame if self._order.labels is None else frame.set_axis(self._order.labels)

    def _sorted(self, rows: Dataset, *order: str) -> Frame:
        if self._frames.library == "spark":
            return self._frames.from_dataset(rows)
        return self._frames.from_table(ordered(rows.collect(), *order))


def load(path: Path, *, frames: Library | None = None, spark: Session = None) -> Run[Any]:
    """Open a finished run. Its tables come as `frames`: by default pandas, or Spark if a session is given."""
    if path_of(path, "path").endswith(".json") and not os.path.isdir(path):
        raise InputError(f"{path} is no run, which is a folder. For a model, call Model.load.")
    chosen = Frames(frames or ("spark" if spark else "pandas"), spark)
    return Run(Folder(path, chosen), chosen)


def run_of(run: Run[Any] | Path) -> Run[Any]:
    if isinstance(run, Run):
        return run
    return load(path_of(run, "run", "what resolve, link, update or load returned, or its path"))
