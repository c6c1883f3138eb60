"""Types, in any vocabulary. They are noisy, so two words for one broad class of things nearly agree."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.kinds.kind import Kind
from coref_spark.columns.kinds.text import folded_cells
from coref_spark.tables.portable import TEXT

_CLASSES = {
    "person": r"^(per|pers|hum)$|person|people|human|individual|character|author|artist|athlete|politician|inventor",
    "organisation": r"^org|company|institut|firm|business|corporat|agency|group|team|club|universit|school|party|band",
    "place": r"^(loc|gpe|geo|fac)|place|city|town|village|country|region|state|area|river|mountain|building|venue|site",
    "creature": r"animal|creature|species|organism|plant|horse|dog|pet$",
    "vehicle": r"vessel|ship$|boat|vehicle|craft$|^car$|train$",
}


def _broad_class(types: pa.Array) -> pa.Array:
    """Any other type, such as a concept, a product or an event, is a thing."""
    distinct = types.dictionary_encode()
    found = [pc.match_substring_regex(distinct.dictionary, pattern) for pattern in _CLASSES.values()]
    classes = pc.case_when(pc.make_struct(*found), *_CLASSES, "thing")
    return classes.cast(TEXT).take(distinct.indices)


ENTITY_TYPE = Kind("entity_type", folded_cells, variant=_broad_class)
