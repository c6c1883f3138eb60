"""The entities on the page: those that can be opened, and as many more as fit for the search to find."""

from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.engines.dataset import Dataset
from coref_spark.views.explain.finding import having
from coref_spark.views.ranking import LARGEST, first
from coref_spark.views.report.choosing import Outline
from coref_spark.views.report.mentions import ShownMentions
from coref_spark.views.report.page import as_many_as_fit, clip, weigh
from coref_spark.views.report.survey import RunSurvey

MOST_LISTED, ALIASES, RELATED, LONGEST_NAME = 40_000, 40, 8, 300
LISTING_BYTES = 90
"""The bytes reserved for each entity that cannot be opened, up to a quarter of the room."""
HELD = 999.0
"""Stands for the score of a node that a constraint holds together, which JSON cannot spell."""


def describe_entities(
    survey: RunSurvey, mentions: ShownMentions, details: list[list[dict[str, Any]]], room: int
) -> list[dict[str, Any]]:
    """The largest first, in at most `room` bytes. Each list of `details` has some more entries for each outline."""
    stored, ids = survey.stored, survey.entity_ids
    entities = _abridged(stored.table("entities"))
    found = having(entities, "entity_id", survey.entity_keys).collect()
    listings, related = {listing["id"]: listing for listing in _listings(found)}, _related(survey.near, ids)
    described = (
        listings[id_]
        | {"mentions": [mentions.rows[row] for row in own], "tree": _tree(outline), "related": related[id_]}
        | {name: entry for entries in more for name, entry in entries.items()}
        for id_, own, outline, *more in zip(ids, survey.rows, survey.outlines, *details, strict=True)
    )
    others = stored.run.manifest["counts"]["entities"] - len(ids)
    opened = as_many_as_fit(described, room - min(room // 4, LISTING_BYTES * others))
    taken = {entity["id"] for entity in opened}
    rest = [listings[id_] for id_ in ids if id_ not in taken]
    rest += [listing for listing in _listings(first(entities, LARGEST, MOST_LISTED)) if listing["id"] not in listings]
    listed = as_many_as_fit(rest, room - weigh(opened))
    return sorted(opened + listed, key=lambda one: (-one["size"], "mentions" not in one, one["name"] or "", one["id"]))


def _abridged(entities: Dataset) -> Dataset:
    schema = entities.schema.append(pa.field("spellings", pa.int64()))

    def abridge(table: pa.Table) -> pa.Table:
        columns = {name: table[name] for name in table.schema.names} | {
            "aliases": pc.list_slice(table["aliases"], 0, ALIASES),
            "spellings": pc.list_value_length(table["aliases"]),
        }
        return pa.table(columns).cast(schema)

    return entities.map(abridge, schema)


def _listings(table: pa.Table) -> list[dict[str, Any]]:
    listings = []
    for row in table.to_pylist():
        listings.append({"id": row["entity_id"], "name": clip(row["name"], LONGEST_NAME), "size": row["size"]})
        if row["aliases"]:
            listings[-1] |= {"aliases": [*map(clip, row["aliases"])], "more": row["spellings"] - len(row["aliases"])}
    return listings


def _tree(outline: Outline) -> list[list[float]]:
    return [
        [shown, size] if shown == 1 else [shown, size, round(max(-HELD, min(score, HELD)), 2), core]
        for shown, size, score, core in outline.nodes.tolist()
    ]


def _related(near: list[tuple[int, int, float]], ids: list[str]) -> dict[str, list[tuple[str, float]]]:
    related: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for one, other, probability in near:
        for own, partner in ((one, other), (other, one)):
            if len(related[ids[own]]) < RELATED:
                related[ids[own]].append((ids[partner], probability))
    return related
