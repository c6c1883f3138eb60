"""What edges are worth. The weights are fitted once, by benchmarks/fit_edges.py, and add to any model's."""

import json
from dataclasses import replace
from pathlib import Path

from coref_spark.sampler.job import Job
from coref_spark.scoring.weights import EDGES
from coref_spark.settings import Settings

FITTED = Path(__file__).with_name("weights.json")


def with_edges(settings: Settings, has_edges: bool) -> Settings:
    """With `features.edges` settled for an input. Without edges it stays open, since an update may bring some."""
    wanted = settings.features.edges is not False
    return replace(settings, features=replace(settings.features, edges=wanted and (has_edges or None)))


def with_edge_weights(job: Job) -> Job:
    if not job.layout.settings.edges:
        return job
    return replace(job, weights=job.weights | {EDGES: json.loads(FITTED.read_text(encoding="utf-8"))})
