"""A table as mentions: standard columns named, ids checked, and every other column given a kind."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from coref_spark.columns.column import UNKNOWN, Column, Mentions
from coref_spark.columns.composition import with_composed
from coref_spark.columns.given import MENTION, Given
from coref_spark.columns.kinds import KINDS
from coref_spark.columns.mapping import check_mapping, check_names, named_as_known, renaming
from coref_spark.columns.mention_ids import identify, ids_of
from coref_spark.columns.notation import respelled, settle, with_notation
from coref_spark.columns.samples import Sample, draw
from coref_spark.columns.sides import LINK_COLUMNS
from coref_spark.columns.understanding import Understanding, find_columns
from coref_spark.engines.dataset import Dataset, Engine, without
from coref_spark.kernels.hashing import hash_strings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import LISTED_COLUMNS, STANDARD, plain
from coref_spark.tables.portable import TEXT
from coref_spark.tables.provenance import Provenance, Traced
from coref_spark.tables.reading import Source, adopt, open_table, traced
from coref_spark.wording import counted

log = logging.getLogger(__name__)


def read_mentions(
    engine: Engine, source: Source, settings: InputSettings, known: tuple[Column, ...] = (), labels: bool = False
) -> Mentions:
    """The mentions in any source that `open_table` takes.

    Columns that are `known`, from a run or a model, are understood as they were there. `labels` says that `entity_id`
    will be read: only then does it count in the digest, and in whether two rows are the same.
    """
    return understood(open_table(engine, source, settings, (), STANDARD, labels), settings, known, labels)


def understand(
    rows: Dataset,
    settings: InputSettings,
    known: tuple[Column, ...] = (),
    origin: str = "the table",
    labels: bool = False,
) -> Mentions:
    """As `read_mentions`, for rows of any Arrow types."""
    return understood(adopt(rows, settings, (), STANDARD, origin, labels), settings, known, labels)


def understand_again(
    given: Given, rows: Dataset, settings: InputSettings, before: tuple[Column, ...], known: tuple[Column, ...]
) -> Mentions:
    """As `understand`, for the given cells of a run's `rows`. Its columns were as `before`."""
    cells = given.cells(rows)
    headers = {name: column.header for name, column in given.columns.items()}
    table = traced(without(cells, MENTION), Provenance("the updated run", (), headers), settings, STANDARD)
    table = renaming(table, {name: name for name in table.names if given.columns[name].holder})
    if both := [column for column in given.composed if column.name in table.names]:
        table = table.keeping(column.name for column in both)
        table = Traced(with_composed(table.rows, both, settings), table.provenance)
    mapped = settings.columns.keys() - table.names
    joined = {one.name: "+".join(one.parts) for one in (*before, *given.composed) if one.parts and one.name in mapped}
    notations = {column.name: column.notation for column in before}
    mentions = understood(table, replace(settings, columns=joined), known, False, notations)
    again = mentions.given[""]
    composed = tuple(dict.fromkeys([*both, *again.composed]))
    return replace(mentions, given={"": replace(again, composed=composed, has_ids=given.has_ids)})


def ids_in_order(rows: Dataset, settings: InputSettings, known: tuple[Column, ...]) -> pa.Array:
    """The id that `understand` gives each of these rows, which are in this process, where they keep their order."""
    return ids_of(named_as_known(adopt(rows, settings, (), STANDARD, "the table"), known).rows.collect())


