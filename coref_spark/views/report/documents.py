"""The documents of the entities shown: how many each is in, and the entities that it most often appears with."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy

from coref_spark.columns.cleaning import trimmed
from coref_spark.kernels.buffers import places_in_runs, values, whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.keyed import joined
from coref_spark.tables.portable import TEXT
from coref_spark.views.ranking import fold
from coref_spark.views.report.survey import RunSurvey

COMPANY = 10
_APPEARANCES = pa.schema([("document", pa.int64()), ("entity_id", TEXT)])
_SHARED = pa.schema([("entity", pa.int64()), ("other", TEXT), ("documents", pa.int64())])


def documents(survey: RunSurvey) -> list[dict[str, Any]]:
    """For each outline, over the whole run. A graph has its edges instead."""
    stored, found = survey.stored, [dict[str, Any]() for _ in survey.outlines]
    if "doc_id" not in survey.sample.rows.column_names or "edges" in stored.run.tables:
        return found
    assigned = stored.table("assignments").select("mention_id", "entity_id")
    rows = joined(stored.table("mentions").select("mention_id", "doc_id"), assigned, "mention_id")
    shared = rows.map(partial(_appearances, stored.settings.input), _APPEARANCES)
    shared = shared.map_groups("document", partial(_shared, survey.entity_keys), _SHARED)
    best = fold(shared.map_groups("entity", _summed, _SHARED), _commonest)
    for outline, row in zip(survey.outlines_of(values(best["entity"])), best.to_pylist(), strict=True):
        if row["other"] == survey.entity_ids[outline]:
            found[outline]["documents"] = row["documents"]
        else:
            found[outline].setdefault("company", []).append((row["other"], row["documents"]))
    return found


def _appearances(settings: InputSettings, table: pa.Table) -> pa.Table:
    named = trimmed(whole(table["doc_id"]), settings)
    return pa.table([hash_strings(named.drop_null()), table["entity_id"].filter(named.is_valid())], _APPEARANCES.names)


def _shared(shown: np.ndarray, table: pa.Table) -> pa.Table:
    """In how many of these documents each entity that is shown appears with each other one, and with itself."""
    entities, documents = (pc.dictionary_encode(whole(table[name])) for name in ("entity_id", "document"))
    places = values(entities.indices), values(documents.indices)
    appears = scipy.sparse.csr_matrix((np.ones(len(table), bool), places)).astype(np.int64)
    own = np.flatnonzero(np.isin(keys := hash_strings(entities.dictionary), shown))
    counts = (appears[own] @ appears.T).tocoo()
    return pa.table([keys[own][counts.row], entities.dictionary.take(counts.col), counts.data], schema=_SHARED)


def _summed(table: pa.Table) -> pa.Table:
    sums = table.group_by(["entity", "other"]).aggregate([("documents", "sum")])
    return pa.table([sums["entity"], sums["other"], sums["documents_sum"]], schema=_SHARED)


def _commonest(table: pa.Table) -> pa.Table:
    """Each entity's own row comes first."""
    entities, others = values(table["entity"]), hash_strings(table["other"])
    order = np.lexsort((others, -values(table["documents"]), others != entities, entities))
    return table.take(order[places_in_runs(entities[order]) <= COMPANY])
