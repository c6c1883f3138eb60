"""The run of two tables: how they were lined up, and the links of the rows shown."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.sides import SIDES
from coref_spark.kernels.hashing import hash_strings
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.explain.finding import positions
from coref_spark.views.ranking import first
from coref_spark.views.report.choosing import with_full_ids
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import NO_KEYS, RunSurvey

LEAST_SURE, MOST_LINKS, MOST_COLUMNS = 300, 40_000, 100
"""The rows of so many of the least sure links are in a sample."""
_ORDER = (("confidence", "ascending"), ("left_id", "ascending"), ("right_id", "ascending"))


def linkage(stored: StoredRun) -> tuple[dict[str, Any] | None, np.ndarray]:
    """What the page says of the two tables, and the keys of the rows that it should show."""
    if (linked := Linkage.of(stored.run.manifest)) is None:
        return None, NO_KEYS
    columns = [[*map(clip, row)] for row in linked.lined_up()[:MOST_COLUMNS]]
    unsure = first(with_full_ids(stored.table("links"), linked), _ORDER, LEAST_SURE)
    described = {"counts": stored.run.manifest["counts"], "columns": columns, "mode": linked.mode}
    return described, np.concatenate([hash_strings(unsure[f"{side}_id"]) for side in SIDES])


def links(survey: RunSurvey) -> list[dict[str, Any]]:
    """For each outline, the `links` between its rows that are shown, the least sure first."""
    found: list[dict[str, Any]] = [{} for _ in survey.outlines]
    if linked := Linkage.of(survey.stored.run.manifest):
        rows = with_full_ids(survey.stored.table("links"), linked)
        kept = first(rows.map(partial(_shown, survey.keys), rows.schema), _ORDER, MOST_LINKS)
        outlines = survey.outline_of_row[positions(survey.keys, hash_strings(kept["left_id"]))]
        for outline, row in zip(outlines, kept.to_pylist(), strict=True):
            found[outline].setdefault("links", []).append(
                (row["left_id"], row["right_id"], round(row["confidence"], 2))
            )
    return found


def _shown(keys: np.ndarray, table: pa.Table) -> pa.Table:
    return table.filter(pc.and_(*(np.isin(hash_strings(table[f"{side}_id"]), keys) for side in SIDES)))
