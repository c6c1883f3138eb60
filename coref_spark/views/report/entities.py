"""The entities on the page: those that can be opened, and as many more as fit for the search to find."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import with_columns
from coref_spark.views.report.choosing import Outline
from coref_spark.views.report.mentions import Mention
from coref_spark.views.report.page import as_many_as_fit, clip, weigh
from coref_spark.views.report.survey import Survey
from coref_spark.views.scanning import LARGEST, first, having

MOST_LISTED, ALIASES, RELATED, LONGEST_NAME = 40_000, 40, 8, 300
LISTING_BYTES = 90
"""The bytes reserved for each entity that cannot be opened, up to a quarter of the room."""
HELD = 999.0
"""Stands for the score of a node that a constraint holds together, which JSON cannot spell."""


def describe_entities(survey: Survey, mentions: list[Mention], room: int) -> list[dict[str, Any]]:
    """The largest first, in at most `room` bytes."""
    entities, ids = survey.stored.table("entities"), survey.entity_ids
    schema = entities.schema.append(pa.field("spellings", pa.int64()))
    entities = entities.map(lambda table: _abridged(table, schema), schema)
    listings = _listings(having(entities, survey.entity_keys, "entity_id").collect())
    related: dict[str, list[tuple[str, float]]] = {id_: [] for id_ in ids}
    for ends, probability in survey.near.items():
        for own, other in (ends, ends[::-1]):
            related[ids[own]].append((ids[other], probability))
    described = (
        listings[id_]
        | {"mentions": [mentions[row] for row in rows], "tree": _tree(outline), "related": related[id_][:RELATED]}
        | details
        for id_, rows, outline, details in zip(ids, survey.rows, survey.outlines, survey.details, strict=True)
    )
    others = survey.stored.run.manifest["counts"]["entities"] - len(ids)
    opened = as_many_as_fit(described, room - min(room // 4, LISTING_BYTES * others))
    rest = [listings[id_] for id_ in ids[len(opened) :]]
    rest += [one for id_, one in _listings(first(entities, MOST_LISTED, *LARGEST)).items() if id_ not in listings]
    listed = as_many_as_fit(rest, room - weigh(opened))
    return sorted(opened + listed, key=lambda one: (-one["size"], "mentions" not in one, one["name"] or "", one["id"]))


def _abridged(table: pa.Table, schema: pa.Schema) -> pa.Table:
    spellings = pc.list_value_length(table["aliases"])
    return with_columns(table, schema, aliases=pc.list_slice(table["aliases"], 0, ALIASES), spellings=spellings)


def _listings(table: pa.Table) -> dict[str, dict[str, Any]]:
    listings = {}
    for row in table.to_pylist():
        id_ = row["entity_id"]
        listings[id_] = {"id": id_, "name": clip(row["name"], LONGEST_NAME), "size": row["size"]}
        if row["aliases"]:
            listings[id_] |= {"aliases": [*map(clip, row["aliases"])], "more": row["spellings"] - len(row["aliases"])}
    return listings


def _tree(outline: Outline) -> list[list[float]]:
    return [
        [shown, size] if shown == 1 else [shown, size, round(max(-HELD, min(score, HELD)), 2), core]
        for shown, size, score, core in outline.nodes.tolist()
    ]
