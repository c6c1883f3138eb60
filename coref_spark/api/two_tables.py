"""The arguments of the functions that take two tables."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from coref_spark.api.arguments import Columns, settings_of
from coref_spark.columns.sides import SIDES
from coref_spark.errors import InputError
from coref_spark.linking.combining import TwoTables
from coref_spark.linking.linkage import Mode
from coref_spark.linking.reading import Source

Matches: TypeAlias = Mapping[str, str | None] | Sequence[tuple[str | None, str | None]] | None


def two_tables(
    sources: Sequence[Source], one_to_one: bool, reference: bool, match: Matches, columns: Sequence[Columns]
) -> TwoTables:
    """`sources` and `columns` are the left table's, and then the right one's."""
    if one_to_one and reference:
        raise InputError(
            "one_to_one and reference exclude each other. If neither table has duplicates, use one_to_one."
        )
    mode: Mode = "one-to-one" if one_to_one else "reference" if reference else "plain"
    pairs = list(match.items() if isinstance(match, Mapping) else match or ())
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(
            f'match is {match!r}. Give a dict from left headers to right ones, such as {{"name": "title"}}.'
        )
    matches = [(str(one or ""), str(other or "")) for one, other in pairs]
    mappings = [settings_of(None, mapping).input.columns for mapping in columns]
    return TwoTables(dict(zip(SIDES, sources, strict=True)), mode, matches, dict(zip(SIDES, mappings, strict=True)))


def check_one_table(*options: Any) -> None:
    if any(options):
        raise InputError(
            "--one-to-one, --reference, --match, --left-column and --right-column describe two tables. "
            "Give a RIGHT table too, or leave them out."
        )
