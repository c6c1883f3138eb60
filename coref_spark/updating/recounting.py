"""The counts of terms and names after an update. Nothing of a mention that has left stays in them."""

from dataclasses import replace

import numpy as np

from coref_spark.engines.dataset import Dataset
from coref_spark.evidence.batch import Reader
from coref_spark.evidence.prepared import prepare
from coref_spark.evidence.statistics import Statistics, tally_names, tally_terms
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.keyed import picked
from coref_spark.updating.delta import Delta
from coref_spark.updating.migration import is_migrated


def recounted(stored: StoredRun, reader: Reader, delta: Delta, rows: Dataset) -> Statistics:
    """`rows` are all the mentions afterwards. The traits of the names, and any fitted vectors, stay as they were.

    Earlier formats left the mentions of updates out of their counts, so those are counted anew.
    """
    old, arriving = stored.statistics(), prepare(delta.arriving, reader).cache()
    if is_migrated(stored):
        terms = tally_terms(prepare(rows, reader), reader, len(old.terms))
    else:
        terms = old.terms + tally_terms(arriving, reader, len(old.terms))
        if not delta.only_adds:
            terms -= tally_terms(prepare(picked(delta.stored, delta.leaving, "inner"), reader), reader, len(terms))
    if delta.only_adds:
        # Distinct names do not add up. But none is rarer than it is in the batch, or a new one would pass for unique.
        return replace(old, terms=terms, names=np.maximum(old.names, tally_names(arriving, len(old.names))[0]))
    named = replace(reader, layout=reader.layout.only("list"))
    return replace(old, terms=terms, names=tally_names(prepare(rows, named), len(old.names))[0])
