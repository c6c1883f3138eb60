"""The run of two tables: how they were lined up, and the links of the rows shown."""

from typing import Any

import numpy as np

from coref_spark.columns.sides import SIDES
from coref_spark.kernels.hashing import hash_strings
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.report.choosing import with_full_ids
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import NO_KEYS, Survey
from coref_spark.views.scanning import as_tuples, first, having

LEAST_SURE, MOST_LINKS, MOST_COLUMNS = 300, 40_000, 100
"""The rows of so many of the least sure links are in a sample."""
_ORDER = ("confidence", "left_id", "right_id")


def linkage(stored: StoredRun) -> tuple[dict[str, Any] | None, np.ndarray]:
    """What the page says of the two tables, and the keys of the rows that it should show."""
    if (linked := Linkage.of(stored.run.manifest)) is None:
        return None, NO_KEYS
    columns = [[*map(clip, row)] for row in linked.lined_up()[:MOST_COLUMNS]]
    unsure = first(with_full_ids(stored.table("links"), linked), LEAST_SURE, *_ORDER)
    described = {"counts": stored.run.manifest["counts"], "columns": columns, "mode": linked.mode}
    return described, np.concatenate([hash_strings(unsure[f"{side}_id"]) for side in SIDES])


def add_links(survey: Survey) -> None:
    """The `links` between an entity's rows that are shown, the least sure first."""
    if linked := Linkage.of(survey.stored.run.manifest):
        rows = with_full_ids(survey.stored.table("links"), linked)
        kept = first(having(having(rows, survey.keys, "left_id"), survey.keys, "right_id"), MOST_LINKS, *_ORDER)
        links = ((left, right, round(confidence, 2)) for left, right, confidence in as_tuples(kept))
        survey.add_items("links", survey.outlines_holding(hash_strings(kept["left_id"])), links)
