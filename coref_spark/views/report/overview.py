"""The figures of the whole run."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import values, whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.uris import shown
from coref_spark.views.explain.verdict import behaviours
from coref_spark.views.ranking import LARGEST, first
from coref_spark.views.report.page import clip
from coref_spark.views.report.weights import describe_weights

NAMES, BEARERS_SHOWN, MOST_ROUNDS, MOST_KINDS = 10, 8, 200, 100
_DOUBLINGS, _TENTHS = 48, 10
_SLOTS, _LIKELY = 1 << 22, 3 * NAMES
"""The slots of the tally of names, and how many of the fullest are counted exactly."""
_ENTITY_NAMES = pa.schema([("name", TEXT), ("entity_id", TEXT), ("size", pa.int64())])


def overview(stored: StoredRun) -> tuple[dict[str, Any], list[str]]:
    """The figures, and the ids of entities that they point at."""
    manifest, entities = stored.run.manifest, stored.table("entities")
    sizes = entities.select("size").sum(_tally_sizes, 2 * _DOUBLINGS).reshape(2, -1)
    names, bearers = _ambiguous(entities.map(_names_by_entity, _ENTITY_NAMES))
    confidences, taken = stored.table("assignments").select("confidence"), behaviours(stored)
    summary = {
        "run": shown(stored.run.uri).rstrip("/").rpartition("/")[2],
        **{key: manifest.get(key) for key in ("version", "engine", "seed", "default_model", "timings", "estimates")},
        "warnings": manifest.get("warnings", []),
        "digest": stored.digest,
        "kinds": [
            (clip(column.name), column.kind, taken.get(column.name)) for column in stored.model.columns[:MOST_KINDS]
        ],
        "mean_confidence": int(confidences.sum(_tally_thousandths, 1)[0])
        / 1000
        / max(manifest["counts"]["mentions"], 1),
        "mentions": manifest["counts"]["mentions"],
        "entities": manifest["counts"]["entities"],
        "threshold": stored.model.settings.selection.threshold,
        "sizes": sizes.T[: len(np.trim_zeros(sizes[0], "b"))].tolist(),
        "confidence": confidences.sum(_tally_confidence, _TENTHS).tolist(),
        "ambiguous": names,
        "rounds": manifest["rounds"][-MOST_ROUNDS:],
        "weights": describe_weights(stored.job()),
    }
    return summary, bearers


def _tally_sizes(table: pa.Table, totals: np.ndarray) -> None:
    """Entities, and then their mentions, by size: 1, 2, 3 to 4, 5 to 8 and so on."""
    sizes = values(table["size"])
    doublings = np.ceil(np.log2(sizes)).astype(np.int64)
    np.add.at(totals, doublings, 1)
    np.add.at(totals, _DOUBLINGS + doublings, sizes)


def _tally_confidence(table: pa.Table, totals: np.ndarray) -> None:
    totals += np.bincount((values(table["confidence"]) * _TENTHS).astype(int).clip(max=_TENTHS - 1), minlength=_TENTHS)


def _tally_thousandths(table: pa.Table, total: np.ndarray) -> None:
    total += (values(table["confidence"]) * 1000).round().astype(np.int64).sum()


def _names_by_entity(table: pa.Table) -> pa.Table:
    """A row for each name and alias of each entity."""
    aliases, named = whole(table["aliases"]), table.select(_ENTITY_NAMES.names)
    others = named.take(pc.list_parent_indices(aliases)).set_column(0, "name", aliases.flatten())
    return pa.concat_tables([named.filter(named["name"].is_valid()), others])


def _ambiguous(entity_names: Dataset) -> tuple[list[dict[str, Any]], list[str]]:
    """The names that most entities bear. A hashed tally finds the likely ones, which are then counted exactly."""
    tally = entity_names.sum(_tally_names, _SLOTS, np.int32)
    shared = np.flatnonzero(tally > 1)
    slots = shared[np.argsort(-tally[shared], kind="stable")[:_LIKELY]]
    likely = entity_names.map(partial(_in_slots, slots), _ENTITY_NAMES).cache()
    counts = likely.select("name").collect().group_by("name").aggregate([("name", "count")])
    counts = counts.filter(pc.field("name_count") > 1).sort_by([("name_count", "descending"), ("name", "ascending")])
    names, bearers = [], []
    for row in counts.slice(0, NAMES).to_pylist():
        names.append({"name": clip(row["name"]), "entities": row["name_count"]})
        bearing = likely.map(partial(_named, row["name"]), _ENTITY_NAMES)
        bearers += first(bearing, LARGEST, BEARERS_SHOWN)["entity_id"].to_pylist()
    return names, bearers


def _slots(table: pa.Table) -> np.ndarray:
    return hash_strings(table["name"]) & (_SLOTS - 1)


def _tally_names(table: pa.Table, tally: np.ndarray) -> None:
    np.add.at(tally, _slots(table), np.int32(1))


def _in_slots(slots: np.ndarray, table: pa.Table) -> pa.Table:
    return table.filter(np.isin(_slots(table), slots))


def _named(name: str, table: pa.Table) -> pa.Table:
    return table.filter(pc.equal(table["name"], name))