def understood(
    table: Traced,
    settings: InputSettings,
    known: tuple[Column, ...],
    labels: bool,
    notations: Mapping[str, str] | None = None,
) -> Mentions:
    """As `understand`, for an open table. A file whose cells prove nothing may follow earlier `notations`."""
    origin = table.provenance.origin
    known = tuple(replace(column, notation="") if column.notation == UNKNOWN else column for column in known)
    check_mapping(table, settings, known, labels)
    has_ids = "mention_id" in table.names
    table, count, digest = identify(named_as_known(table, known), settings, labels)
    found = find_columns(table, count, settings, known)
    rows, rewritten, given = _as_stored(found, settings, notations or {}, has_ids)
    measured = [name for name, column in found.columns.items() if KINDS[column.kind].measures]
    samples = found.samples | draw(rows, [name for name in measured if name in rewritten], count, settings)
    settled = {(column.name, column.kind, column.parts) for column in known}
    for name in measured:
        column = found.columns[name]
        _warn_of_unreadable(column, samples[name], origin)
        if (measures := KINDS[column.kind].measures) and (name, column.kind, column.parts) not in settled:
            if KINDS[column.kind].notation and rows.schema.field(name).type != TEXT:
                column = with_notation(column, samples[name].cells, settings, origin)
            found.columns[name] = measures(column, samples[name])
    columns = tuple(sorted(_ranked(found.columns, samples, known), key=_order))
    log.info("Read %s from %s. Columns: %s.", counted(count, "mention"), origin, _described(columns, found.reasons))
    headers = {name: header for name, header in found.table.provenance.headers.items() if name in found.table.names}
    mentions = Mentions(rows, columns, count, digest, origin, {"headers": headers}, {"": given})
    if not known:
        check_names(mentions, settings)
    return mentions


def _as_stored(
    found: Understanding, settings: InputSettings, notations: Mapping[str, str], has_ids: bool
) -> tuple[Dataset, set[str], Given]:
    """The rows with numbers and dates respelled and with composed columns, the names of both, and what was given."""
    composed = [column for column in found.columns.values() if column.parts or column.name not in found.table.names]
    readings = settle(found.table, [found.columns[name] for name in found.table.names], settings, notations)
    found.columns |= {reading.column.name: reading.column for reading in readings}
    readings = [reading for reading in readings if reading.by_file]
    rows = with_composed(respelled(found.table, readings).rows.select(*found.table.names), composed, settings)
    rewritten = {column.name for column in (*composed, *(reading.column for reading in readings))}
    parts = [Column(column.name, column.kind, parts=column.parts) for column in composed if column.parts]
    given = Given.of(found.table.keeping(sorted(rewritten)), parts, has_ids)
    return rows.cache() if rewritten else rows, rewritten, given


def _warn_of_unreadable(column: Column, sample: Sample, origin: str) -> None:
    prepared = KINDS[column.kind].prepares(sample.cells, column, sample.settings)
    if len(unreadable := sample.cells.filter(prepared.is_null())):
        example = unreadable[0].as_py()[:60]
        log.warning(
            '%s: cells of "%s" such as "%s" are no %s, and no evidence.', origin, column.name, example, column.kind
        )


def _ranked(columns: Mapping[str, Column], samples: Mapping[str, Sample], known: Sequence[Column]) -> list[Column]:
    """A known column keeps its rank. New ones follow, in the order of their kinds and a hash of their samples."""

    def content(name: str) -> tuple[str, int]:
        drawn = [samples[part].cells for part in columns[name].parts or (name,) if part in samples]
        return columns[name].kind, sum(int(hash_strings(cells).sum()) for cells in drawn)

    ranks = {column.name: column.rank for column in known}
    new = sorted((name for name in columns if name not in (*STANDARD, *ranks)), key=content)
    ranks |= {name: rank for rank, name in enumerate(new, max(ranks.values(), default=0) + 1)}
    return [replace(column, rank=ranks.get(name, 0)) for name, column in columns.items()]


def _order(column: Column) -> tuple[int, str, str]:
    return STANDARD.index(column.name) if column.name in STANDARD else len(STANDARD), plain(column.name), column.name


def _described(columns: Sequence[Column], reasons: Mapping[str, str]) -> str:
    """Such as `name (from first + last), first (given name)`. Of very many columns, the last are only counted."""
    described, columns = [], [column for column in columns if column.name not in LINK_COLUMNS]
    for column in columns[:LISTED_COLUMNS]:
        kind = "" if column.kind == column.name and column.name in STANDARD else column.kind.replace("_", " ")
        source = f"from {' + '.join(column.parts)}" if column.parts else reasons.get(column.name, "")
        notes = ", ".join(filter(None, [kind, source]))
        described.append(f"{column.name} ({notes})" if notes else column.name)
    rest = Counter(column.kind.replace("_", " ") for column in columns[LISTED_COLUMNS:])
    return ", ".join([*described, *(f"{number} more ({kind})" for kind, number in rest.most_common())])
