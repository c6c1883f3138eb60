"""Short values that are compared as a whole, such as a town or a class."""

import pyarrow.compute as pc

from coref_spark.columns.cleaning import spelling
from coref_spark.columns.kinds.identifier import CODE_CELL
from coref_spark.columns.kinds.kind import Kind
from coref_spark.columns.kinds.lists import URL
from coref_spark.columns.kinds.text import folded_cells
from coref_spark.columns.samples import HALF, MOST, Sample

MOST_WORDS, MOST_BYTES = 2.0, 32


def _recognises(sample: Sample) -> bool:
    if sample.share(URL) >= HALF:
        return False
    short = sample.word_count <= MOST_WORDS and pc.mean(pc.binary_length(sample.cells)).as_py() <= MOST_BYTES
    return short or sample.share(CODE_CELL) >= MOST


CATEGORY = Kind("category", folded_cells, _recognises, "category", spelling)
