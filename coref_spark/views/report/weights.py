"""The model's weights, boiled down to a figure or two for each relation between names and each field."""

from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.evidence.channels import RELATIONS
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.parts import BAG, Parts, indexed, offsets
from coref_spark.sampler.job import Job
from coref_spark.views.explain.shares import shares_of
from coref_spark.views.report.page import clip

MOST_FIELDS = 100
_CONDITIONAL = ("in_document", "sized", "attracted")
"""Weights that count only within a document, or between groups."""
_FIRST, _ALIKE, _UNLIKE = range(3)


def describe_weights(job: Job) -> dict[str, Any]:
    probes = _probes(job)
    alike, unlike = (
        {(share.kind, share.name): share.share for share in shares_of(job, probes, _FIRST, other)}
        for other in (_ALIKE, _UNLIKE)
    )
    relations = [(name, job.weights[f"name:{name}"]) for name in RELATIONS if f"name:{name}" in job.weights]
    return {
        "constant": alike.get(("structure", "constant"), 0.0),
        "names": [(name, sum(found[key] for key in found if key not in _CONDITIONAL)) for name, found in relations],
        "fields": [
            (clip(field.name), *(shares.get(("field", field.name), 0.0) for shares in (alike, unlike)))
            for field in job.layout.evidence[:MOST_FIELDS]
        ],
        "all": [(clip(group), found) for group, found in job.weights.items() if group != "chance"][: 2 * MOST_FIELDS],
    }


def _probes(job: Job) -> Parts:
    """Three mentions of one name. In every field the second matches the first, and the third does not."""
    fields, bags = len(job.layout.evidence), np.zeros((3, len(job.layout)), BAG)
    bags["length"][:, : 1 + fields] = bags["count"][:, : 1 + fields] = 1
    tokens = bags_of(offsets(bags["length"]), np.repeat([1, 1, 3], fields), 1.0).data
    return indexed(bags, tokens, *parse_names(pa.array(["Ada Quill"] * 3)))
