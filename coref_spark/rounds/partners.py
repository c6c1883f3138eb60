"""When a unit swaps partners: in a run of two tables, of which the right one has no duplicates."""

import pyarrow as pa

from coref_spark.columns.sides import SIDES, UNIQUE
from coref_spark.evidence.bags import distinct_tokens
from coref_spark.kernels.hashing import hash_strings
from coref_spark.kernels.parts import Parts
from coref_spark.kernels.subtrees import Units
from coref_spark.sampler.job import Job
from coref_spark.sampler.swaps import holders_of, swap_partners


def assign_partners(job: Job, parts: Parts, units: Units) -> None:
    """Change the units in place. Any other run is left as it is."""
    distinct = job.layout.settings.distinct
    if UNIQUE in distinct and (scorer := job.scorer()).shape.binary:
        tokens = distinct_tokens(hash_strings(pa.array(SIDES)), distinct.index(UNIQUE))
        is_left, is_right = (holders_of(parts, job.layout.find("apart"), token) for token in tokens)
        swap_partners(parts, units, scorer, is_right, bool(is_left.any()))
