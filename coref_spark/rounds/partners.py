"""When a unit swaps partners: in a run of two tables, of which the right one has no duplicates."""

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import SIDES, UNIQUE
from coref_spark.evidence.bags import distinct_tokens
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import Units
from coref_spark.sampler.job import Job
from coref_spark.sampler.swaps import holders_of, swap_partners


def unique_rows(job: Job, parts: Parts) -> list[np.ndarray]:
    """Which parts hold a row of the left table, and which of the right, where that table has no duplicates."""
    distinct = job.layout.settings.distinct
    tokens = distinct_tokens(hash_strings(pa.array(SIDES)), distinct.index(UNIQUE)) if UNIQUE in distinct else ()
    return [holders_of(parts, job.layout.find("apart"), token) for token in tokens]


def assign_partners(job: Job, parts: Parts, units: Units) -> None:
    """Change the units in place. Any other run is left as it is."""
    if (sides := unique_rows(job, parts)) and (scorer := job.scorer()).spec.binary:
        swap_partners(parts, units, scorer, sides[1], bool(sides[0].any()))
