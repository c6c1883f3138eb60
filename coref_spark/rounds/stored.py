"""What a run keeps so that it can be resumed, updated and explained."""

from dataclasses import dataclass, replace
from typing import Any, NotRequired, Self, TypedDict

import msgspec
import numpy as np
import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine
from coref_spark.errors import InputError
from coref_spark.evidence import derived
from coref_spark.evidence.fields import lay_out
from coref_spark.evidence.statistics import Statistics
from coref_spark.kernels.buffers import Packed, binaries, packed
from coref_spark.rounds.rows import without_rivals
from coref_spark.sampler.job import Job
from coref_spark.scoring.model import Model
from coref_spark.settings import Settings
from coref_spark.settings.loading import settings_from
from coref_spark.store import RunFolder, checksums
from coref_spark.store.run import TABLES
from coref_spark.tables.headers import unused
from coref_spark.uris import contains, shown

_COUNTS = pa.schema([("block", pa.int64()), ("counts", pa.large_binary())])
_BLOCK = 1 << 16
_VECTORS = -1
"""The block that holds what was fitted for derived vectors, in a run that has any."""


class _Described(TypedDict):
    mentions: int
    namesakes: float
    inflection: float
    unseen: float
    generic: NotRequired[int]


class _Counts(TypedDict):
    mentions: int
    entities: int


class _History(TypedDict):
    generation: int
    last_round: int
    drift: int


class _Entries(TypedDict):
    """What later commands read in a manifest, and what an update hands on unless it has changed it."""

    seed: int
    settings: dict
    model: dict
    default_model: bool
    statistics: _Described
    cut: int
    counts: _Counts
    history: _History


def write_statistics(engine: Engine, statistics: Statistics, uri: str) -> dict[str, Any]:
    """Write the two tables of counts end to end, and return the rest for the manifest."""
    counts = np.concatenate([statistics.terms, statistics.names])
    starts = np.arange(0, len(counts) + 1, _BLOCK)
    blocks = [pa.table([starts[:-1], binaries(Packed(starts, counts))], schema=_COUNTS)]
    if statistics.vectors:
        blocks.append(pa.table([[_VECTORS], [derived.as_bytes(statistics.vectors)]], schema=_COUNTS))
    engine.distribute(pa.concat_tables(blocks), 32).write(uri)
    return {name: getattr(statistics, name) for name in _Described.__annotations__}


def read_statistics(rows: Dataset, described: dict[str, Any]) -> Statistics:
    blocks, counts = rows.collect().sort_by("block").columns
    first = int(blocks[0].as_py() == _VECTORS)
    terms, names = np.split(packed(counts[first:], np.int32).data.copy(), 2)
    vectors = derived.from_bytes(counts[0].as_py()) if first else {}
    return Statistics(terms, names, vectors=vectors, **described)


@dataclass(frozen=True)
class StoredRun:
    """A finished run, with the model as it was applied: its weights by field, its settings and its columns."""

    engine: Engine
    run: RunFolder
    model: Model

    @classmethod
    def open(cls, engine: Engine, run: RunFolder) -> Self:
        origin = f"{shown(run.uri)}/manifest.json"
        faults = [f"it lacks files.{name}" for name in TABLES if name not in run.tables]
        try:
            msgspec.convert(run.manifest, _Entries)
        except msgspec.ValidationError as error:
            faults.append(str(error))
        if faults:
            raise InputError(f"{origin} is damaged: {faults[0]}. Restore it from a copy, or resolve again.")
        model = Model.from_json(run.manifest["model"], origin)
        settings = settings_from(run.manifest["settings"], model.settings, origin)
        return cls(engine, run, replace(model, settings=settings))

    @property
    def settings(self) -> Settings:
        """What an update starts from. It must not write over the rows that this run set aside."""
        return replace(self.model.settings, input=replace(self.model.settings.input, rejects=None))

    @property
    def history(self) -> dict[str, Any]:
        return dict(self.run.manifest["history"])

    @property
    def digest(self) -> str:
        """Stands for all that decided the run, wherever it lies and whichever engine wrote it."""
        return checksums.digest(self.run.manifest.get("fingerprint"))

    def inheritance(self) -> dict[str, Any]:
        names = (*_Entries.__annotations__, "calibration", "lesson", "untaught_model")
        kept = {name: self.run.manifest[name] for name in names if name in self.run.manifest}
        return kept | {"model": self.model.as_json()}

    def check_apart_from(self, out: str) -> None:
        if contains(self.run.uri, out) or contains(out, self.run.uri):
            raise InputError(
                f"--out {shown(out)} is the run {shown(self.run.uri)}, or one holds the other. "
                "The earlier run is never modified: give the new one a folder of its own."
            )

    def table(self, name: str) -> Dataset:
        return self.run.read(self.engine, name)

    @property
    def has_rivals(self) -> bool:
        """The forest of an older run has none."""
        return "rivals" in self.table("forest").schema.names

    def rivalled(self) -> Dataset:
        return self.table("forest") if self.has_rivals else without_rivals(self.table("forest"))

    def headers(self) -> dict[str, str]:
        """The header that each of the input's columns had."""
        composed = {column.name for column in self.model.columns if column.parts}
        names = [name for name in self.table("mentions").schema.names if name not in composed]
        given = self.settings.input.columns | self.run.manifest.get("input", {}).get("headers", {})
        headers: dict[str, str] = {}
        for name in names:
            headers[name] = unused(given.get(name, name), headers.values())
        return headers

    def statistics(self) -> Statistics:
        return read_statistics(self.table("statistics"), self.run.manifest["statistics"])

    def job(self) -> Job:
        layout, manifest = lay_out(self.model.columns, self.model.settings.features), self.run.manifest
        mentions, model = manifest["statistics"]["mentions"], self.model
        return Job(layout, model.settings, model.weights, mentions, manifest["seed"], network=model.network)
