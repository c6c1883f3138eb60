"""The edges of a graph's run, for the nodes that the page shows."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.graphs.edges import column_like, relation_column
from coref_spark.graphs.graph import DIRECTED, ENDS, Dialect
from coref_spark.graphs.pooling import text_of
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.tables.portable import TEXT
from coref_spark.views.explain.finding import having, positions
from coref_spark.views.ranking import fold
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import RunSurvey

PER_NODE, MOST_ARCS = 2_000, 40_000
_LONGEST_RELATION = 200
_ARCS = pa.schema([("key", pa.int64()), *((name, TEXT) for name in ("node", "other", "arrow", "relation"))])
"""An edge as it is seen from one end."""


def connections(survey: RunSurvey) -> list[dict[str, Any]]:
    """For each outline, the `degree` of the nodes shown, and as many of their `edges` as there is room for.

    An edge has the two nodes, an arrow, the relation, and the other node's name if that is not shown.
    """
    stored = survey.stored
    if "edges" not in stored.run.tables:
        return [{} for _ in survey.outlines]
    edges, dialect = stored.table("edges"), Dialect(**stored.run.manifest["graph"]["dialect"])
    arcs = edges.map(partial(_arcs, dialect, survey.keys), _ARCS).cache()
    degrees, kept = arcs.sum(partial(_tally, survey.keys), len(survey.keys) + 1), fold(arcs, _few_of_each)
    others = np.unique(hash_strings(kept["other"]))
    named = having(stored.table("mentions").select("mention_id", "name"), "mention_id", others).collect()
    names = dict(zip(named["mention_id"].to_pylist(), map(clip, named["name"].to_pylist()), strict=True))
    found: list[dict[str, Any]] = [{"degree": int(degrees[rows].sum()), "edges": []} for rows in survey.rows]
    for row, arc in zip(positions(survey.keys, values(kept["key"])), kept.to_pylist(), strict=True):
        relation = clip(arc["relation"], _LONGEST_RELATION)
        edge = (arc["node"], arc["other"], arc["arrow"], relation, names.get(arc["other"]))
        found[survey.outline_of_row[row]]["edges"].append(edge)
    return found


def _arcs(dialect: Dialect, shown: np.ndarray, edges: pa.Table) -> pa.Table:
    """Where edges have no relation, their description stands for it."""
    relation = text_of(relation_column(edges.schema) or column_like("description", edges.column_names), edges)
    relation = pc.replace_substring(relation, dialect.separator, " ") if dialect.separator else relation
    own = edges[DIRECTED] if DIRECTED in edges.column_names else pa.nulls(len(edges), pa.bool_())
    arcs = []
    for arrow, ends in (("→", ENDS), ("←", ENDS[::-1])):
        node, other = (edges[end].fill_null("") for end in ends)
        keys, arrows = hash_strings(node), pc.if_else(own.fill_null(dialect.directed), arrow, "")
        is_first = values(pc.not_equal(node, other)) | (ends == ENDS)  # a loop has one end
        arcs.append(
            pa.table([keys, node, other, arrows, relation], schema=_ARCS).filter(np.isin(keys, shown) & is_first)
        )
    return pa.concat_tables(arcs)


def _tally(shown: np.ndarray, arcs: pa.Table, degrees: np.ndarray) -> None:
    np.add.at(degrees, positions(shown, values(arcs["key"])), 1)


def _few_of_each(arcs: pa.Table) -> pa.Table:
    """Every node's first edge comes before any node's second."""
    arcs = arcs.sort_by([(name, "ascending") for name in _ARCS.names])
    turns = places_in_runs(values(arcs["key"]))
    return arcs.take(np.argsort(turns, kind="stable")[: min(np.count_nonzero(turns < PER_NODE), MOST_ARCS)])
