"""The standard columns, whose kind is their name. Ids stay exact, and names and prose keep their capitals."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cleaning import precomposed, prose, trimmed, without_nulls, without_placeholders
from coref_spark.columns.column import Column
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.category import ENTITY_TYPE
from coref_spark.columns.kinds.lists import as_lists
from coref_spark.settings.input import InputSettings
from coref_spark.tables.portable import as_text

ALIAS_SEPARATOR = "|"
_NEVER_NAMES = {"n/a", "#n/a", "<na>", "(null)", "\\n", "(blank)", "not available", "not applicable"}


def _as_given(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return as_text(cells)


def _ids(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return trimmed(cells, settings)


def _names(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    never = [word for word in settings.placeholders if word.lower() in _NEVER_NAMES]
    return without_placeholders(pc.replace_substring(precomposed(as_text(cells)), "\u00a0", " "), never)


def _aliases(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    lists = as_lists(cells, ALIAS_SEPARATOR, settings)
    return without_nulls(lists, _names(trimmed(lists.flatten(), settings), column, settings))


def _passages(cells: pa.Array, column: Column, settings: InputSettings) -> pa.Array:
    return without_placeholders(precomposed(prose(cells)), settings.placeholders)


STANDARD_KINDS = (
    Kind("mention_id", _as_given),
    Kind("name", _names),
    Kind("aliases", _aliases, bag="list"),
    Kind("context", _passages),
    Kind("document", _passages),
    Kind("doc_id", _ids),
    ENTITY_TYPE,
    Kind("entity_id", _ids),
)
