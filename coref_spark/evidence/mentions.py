"""A table as mentions: standard columns named, ids checked, and every other column given a kind."""

import logging
from collections.abc import Sequence
from typing import cast

import pyarrow as pa

from coref_spark.engines.dataset import Dataset, Engine, renamed
from coref_spark.errors import InputError
from coref_spark.evidence.columns import Column, Kind, Mentions
from coref_spark.evidence.measuring import measured, with_notation
from coref_spark.evidence.mention_ids import identify, ids_of
from coref_spark.evidence.recognition import Verdict, judge
from coref_spark.evidence.samples import draw, unshared
from coref_spark.settings.input import InputSettings
from coref_spark.settings.loading import nearest
from coref_spark.tables.headers import STANDARD, find_header, missing_column, plain
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import adopt, open_table
from coref_spark.wording import counted

log = logging.getLogger(__name__)
_ESSENTIAL = ("mention_id", "name", "entity_id")


def read_mentions(
    engine: Engine, source: str, settings: InputSettings, known: tuple[Column, ...] = (), labels: bool = False
) -> Mentions:
    """The mentions in a file, folder, glob or catalog table.

    Columns that are `known`, from a run or a model, are understood as they were there. `labels` says that `entity_id`
    will be read: only then does it count in the digest, and in whether two rows are the same.
    """
    return understood(open_table(engine, source, settings, ["name"], STANDARD), settings, known, labels)


def understand(
    rows: Dataset,
    settings: InputSettings,
    known: tuple[Column, ...] = (),
    origin: str = "the table",
    labels: bool = False,
) -> Mentions:
    """As `read_mentions`, for rows of any Arrow types."""
    return understood(adopt(rows, settings, ["name"], STANDARD, origin), settings, known, labels)


def ids_in_order(rows: Dataset, settings: InputSettings, known: tuple[Column, ...]) -> pa.Array:
    """The id that `understand` gives each of these rows, which are in this process, where they keep their order."""
    return ids_of(_named_as_known(adopt(rows, settings, ["name"], STANDARD, "the table"), known).rows.collect())


def understood(table: Traced, settings: InputSettings, known: tuple[Column, ...], labels: bool) -> Mentions:
    origin = table.provenance.origin
    _check_mapping(table, settings, known, labels)
    table = _named_as_known(table, known)
    chosen = _chosen_kinds(table.names, settings, known, origin)
    rows, count, digest = identify(table, settings, labels)
    standard = [Column(name, chosen.get(name, cast(Kind, name))) for name in STANDARD if name in rows.schema.names]
    others = sorted((name for name in table.names if name not in STANDARD), key=lambda name: (plain(name), name))
    found = _evidence_columns(rows, others, count, chosen, {column.name: column for column in known}, settings, origin)
    described = [column.name + " (ignored)" * (column.kind == "ignored") for column in standard]
    described += [f"{column.name} ({', '.join(filter(None, [column.kind, reason]))})" for column, reason in found]
    log.info("Read %s from %s. Columns: %s.", counted(count, "mention"), origin, ", ".join(described))
    return Mentions(rows, (*standard, *(column for column, _ in found)), count, digest, origin)


def _check_mapping(table: Traced, settings: InputSettings, known: tuple[Column, ...], labels: bool) -> None:
    for name in settings.columns:
        if name not in STANDARD:
            raise InputError(
                f'"{name}" is not a standard column, so no header can stand for it. '
                f'The nearest is "{nearest(name, STANDARD)}".'
            )
        if name not in table.names and not known and (labels or name != "entity_id"):
            raise missing_column(name, table.names, settings, table.provenance.origin)


def _named_as_known(table: Traced, known: tuple[Column, ...]) -> Traced:
    """A column headed `entity_id` holds labels even where another was mapped to that name, so it is left out."""
    spellings = {plain(column.name): column.name for column in known if column.name not in table.rows.schema.names}
    kept = [name for name in table.names if name == "entity_id" or not _is_label(name)]
    names = [name if name in STANDARD else spellings.pop(plain(name), name) for name in kept]
    if names == table.names:
        return table
    rows = table.select(*kept)
    return Traced(renamed(rows, [*names, rows.schema.names[-1]]), table.provenance)


def _is_label(header: str) -> bool:
    return plain(header) in ("entityid", "originalentityid")


def _chosen_kinds(
    names: Sequence[str], settings: InputSettings, known: tuple[Column, ...], origin: str
) -> dict[str, Kind]:
    chosen: dict[str, Kind] = {column.name: column.kind for column in known}
    for header, kind in settings.kinds.items():
        name = find_header(header, names, origin)
        if name is None and not known:
            raise InputError(
                f'{origin}: input.kinds names "{header}", which is absent. The nearest is "{nearest(header, names)}".'
            )
        if name in _ESSENTIAL or (name in STANDARD and kind != "ignored"):
            raise InputError(f'{origin}: the standard column "{name}" cannot be "{kind}". Take it out of input.kinds.')
        chosen[name or header] = kind
    return chosen


def _evidence_columns(
    rows: Dataset,
    names: Sequence[str],
    count: int,
    chosen: dict[str, Kind],
    known: dict[str, Column],
    settings: InputSettings,
    origin: str,
) -> list[tuple[Column, str]]:
    """Each column, with the reason for its kind where that is not plain."""
    sampled = [name for name in names if chosen.get(name) in (None, "number", "date", "vector")]
    samples = draw(rows, sampled, count, settings)
    verdicts = {
        name: Verdict(chosen[name]) if name in chosen else judge(name, samples[name], settings) for name in names
    }
    identifiers = {name: samples[name] for name in names if verdicts[name].if_repeated}
    for name in unshared(rows, identifiers, settings):
        verdicts[name] = Verdict("ignored", "identifiers that no two rows share")
    found = []
    for name, (kind, reason, _) in verdicts.items():
        settled = name in known and known[name].kind == kind
        column = known[name] if settled else Column(name, kind)
        if name in samples:
            column = (with_notation if settled else measured)(column, samples[name].cells, settings, origin)
        found.append((column, reason))
    return found
