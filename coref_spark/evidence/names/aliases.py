"""A mention's other names as a mirrored bag: an alias matches a name or an alias, and two names do not match here."""

import numpy as np

from coref_spark.evidence.batch import Batch
from coref_spark.evidence.fields import Field
from coref_spark.evidence.names.definitions import defined_names
from coref_spark.evidence.names.parsing import parse_names
from coref_spark.evidence.weighting import bags_of
from coref_spark.kernels.buffers import Packed, values
from coref_spark.kernels.hashing import hash_pairs
from coref_spark.kernels.parts import offsets

_SIDE_WEIGHTS = np.array([0.25, 1.0])
"""An alias has these weights as a name and as an alias. Two rows that share one match twice, by 0.5 in all."""


def alias_bags(batch: Batch, field: Field) -> Packed:
    each, own = np.arange(len(batch.table)), batch.names.names
    found = [(each[own["words"] > 0], own["letters"][own["words"] > 0] & ~1, 1.0)]
    for column in field.others:
        cells, rows = batch.cells(column), each
        if column.kind == "context":
            cells = defined_names(batch.cells(field.column), cells)
        else:
            cells, rows = cells.flatten(), np.repeat(each, values(cells.value_lengths().fill_null(0)))
        names = parse_names(cells).names
        kept = np.flatnonzero((names["words"] > 0) & (names["letters"] != own["letters"][rows]))
        kept = kept[np.sort(np.unique(hash_pairs(rows[kept], names["letters"][kept]), return_index=True)[1])]
        found += [(rows[kept], names["letters"][kept] & ~1 | side, _SIDE_WEIGHTS[side]) for side in (0, 1)]
    rows, ids = (np.concatenate([one[at] for one in found]) for at in (0, 1))
    weights = np.concatenate([np.full(len(one[0]), one[2]) for one in found])
    order = np.argsort(rows, kind="stable")
    return bags_of(offsets(np.bincount(rows, minlength=len(each))), ids[order], weights[order])
