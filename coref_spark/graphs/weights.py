"""What edges are worth. The weights are fitted with the default model, and add to any model's."""

from dataclasses import replace

from coref_spark.calibration.default import load_default
from coref_spark.sampler.job import Job
from coref_spark.scoring.weights import EDGES
from coref_spark.settings import Settings


def with_edges(settings: Settings, has_edges: bool) -> Settings:
    """With `features.edges` settled for an input. Without edges it stays open, since an update may bring some."""
    wanted = settings.features.edges is not False
    return replace(settings, features=replace(settings.features, edges=wanted and (has_edges or None)))


def with_edge_weights(job: Job) -> Job:
    if not job.layout.settings.edges:
        return job
    return replace(job, weights=job.weights | {EDGES: load_default(job.settings.model.defaults).pooled[EDGES]})
