"""The model's weights, boiled down to a figure or two for each relation between names and each field."""

from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.evidence.bags import mention_parts
from coref_spark.evidence.batch import Batch
from coref_spark.evidence.channels import RELATIONS
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.evidence.spellings import parse_values
from coref_spark.evidence.statistics import Statistics
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.parts import BAG, Parts, indexed, offsets
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import compare_parts
from coref_spark.views.explain.shares import shares_of
from coref_spark.views.report.page import clip

MOST_FIELDS = 100
_FIRST, _ALIKE, _UNLIKE = range(3)
_EXAMPLES = (
    *(("Ada Quill", other) for other in ("Ada Quill", "ADA QUILL", "Quill Ada", "Ada Quilt", "A. Quill")),
    *(("Ada Quill", other) for other in ("Ada M. Quill", "Quill", "Ada", "Tom Quill", "Ada Reyes", "Tom Reyes")),
    ("Robert Quill", "Bob Quill"),
    ("Northern Grain Council", "NGC"),
    ("Fennick Tools AG", "Fennick Tools Ltd"),
    ("Ward 14", "Ward 15"),
)
"""A pair of names for each of the commoner relations."""


def describe_weights(job: Job) -> dict[str, Any]:
    probes = _probes(job)
    alike, unlike = (
        {(share.kind, share.name): share.share for share in shares_of(job, probes, _FIRST, other)}
        for other in (_ALIKE, _UNLIKE)
    )
    fields = sorted({name for kind, name in (*alike, *unlike) if kind == "field"})[:MOST_FIELDS]
    constant = alike.get(("structure", "constant"), 0.0)
    return {
        "constant": constant,
        "names": _worth_of_names(job, constant) if job.scorer().spec.binary else [],
        "fields": [(clip(name), *(shares.get(("field", name), 0.0) for shares in (alike, unlike))) for name in fields],
    }


def _worth_of_names(job: Job, constant: float) -> list[tuple[str, float]]:
    """What each relation adds for two mentions that have nothing but rare names."""
    table, counts = pa.table({"name": [name for pair in _EXAMPLES for name in pair]}), np.ones(1, np.int32)
    unseen = Statistics(counts, counts, 1, namesakes=0.0, inflection=0.0, unseen=1.0, vectors={})
    parts = mention_parts(Batch(job.reader, table), unseen, {})
    found = compare_parts(parts, np.arange(0, len(table), 2), np.arange(1, len(table), 2), job.scorer())
    relations = found.dots[:, : len(RELATIONS)].argmax(axis=1)
    worth = dict(sorted(zip(relations.tolist(), (found.scores - constant).tolist(), strict=True)))
    return [(RELATIONS[relation], score) for relation, score in worth.items()]


def _probes(job: Job) -> Parts:
    """Three mentions of one name. In every other field the second matches the first, and the third does not."""
    is_value = np.array([field.kind == "value" for field in job.layout.evidence], bool)
    bags, own = np.zeros((3, len(job.layout)), BAG), slice(1, 1 + len(is_value))
    bags["length"][:, 0] = bags["count"][:, : own.stop] = 1
    bags["length"][:, own], bags["values"][:, own] = ~is_value, is_value
    name = job.layout.fields[0].column
    sides = np.outer([0, 0, 1], np.array([own.column != name or bool(own.others) for own in job.layout.evidence], bool))
    tokens = bags_of(offsets(bags["length"]), 1 + 2 * sides[:, ~is_value], 1.0).data
    values = parse_values(pa.array(["harbour", "violins"]))[sides[:, is_value].ravel()]
    values["surprisal"], values["specificity"] = 100, 255
    return indexed(bags, tokens, *parse_names(pa.array(["Ada Quill"] * 3)), values)
