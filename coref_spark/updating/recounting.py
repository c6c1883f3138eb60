"""The counts of terms and names after an update.

They stay as they were, so that new mentions are weighed as the stored ones are, with two exceptions.
"""

from dataclasses import replace

import numpy as np

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import Statistics, tally_names, tally_terms


def with_names_of(arriving: Dataset, reader: Reader, old: Statistics) -> Statistics:
    """No name is rarer than it is among these rows, or a new one that hundreds bear would pass for unique."""
    names, _ = tally_names(prepare(arriving, replace(reader, layout=reader.layout.only())), len(old.names))
    return replace(old, names=np.maximum(old.names, names))


def bounded_by(rows: Dataset, reader: Reader, old: Statistics) -> Statistics:
    """No count exceeds that of the rows that are left, so no word of a removed mention can be confirmed by one."""
    prepared = prepare(rows, reader).cache()
    terms, (names, _) = tally_terms(prepared, reader, len(old.terms)), tally_names(prepared, len(old.names))
    return replace(old, terms=np.minimum(old.terms, terms), names=np.minimum(old.names, names))
