"""The figures of the whole run."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset, where
from coref_spark.kernels.buffers import values, whole
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import grouped, hashed, totals
from coref_spark.tables.portable import TEXT
from coref_spark.uris import shown
from coref_spark.views.explain.verdict import behaviours
from coref_spark.views.report.page import clip
from coref_spark.views.report.weights import describe_weights
from coref_spark.views.scanning import LARGEST, as_tuples, first, first_of_each, fold

NAMES, BEARERS_SHOWN, MOST_ROUNDS, MOST_KINDS = 10, 8, 200, 100
_DOUBLINGS, _TENTHS = 48, 10
_ENTITY_NAMES = pa.schema([("name", TEXT), ("entity_id", TEXT), ("size", pa.int64())])
_BEARERS = pa.schema([("name", TEXT), ("entities", pa.int64())])


def overview(stored: StoredRun) -> tuple[dict[str, Any], list[str]]:
    """The figures, and the ids of entities that they point at."""
    manifest, entities = stored.run.manifest, stored.table("entities")
    sizes = np.reshape(totals(entities.select("size"), _by_size, 2 * _DOUBLINGS), (2, -1))
    names, bearers = _ambiguous(entities.map(_names_by_entity, _ENTITY_NAMES))
    *tenths, thousandths = totals(stored.table("assignments").select("confidence"), _by_confidence, _TENTHS + 1)
    taken, columns = behaviours(stored), stored.model.columns[:MOST_KINDS]
    summary = {
        "run": shown(stored.run.uri).rstrip("/").rpartition("/")[2],
        **{key: manifest.get(key) for key in ("version", "engine", "seed", "default_model", "timings", "estimates")},
        "warnings": manifest.get("warnings", []),
        "digest": stored.digest,
        "kinds": [(clip(column.name), column.kind, taken.get(column.name)) for column in columns],
        "mean_confidence": thousandths / 1000 / max(manifest["counts"]["mentions"], 1),
        "mentions": manifest["counts"]["mentions"],
        "entities": manifest["counts"]["entities"],
        "threshold": stored.model.settings.selection.threshold,
        "sizes": sizes.T[: len(np.trim_zeros(sizes[0], "b"))].tolist(),
        "confidence": tenths,
        "ambiguous": names,
        "rounds": manifest["rounds"][-MOST_ROUNDS:],
        "weights": describe_weights(stored.job()),
    }
    return summary, bearers


def _by_size(table: pa.Table) -> np.ndarray:
    """Entities, and then their mentions, by size: 1, 2, 3 to 4, 5 to 8 and so on."""
    doublings = np.ceil(np.log2(sizes := values(table["size"]))).astype(np.int64)
    return np.append(*(np.bincount(doublings, each, _DOUBLINGS) for each in (None, sizes))).astype(np.int64)


def _by_confidence(table: pa.Table) -> np.ndarray:
    """Mentions by tenth, and then the sum of their confidences in thousandths."""
    thousandths = (values(table["confidence"]) * 1000).round().astype(np.int64)
    return np.append(np.histogram(table["confidence"], np.arange(_TENTHS + 1) / _TENTHS)[0], thousandths.sum())


def _names_by_entity(table: pa.Table) -> pa.Table:
    """A row for each name and alias of each entity."""
    aliases, named = whole(table["aliases"]), table.select(_ENTITY_NAMES.names)
    others = named.take(pc.list_parent_indices(aliases)).set_column(0, "name", aliases.flatten())
    return pa.concat_tables([named.filter(named["name"].is_valid()), others])


def _ambiguous(entity_names: Dataset) -> tuple[list[dict[str, Any]], list[str]]:
    """The names that most entities bear, and the largest of those entities."""
    counts = grouped(entity_names.select("name"), hashed("name"), _shared_names, _BEARERS)
    names = first(counts, NAMES, "-entities", "name")
    bearers = where(entity_names, lambda table: pc.is_in(table["name"], names["name"]))
    largest = fold(bearers, lambda table: first_of_each(table, BEARERS_SHOWN, "name", *LARGEST))
    described = [{"name": clip(name), "entities": count} for name, count in as_tuples(names)]
    return described, largest["entity_id"].to_pylist()


def _shared_names(table: pa.Table) -> pa.Table:
    return pa.table(pc.value_counts(table["name"]).flatten(), schema=_BEARERS).filter(pc.field("entities") > 1)
