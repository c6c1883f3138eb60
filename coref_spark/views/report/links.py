"""The run of two tables: how they were lined up, and the links that are least sure."""

from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import SIDES
from coref_spark.kernels.hashing import hash_strings
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.views.report.page import clip
from coref_spark.views.report.ranking import first
from coref_spark.views.report.survey import NO_KEYS

LISTED, MOST_COLUMNS = 300, 100
_LEAST_SURE = (("confidence", "ascending"), ("left_id", "ascending"), ("right_id", "ascending"))


def links(stored: StoredRun) -> tuple[dict[str, Any] | None, np.ndarray]:
    """What the page shows, and the keys of the mentions that it names."""
    if (linkage := Linkage.of(stored.run.manifest)) is None:
        return None, NO_KEYS
    rows = [
        (*(linkage.prefix(side) + row[f"{side}_id"] for side in SIDES), round(row["confidence"], 2))
        for row in first(stored.table("links"), _LEAST_SURE, LISTED).to_pylist()
    ]
    columns = [[*map(clip, row)] for row in linkage.lined_up()[:MOST_COLUMNS]]
    described = {"counts": stored.run.manifest["counts"], "columns": columns, "rows": rows}
    return described, hash_strings(pa.array([id_ for row in rows for id_ in row[:2]], TEXT))
