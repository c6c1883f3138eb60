"""What the entities shown are connected to: by links, by the edges of a graph, or by the documents that they share."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.sides import SIDES
from coref_spark.graphs.cells import text_of
from coref_spark.graphs.edges import relation_column
from coref_spark.graphs.graph import DIRECTED, ENDS, Dialect
from coref_spark.kernels.buffers import places_in_runs, values, whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.linking.linkage import Linkage
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import column_like
from coref_spark.tables.keyed import joined
from coref_spark.tables.portable import TEXT
from coref_spark.views.report.choosing import with_full_ids
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import NO_KEYS, Survey
from coref_spark.views.scanning import as_tuples, first, fold, having, ordered, positions

LEAST_SURE, MOST_LINKS, MOST_COLUMNS = 300, 40_000, 100
"""The rows of so many of the least sure links are in a sample."""
_ORDER = ("confidence", "left_id", "right_id")
PER_NODE, MOST_ARCS, COMPANY = 2_000, 40_000, 10
_LONGEST_RELATION = 200
_ARCS = pa.schema([("key", pa.int64()), *((name, TEXT) for name in ("node", "other", "arrow", "relation"))])
"""An edge as it is seen from one end."""
_APPEARANCES = pa.schema([("document", pa.int64()), ("entity_id", TEXT)])
_SHARED = pa.schema([("entity", pa.int64()), ("other", TEXT), ("documents", pa.int64())])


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


def add_edges(survey: Survey) -> None:
    """The `degree` of an entity's nodes that are shown, and as many of their `edges` as there is room for.

    An edge has the two nodes, an arrow, the relation, and the other node's name.
    """
    stored, keys = survey.stored, survey.keys
    dialect = Dialect(**stored.run.manifest["graph"]["dialect"])
    arcs = stored.table("edges").map(partial(_arcs, dialect, keys), _ARCS).cache()
    degrees = arcs.sum(lambda table, sums: np.add.at(sums, positions(keys, values(table["key"])), 1), len(keys) + 1)
    for details, rows in zip(survey.details, survey.rows, strict=True):
        details |= {"degree": int(degrees[rows].sum()), "edges": []}
    kept, named = fold(arcs, _few_of_each), stored.table("mentions").select("mention_id", "name")
    names = dict(as_tuples(having(named, hash_strings(kept["other"])).collect()))
    edges = (
        (node, other, arrow, clip(relation, _LONGEST_RELATION), clip(names.get(other)))
        for _, node, other, arrow, relation in as_tuples(kept)
    )
    survey.add_items("edges", survey.outlines_holding(values(kept["key"])), edges)


def add_documents(survey: Survey) -> None:
    """Over the whole run: how many `documents` an entity is in, and the `company` that it most often appears in."""
    if "doc_id" not in survey.sample.rows.column_names:
        return
    assigned = survey.stored.table("assignments").select("mention_id", "entity_id")
    rows = joined(survey.stored.table("mentions").select("mention_id", "doc_id"), assigned, "mention_id")
    shared = rows.map(partial(_appearances, survey.stored.settings.input), _APPEARANCES)
    shared = shared.map_groups("document", partial(_shared, survey.entity_keys), _SHARED)
    best = fold(shared.map_groups("entity", _summed, _SHARED), _commonest)
    for outline, (_, other, count) in zip(survey.outlines_of(values(best["entity"])), as_tuples(best), strict=True):
        if other == survey.entity_ids[outline]:
            survey.details[outline]["documents"] = count
        else:
            survey.details[outline].setdefault("company", []).append((other, count))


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
        is_shown = np.isin(keys, shown) & is_first
        arcs.append(pa.table([keys, node, other, arrows, relation], schema=_ARCS).filter(is_shown))
    return pa.concat_tables(arcs)


def _few_of_each(arcs: pa.Table) -> pa.Table:
    """Every node's first edge comes before any node's second."""
    arcs = ordered(arcs, *_ARCS.names)
    turns = places_in_runs(values(arcs["key"]))
    return arcs.take(np.argsort(turns, kind="stable")[: min(np.count_nonzero(turns < PER_NODE), MOST_ARCS)])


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
