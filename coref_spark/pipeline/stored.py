"""What a run keeps so that it can be resumed, updated and explained."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from coref_spark.dataset import Dataset, Engine
from coref_spark.features.fields import lay_out
from coref_spark.features.statistics import Statistics
from coref_spark.kernels.buffers import Packed, binaries, packed, values
from coref_spark.model import Model
from coref_spark.pipeline.job import Job
from coref_spark.settings.loading import settings_from
from coref_spark.store import Run

_COUNTS = pa.schema([("block", pa.int64()), ("counts", pa.large_binary())])
_BLOCK = 1 << 16


def write_statistics(engine: Engine, statistics: Statistics, uri: str) -> dict[str, Any]:
    """Write the two tables of counts end to end, and return the rest for the manifest."""
    counts = np.concatenate([statistics.terms, statistics.names])
    starts = np.arange(0, len(counts) + 1, _BLOCK)
    engine.distribute(pa.table([starts[:-1], binaries(Packed(starts, counts))], schema=_COUNTS), 32).write(uri)
    return {"mentions": statistics.mentions, "namesakes": statistics.namesakes}


def read_statistics(engine: Engine, uri: str, described: dict[str, Any]) -> Statistics:
    table = engine.read_parquet(uri).collect()
    terms, names = np.split(packed(table["counts"].take(np.argsort(values(table["block"]))), np.int32).data.copy(), 2)
    return Statistics(terms, names, described["mentions"], described["namesakes"])


@dataclass(frozen=True)
class StoredRun:
    """A finished run, with the model as it was applied: its weights by field, its settings and its columns."""

    engine: Engine
    run: Run
    model: Model

    @classmethod
    def open(cls, engine: Engine, run: Run) -> Self:
        model = Model.from_json(run.manifest.get("model"), f"{run.uri}/manifest.json")
        settings = settings_from(run.manifest["settings"], model.settings, f"{run.uri}/manifest.json")
        return cls(engine, run, replace(model, settings=settings))

    def table(self, name: str) -> Dataset:
        return self.engine.read_parquet(self.run.table(name))

    def statistics(self) -> Statistics:
        return read_statistics(self.engine, self.run.table("statistics"), self.run.manifest["statistics"])

    def job(self) -> Job:
        layout, manifest = lay_out(self.model.columns, self.model.settings.features), self.run.manifest
        return Job(
            layout, self.model.settings, self.model.weights, manifest["statistics"]["mentions"], manifest["seed"]
        )
