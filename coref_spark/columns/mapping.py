"""What the user, a run or a model says of a table's columns, checked against its headers."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.kinds import KINDS
from coref_spark.engines.dataset import with_names
from coref_spark.errors import InputError
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import RESULT, STANDARD, find_header, mapped_parts, missing_column, plain
from coref_spark.tables.provenance import OURS, Traced, given_copy

log = logging.getLogger(__name__)
NAME_SORTS = ("person", "organisation", "title")
"""The kinds that say what the names are, when they are given for the column `name`."""
_ESSENTIAL = ("mention_id", "name", "entity_id")


def check_mapping(table: Traced, settings: InputSettings, known: Sequence[Column], labels: bool) -> None:
    origin = table.provenance.origin
    for name in settings.columns:
        if name not in STANDARD:
            raise InputError(
                f'"{name}" is not a standard column, so no header can stand for it. '
                f'The nearest is "{nearest(name, STANDARD)}".'
            )
        found = name in table.names or mapped_parts(name, table.names, settings, origin)
        is_needed = not known or (name == "name" and "mention_id" not in table.names)
        if not found and is_needed and (labels or name != "entity_id"):
            raise missing_column(name, table.names, settings, origin)


def check_names(mentions: Mentions, settings: InputSettings) -> None:
    """Only a batch may leave the names out without a word, since it may be meant to change other cells."""
    if not mentions.count or any(column.name == "name" and column.parts for column in mentions.columns):
        return
    if not any(column.holder == "name" for given in mentions.given.values() for column in given.columns.values()):
        if "name" in settings.columns:
            raise missing_column("name", [*mentions.described["headers"].values()], settings, mentions.origin)
        log.warning("%s has no column of names. If one holds them, give it as --column name=HEADER.", mentions.origin)


def named_as_known(table: Traced, known: Sequence[Column]) -> Traced:
    """Leaves out what an export added, and a column headed `entity_id` where another was mapped to that name."""
    spellings = {plain(column.name): column.name for column in known if column.name not in table.rows.schema.names}
    results = [name for name in table.names if name.startswith(RESULT) and name != table.provenance.headers.get(name)]
    if results:
        log.info("%s is an export, so the columns that it added are no evidence.", table.provenance.origin)
    kept = [name for name in table.names if name not in results and (name == "entity_id" or not _is_label(name))]
    return renaming(table, {name: spellings.pop(plain(name), name) for name in kept})


def renaming(table: Traced, names: dict[str, str]) -> Traced:
    """Keep only these columns, each under its new name. The given cells of the others stay with the rows."""
    if list(names.values()) == table.names:
        return table
    table, was = table.keeping(name for name in table.names if name not in names), table.provenance
    copies = {given_copy(old): given_copy(new) for old, new in names.items()}
    ours = {copies.get(name, name): name for name in table.rows.schema.names if name.startswith(OURS)}
    headers = {names.get(name, name): header for name, header in was.headers.items()}
    types = {names.get(name, name): kind for name, kind in was.types.items()}
    rows = with_names(table.rows, {new: old for old, new in names.items()} | ours)
    return Traced(rows, replace(was, headers=headers, types=types))


def chosen_kinds(names: Sequence[str], settings: InputSettings, known: Sequence[Column], origin: str) -> dict[str, str]:
    chosen = {column.name: column.kind for column in known}
    for header, kind in settings.kinds.items():
        kind = _kind_named(header, kind)
        name = find_header(header, names, origin)
        if kind in NAME_SORTS and "name" in (name, plain(header)):
            continue
        if name is None and not known:
            raise InputError(
                f'{origin}: --kind or input.kinds names "{header}", which is absent. '
                f'The nearest is "{nearest(header, names)}".'
            )
        if name in _ESSENTIAL or (name in STANDARD and name != "aliases" and kind != "ignored"):
            raise InputError(
                f'{origin}: the standard column "{name}" cannot be "{kind}". Take it out of --kind or input.kinds.'
            )
        chosen[name or header] = kind
    return chosen


def chosen_sort(settings: InputSettings) -> str | None:
    """What `--kind name=...` says that the names are."""
    headers = ("name", plain(settings.columns.get("name", "name")))
    return next((_kind_named(own, kind) for own, kind in settings.kinds.items() if plain(own) in headers), None)


def _kind_named(header: str, kind: str) -> str:
    if kind in STANDARD:
        raise InputError(f'"{kind}" is a standard column, not a kind. Write --column {kind}="{header}".')
    kinds = [name for name in KINDS if name not in STANDARD]
    if (name := {"ignore": "ignored", "organization": "organisation"}.get(kind, kind)) not in kinds:
        raise InputError(
            f'--kind or input.kinds gives "{header}" the kind "{kind}", which is unknown. '
            f'The nearest is "{nearest(kind, kinds)}". The kinds are {", ".join(sorted(kinds))}.'
        )
    return name


def _is_label(header: str) -> bool:
    return plain(header) in ("entityid", "originalentityid")
