"""A run as one HTML page that works offline. The run is only ever scanned, and a large one is sampled."""

import logging
from typing import Any

import numpy as np

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.rounds.pairs import pairs_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import RunFolder, write_atomically
from coref_spark.uris import shown
from coref_spark.views.report.changes import changes, lineage, origins
from coref_spark.views.report.choosing import keys_of_entities
from coref_spark.views.report.connections import connections
from coref_spark.views.report.documents import documents
from coref_spark.views.report.entities import describe_entities
from coref_spark.views.report.gold import Gold, judge, with_reasons
from coref_spark.views.report.joins import sides_of
from coref_spark.views.report.links import linkage, links
from coref_spark.views.report.marks import marks
from coref_spark.views.report.mentions import describe_mentions
from coref_spark.views.report.overview import overview
from coref_spark.views.report.page import as_many_as_fit, render, weigh
from coref_spark.views.report.passages import REACH
from coref_spark.views.report.reasons import describe_join
from coref_spark.views.report.rules import describe_rules, limits
from coref_spark.views.report.survey import NO_KEYS, RunSurvey
from coref_spark.views.report.threshold import Thresholds
from coref_spark.views.review.questions import questions
from coref_spark.wording import counted

__all__ = ["Gold", "gather", "report"]

log = logging.getLogger(__name__)
MOST_BYTES = 9_500_000
"""The limit on the page's data. With its scripts and styles, the page stays under 10 MB."""
QUESTIONS, LONGEST_CELL = 200, 4_000
_LIST_SHARE, _TEXT_SHARE = 1 / 20, 1 / 3
"""The share of the bytes for each of the questions, the lineage, the answers and the pairs; and for one long column."""


def report(engine: Engine, run: RunFolder, out: str, gold: Gold | None = None) -> None:
    """Write the page to `out`, replacing what is there only when it is whole."""
    if not shown(out).lower().endswith((".html", ".htm")):
        raise InputError(f"{shown(out)}: a report is a web page. End the name with .html.")
    run.check_outside(out)
    write_atomically(out, render(gather(engine, run, gold)))


def gather(engine: Engine, run: RunFolder, gold: Gold | None = None) -> dict[str, Any]:
    """All that the page shows, as plain data."""
    stored, room = StoredRun.open(engine, run), int(MOST_BYTES * _LIST_SHARE)
    log.info("Scanning %s.", counted(run.manifest["counts"]["mentions"], "mention"))
    constraints = Constraints.stored(stored.table("constraints"))
    judged, misplaced = judge(stored, gold) if gold else (None, NO_KEYS)
    summary, ambiguous = overview(stored)
    changed, touched, moved = changes(stored, constraints, room)
    linked, unsure = linkage(stored)
    pairs, asked = pairs_of(stored).cache(), questions(stored, constraints, QUESTIONS)
    thresholds = Thresholds(stored, pairs)
    listed = np.vstack([np.column_stack([asked["left"], asked["right"]]), thresholds.listed()]).ravel()
    wanted = [misplaced, moved, unsure, keys_of_entities(stored, ambiguous + touched)]
    survey = RunSurvey.of(stored, pairs, np.concatenate(wanted), listed)
    longest = int(np.clip(MOST_BYTES * _TEXT_SHARE / max(len(survey.keys), 1), 2 * REACH, LONGEST_CELL))
    mentions = describe_mentions(survey, gold and gold.of(survey.assigned["mention_id"]), longest)
    near_values, numbered = marks(survey, mentions)
    data = {
        "overview": summary,
        "gold": judged and with_reasons(judged, survey, mentions, constraints),
        "changes": changed,
        "lineage": lineage(stored, room),
        "threshold": thresholds.described(survey, room),
        "rules": describe_rules(stored),
        "links": linked,
        "graph": "edges" in run.tables,
        "columns": mentions.columns,
        "width": mentions.width,
        "records": mentions.are_records,
        "composed_names": any(column.parts for column in stored.model.columns if column.name == "name"),
        "near_values": near_values,
    }
    details = [numbered, limits(survey, constraints), links(survey), origins(survey), connections(survey)]
    entities = describe_entities(survey, mentions, [*details, documents(survey)], MOST_BYTES - room - weigh(data))
    opened = {entity["id"] for entity in entities if "mentions" in entity}
    joins = (
        sides for sides in sides_of(survey, asked) if all(survey.entity_ids[side.outline] in opened for side in sides)
    )
    review = (describe_join(survey, mentions, sides, constraints) for sides in joins)
    return data | {"entities": entities, "review": as_many_as_fit(review, room)}
