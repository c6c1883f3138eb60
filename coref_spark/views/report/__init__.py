"""A run as one HTML page that works offline. The run is only ever scanned, and a large one is sampled."""

import logging
from typing import Any

import numpy as np

from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import RunFolder, write_atomically
from coref_spark.uris import shown
from coref_spark.views.explain.sample import Sample
from coref_spark.views.export import refuse_inside
from coref_spark.views.report.changes import changes
from coref_spark.views.report.choosing import choose, keys_of_entities
from coref_spark.views.report.entities import describe_entities
from coref_spark.views.report.gold import Gold, judge
from coref_spark.views.report.mentions import describe_mentions
from coref_spark.views.report.overview import overview
from coref_spark.views.report.page import render, weigh
from coref_spark.views.report.related import relate
from coref_spark.views.report.review import review_queue
from coref_spark.wording import counted

__all__ = ["Gold", "gather", "report"]

log = logging.getLogger(__name__)
MOST_BYTES = 9_500_000
"""Of data. The page's own code is far less than what this leaves of 10 MB."""
_NO_KEYS = np.zeros(0, np.int64)
_REVIEW_SHARE = 1 / 6


def report(engine: Engine, run: RunFolder, out: str, gold: Gold | None = None) -> None:
    """Write the page to `out`, replacing what is there only when it is whole."""
    if not out.partition("?")[0].lower().endswith((".html", ".htm")):
        raise InputError(f"{shown(out)}: a report is a web page. End the name with .html.")
    refuse_inside(run, out)
    write_atomically(out, render(gather(engine, run, gold)))


def gather(engine: Engine, run: RunFolder, gold: Gold | None = None) -> dict[str, Any]:
    """All that the page shows, as plain data."""
    stored = StoredRun.open(engine, run)
    log.info("Scanning %s.", counted(run.manifest["counts"]["mentions"], "mention"))
    judged, misplaced = judge(stored, gold) if gold else (None, _NO_KEYS)
    summary, ambiguous = overview(stored)
    changed, touched = changes(stored)
    outlines = choose(stored, np.concatenate([misplaced, keys_of_entities(stored, ambiguous + touched)]))
    sample = Sample.of(stored, np.concatenate([_NO_KEYS, *(outline.keys for outline in outlines)]))
    log.info("Looking at %s mentions of %s entities.", f"{len(sample.rows):,}", f"{len(outlines):,}")
    mentions, near = describe_mentions(stored, sample, gold), relate(sample, outlines)
    data = {
        "overview": summary,
        "gold": judged,
        "changes": changed,
        "columns": mentions.columns,
        "review": review_queue(stored, sample, outlines, near, mentions, int(MOST_BYTES * _REVIEW_SHARE)),
    }
    return data | {"entities": describe_entities(stored, outlines, near, mentions, MOST_BYTES - weigh(data))}
