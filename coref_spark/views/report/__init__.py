"""A run as one HTML page that works offline. The run is only ever scanned, and a large one is sampled."""

import logging
from typing import Any

import numpy as np

from coref_spark.constraints.pairs import Constraints
from coref_spark.errors import InputError
from coref_spark.rounds.pairs import pairs_of
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import check_outside_runs, write_atomically
from coref_spark.store.folder import Location
from coref_spark.uris import shown
from coref_spark.views.passages import REACH
from coref_spark.views.report.changes import add_origins, changes, first_rows
from coref_spark.views.report.choosing import choose, keys_of_entities
from coref_spark.views.report.connections import add_documents, add_edges, add_links, linkage
from coref_spark.views.report.entities import describe_entities
from coref_spark.views.report.gold import add_reasons, judge
from coref_spark.views.report.joins import describe_join, sides_of
from coref_spark.views.report.mentions import add_marks, describe_mentions
from coref_spark.views.report.overview import overview
from coref_spark.views.report.page import as_many_as_fit, is_report, render, weigh
from coref_spark.views.report.rules import add_limits, describe_rules
from coref_spark.views.report.survey import NO_KEYS, Survey
from coref_spark.views.report.threshold import Thresholds
from coref_spark.views.review.questions import questions
from coref_spark.wording import counted
from coref_spark.workflows.evaluate import Gold

log = logging.getLogger(__name__)
MOST_BYTES = 9_500_000
"""The limit on the page's data. With its scripts and styles, the page stays under 10 MB."""
QUESTIONS, LONGEST_CELL = 200, 4_000
_LIST_SHARE, _TEXT_SHARE = 1 / 20, 1 / 3
"""The share of the bytes for each of the questions, the lineage, the answers and the pairs; and for one long column."""


def check_destination(stored: StoredRun, out: str, overwrite: bool) -> None:
    """An earlier report holds nothing of the user's, and may go."""
    check_outside_runs(out)
    if not overwrite and (file := Location.at(out)).is_file() and not is_report(file):
        raise InputError(f"{file} exists, and is not a report. Add --overwrite to replace it, or choose another --out.")
    if not shown(out).lower().endswith((".html", ".htm")):
        raise InputError(f"{shown(out)}: a report is a web page. End the name with .html.")
    stored.run.check_outside(out)


def write_report(stored: StoredRun, out: str, gold: Gold | None) -> None:
    write_atomically(out, render(gather(stored, gold)))


def gather(stored: StoredRun, gold: Gold | None = None) -> dict[str, Any]:
    """All that the page shows, as plain data. The views of the whole run say which mentions the survey must hold."""
    log.info("Scanning %s.", counted(stored.run.manifest["counts"]["mentions"], "mention"))
    constraints, room = Constraints.stored(stored.table("constraints")), int(MOST_BYTES * _LIST_SHARE)
    judged, misplaced = judge(stored, gold) if gold else (None, NO_KEYS)
    summary, ambiguous = overview(stored)
    changed, touched, moved = changes(stored, constraints, room)
    linked, unsure = linkage(stored)
    pairs, asked = pairs_of(stored).cache(), questions(stored, constraints, QUESTIONS)
    thresholds = Thresholds(stored, pairs)
    listed = np.vstack([np.column_stack([asked["left"], asked["right"]]), thresholds.listed()]).ravel()
    wanted = np.concatenate([misplaced, moved, unsure, keys_of_entities(stored, ambiguous + touched)])
    survey = Survey(stored, choose(stored, wanted, listed), pairs)
    longest = int(np.clip(MOST_BYTES * _TEXT_SHARE / max(len(survey.keys), 1), 2 * REACH, LONGEST_CELL))
    mentions = describe_mentions(survey.sample, gold, longest)
    for add in (add_limits, add_links, add_origins, add_edges if "edges" in stored.run.tables else add_documents):
        add(survey)
    if judged:
        add_reasons(judged, survey, mentions)
    data = {
        "overview": summary,
        "gold": judged,
        "changes": changed,
        "lineage": first_rows(stored.table("lineage"), room),
        "threshold": thresholds.described(survey, room),
        "rules": describe_rules(stored),
        "links": linked,
        "graph": "edges" in stored.run.tables,
        "columns": [(header, column.kind) for column, header in mentions.headers.items()],
        "width": mentions.width,
        "records": mentions.are_records,
        "composed_names": any(column.parts for column in stored.model.columns if column.name == "name"),
        "near_values": add_marks(survey, list(mentions.headers)) if mentions.are_records else [],
    }
    entities = describe_entities(survey, mentions.rows, MOST_BYTES - room - weigh(data))
    opened = {entity["id"] for entity in entities if "mentions" in entity}
    joins = (sides for sides in sides_of(survey, asked) if {survey.entity_ids[one.outline] for one in sides} <= opened)
    review = as_many_as_fit((describe_join(survey, mentions, sides) for sides in joins), room)
    return data | {"entities": entities, "review": review}
