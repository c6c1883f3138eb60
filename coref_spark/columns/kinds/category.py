"""Short values that are compared as a whole, such as a town, a class or the type of an entity."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import spelling
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.identifier import CODE_CELL
from coref_spark.columns.kinds.lists import URL
from coref_spark.columns.kinds.text import folded_cells
from coref_spark.columns.samples import HALF, MOST, Sample
from coref_spark.tables.portable import TEXT

MOST_WORDS, MOST_BYTES = 2.0, 32
_CLASSES = {
    "person": r"^(per|pers|hum)$|person|people|human|individual|character|author|artist|athlete|politician|inventor",
    "organisation": r"^org|company|institut|firm|business|corporat|agency|group|team|club|universit|school|party|band",
    "place": r"^(loc|gpe|geo|fac)|place|city|town|village|country|region|state|area|river|mountain|building|venue|site",
    "creature": r"animal|creature|species|organism|plant|horse|dog|pet$",
    "vehicle": r"vessel|ship$|boat|vehicle|craft$|^car$|train$",
}


def _recognises(sample: Sample) -> bool:
    if sample.share(URL) >= HALF:
        return False
    short = sample.word_count <= MOST_WORDS and pc.mean(pc.binary_length(sample.cells)).as_py() <= MOST_BYTES
    return short or sample.share(CODE_CELL) >= MOST


def _broad_class(types: pa.Array) -> pa.Array:
    """Any other type, such as a concept, a product or an event, is a thing."""
    distinct = types.dictionary_encode()
    found = [pc.match_substring_regex(distinct.dictionary, pattern) for pattern in _CLASSES.values()]
    classes = pc.case_when(pc.make_struct(*found), *_CLASSES, "thing")
    return classes.cast(TEXT).take(distinct.indices)


CATEGORY = Kind("category", folded_cells, _recognises, "category", spelling)
ENTITY_TYPE = Kind("entity_type", folded_cells, variant=_broad_class)
"""Types come in any vocabulary and are noisy, so two words for one broad class of things nearly agree."""
