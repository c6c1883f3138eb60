"""A run as one HTML page that works offline. The run is only ever scanned, and a large one is sampled."""

import logging
from itertools import islice
from typing import Any

import numpy as np

from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import RunFolder, write_atomically
from coref_spark.uris import shown
from coref_spark.views.report.changes import changes, constraints_in_force, lineage
from coref_spark.views.report.choosing import keys_of_entities
from coref_spark.views.report.connections import connections
from coref_spark.views.report.entities import describe_entities
from coref_spark.views.report.gold import Gold, judge, with_reasons
from coref_spark.views.report.joins import describe_join
from coref_spark.views.report.links import links
from coref_spark.views.report.mentions import describe_mentions
from coref_spark.views.report.overview import overview
from coref_spark.views.report.page import as_many_as_fit, render, weigh
from coref_spark.views.report.questions import questions
from coref_spark.views.report.survey import NO_KEYS, RunSurvey
from coref_spark.wording import counted

__all__ = ["Gold", "gather", "report"]

log = logging.getLogger(__name__)
MOST_BYTES = 9_500_000
"""The limit on the page's data. With its scripts and styles, the page stays under 10 MB."""
QUESTIONS = 200
_LIST_SHARE = 1 / 20
"""The share of the bytes that the questions, the lineage and the constraints each get. Edges get three times this."""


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
    changed, touched, moved = changes(stored, constraints)
    linked, unsure = links(stored)
    wanted = [misplaced, moved, unsure, keys_of_entities(stored, ambiguous + touched)]
    survey = RunSurvey.of(stored, np.concatenate(wanted))
    mentions = describe_mentions(survey, gold and gold.of(survey.assigned["mention_id"]))
    data = {
        "overview": summary,
        "gold": judged and with_reasons(judged, survey, mentions),
        "changes": changed,
        "lineage": lineage(stored, room),
        "constraints": constraints_in_force(constraints, survey.keys, room),
        "links": linked,
        "edges": connections(survey, 3 * room),
        "columns": mentions.columns,
        "records": mentions.are_records,
    }
    entities = describe_entities(survey, mentions, MOST_BYTES - room - weigh(data))
    opened = {entity["id"] for entity in entities if "mentions" in entity}
    joins = (join.sides for join in questions(survey, constraints))
    shown_joins = (sides for sides in joins if all(survey.entity_ids[side.outline] in opened for side in sides))
    review = as_many_as_fit((describe_join(survey, sides) for sides in islice(shown_joins, QUESTIONS)), room)
    return data | {"entities": entities, "review": review}
