"""What the user, a run or a model says of a table's columns, checked against its headers."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from coref_spark.engines.dataset import renamed
from coref_spark.errors import InputError
from coref_spark.evidence.columns import Column
from coref_spark.evidence.kinds import KINDS
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import STANDARD, find_header, mapped_parts, missing_column, plain
from coref_spark.tables.provenance import Traced

log = logging.getLogger(__name__)
_ESSENTIAL = ("mention_id", "name", "entity_id")
_EXPORTED = ("entity_name", "confidence")


def check_mapping(table: Traced, settings: InputSettings, known: Sequence[Column], labels: bool) -> None:
    origin = table.provenance.origin
    for name in settings.columns:
        if name not in STANDARD:
            raise InputError(
                f'"{name}" is not a standard column, so no header can stand for it. '
                f'The nearest is "{nearest(name, STANDARD)}".'
            )
        found = name in table.names or mapped_parts(name, table.names, settings, origin)
        if not found and (name == "name" or not known) and (labels or name != "entity_id"):
            raise missing_column(name, table.names, settings, origin)


def named_as_known(table: Traced, known: Sequence[Column]) -> Traced:
    """A column headed `entity_id` holds labels even where another was mapped to that name, so it is left out."""
    table = _without_results(table)
    spellings = {plain(column.name): column.name for column in known if column.name not in table.rows.schema.names}
    kept = [name for name in table.names if name == "entity_id" or not _is_label(name)]
    return renaming(table, {name: spellings.pop(plain(name), name) for name in kept})


def renaming(table: Traced, names: dict[str, str]) -> Traced:
    """Keep only these columns, each under its new name."""
    if list(names.values()) == table.names:
        return table
    rows = table.select(*names)
    headers = {new: table.provenance.headers[old] for old, new in names.items() if old in table.provenance.headers}
    return Traced(renamed(rows, [*names.values(), rows.schema.names[-1]]), replace(table.provenance, headers=headers))


def chosen_kinds(names: Sequence[str], settings: InputSettings, known: Sequence[Column], origin: str) -> dict[str, str]:
    chosen = {column.name: column.kind for column in known}
    for header, kind in settings.kinds.items():
        kind = _kind_named(header, kind)
        name = find_header(header, names, origin)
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


def _without_results(table: Traced) -> Traced:
    """Drop `entity_name` and `confidence` from an export that is read back, and restore the columns they displaced."""
    if not {"mention_id", *_EXPORTED} <= set(table.names) or not any(map(_is_label, table.names)):
        return table
    log.info("%s is an export, so its entity_name and confidence are left out.", table.provenance.origin)
    displaced = {f"original{plain(name)}" for name in _EXPORTED}
    kept = [name for name in table.names if name not in _EXPORTED]
    return renaming(
        table, {name: name.removeprefix("original_") if plain(name) in displaced else name for name in kept}
    )
