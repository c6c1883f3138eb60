"""The edges of a graph's run, for the nodes that the page shows."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.graphs.edges import relation_column
from coref_spark.graphs.graph import ENDS
from coref_spark.kernels.buffers import places_in_runs
from coref_spark.kernels.hashing import hash_pairs, hash_strings
from coref_spark.views.explain.finding import having
from coref_spark.views.report.page import as_many_as_fit, clip
from coref_spark.views.report.ranking import fold
from coref_spark.views.report.survey import RunSurvey

PER_NODE, MOST_EDGES = 100, 40_000
_LONGEST_RELATION = 80


def connections(survey: RunSurvey, room: int) -> list[tuple[str | None, ...]] | None:
    """The source, the target and the relation of each, then the name of either end if it is not among those shown."""
    if "edges" not in survey.stored.run.tables:
        return None
    edges = survey.stored.table("edges")
    relation = relation_column(edges.schema)
    found = fold(edges.select(*ENDS, *filter(None, [relation])), partial(_few_of_each, survey.keys))
    outside = np.setdiff1d(np.concatenate([hash_strings(found[end]) for end in ENDS]), survey.keys)
    named = having(survey.stored.table("mentions").select("mention_id", "name"), "mention_id", outside).collect()
    names = dict(zip(named["mention_id"].to_pylist(), map(clip, named["name"].to_pylist()), strict=True))
    rows = (
        (
            row["source"],
            row["target"],
            clip(row.get(relation), _LONGEST_RELATION),
            *(names.get(row[end]) for end in ENDS),
        )
        for row in found.to_pylist()
    )
    return as_many_as_fit(rows, room)


def _few_of_each(shown: np.ndarray, edges: pa.Table) -> pa.Table:
    """Every node's first edge comes before any node's second."""
    source, target, *relation = (hash_strings(column.fill_null("")) for column in edges.columns)
    owners = np.where(np.isin(source, shown), source, target)
    rows = np.flatnonzero(np.isin(owners, shown))
    rows = rows[np.lexsort((*(own[rows] for own in relation), hash_pairs(source, target)[rows], owners[rows]))]
    turns = places_in_runs(owners[rows])
    return edges.take(rows[np.argsort(turns, kind="stable")[: min(np.count_nonzero(turns < PER_NODE), MOST_EDGES)]])
