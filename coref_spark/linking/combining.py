"""Two tables as one table of mentions, with the settings under which resolving it links them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from coref_spark.columns.cleaning import trimmed
from coref_spark.columns.column import Column, Mentions
from coref_spark.columns.sides import LINK_COLUMNS, SIDES, UNIQUE, Side
from coref_spark.columns.understanding import HALF_NAME
from coref_spark.engines.dataset import Engine
from coref_spark.errors import InputError
from coref_spark.kernels.buffers import whole
from coref_spark.kernels.hashing import hash_strings
from coref_spark.linking.alignment import Contents, Pair, align, given_pair
from coref_spark.linking.linkage import Linkage, LinkedTable, Mode
from coref_spark.linking.reading import Sources, name_columns, open_side, read_side, stacked
from coref_spark.settings import Settings
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import LISTED_COLUMNS, STANDARD, find_header, plain
from coref_spark.tables.keyed import distinct, keys_of
from coref_spark.tables.provenance import Traced
from coref_spark.tables.reading import Source

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TwoTables:
    sources: Mapping[Side, Source]
    mode: Mode = "plain"
    matches: Sequence[tuple[str, str]] = ()
    """Pairs of a left and a right header that hold the same thing. A header paired with "" stays unmatched."""
    columns: Mapping[Side, Mapping[str, str]] = field(default_factory=dict)
    """As `input.columns`, for one table."""


class Combined(NamedTuple):
    mentions: Mentions
    settings: Settings
    linkage: Linkage


def combine(
    engine: Engine, given: TwoTables, settings: Settings, known: tuple[Column, ...] = (), labels: bool = False
) -> Combined:
    """`known` are a model's columns, and `labels` says that `entity_id` will be read."""
    tables = {side: _read(engine, given, side, _for_one_table(settings.input, known), labels) for side in SIDES}
    left, right = tables.values()
    for name, header in settings.input.columns.items():
        if not known and name not in {*left.mapping, *right.mapping} and (labels or name != "entity_id"):
            raise InputError(f'Neither table has the column "{header}". Correct or drop --column {name}={header}.')
    pairs = align(left, right, [given_pair(left, right, *match) for match in given.matches])
    _check_overlap(left, right, pairs)
    sources = name_columns(pairs, {side: list(tables[side].columns) for side in SIDES}, (left.name, right.name))
    linkage = _linkage(given.mode, tables, pairs, sources)
    log.info("Lined up: %s.", "; ".join(" = ".join(row[:2]) for row in linkage.lined_up()))
    reading = replace(settings.input, columns={}, kinds=_kinds(tables, linkage, settings.input), rejects=None)
    origin = f"{left.mentions.origin} and {right.mentions.origin}"
    sides = {side: table.mentions for side, table in tables.items()}
    mentions = stacked(sides, linkage, reading, known, origin, labels)
    settings = with_mode(replace(settings, input=reading), given.mode)
    headers = linkage.readings["right"].originals() | linkage.readings["left"].originals()
    return Combined(replace(mentions, described={"headers": headers, "link": asdict(linkage)}), settings, linkage)


def with_mode(settings: Settings, mode: Mode) -> Settings:
    """No entity may hold two rows of a table that is known to have no duplicates."""
    distinct = [name for name in settings.features.distinct if name != UNIQUE] + [UNIQUE] * (mode != "plain")
    return replace(settings, features=replace(settings.features, distinct=tuple(distinct)))


def _for_one_table(settings: InputSettings, known: tuple[Column, ...]) -> InputSettings:
    """A link model ignores the parts of matched columns. That is undone here, so that they can be matched again."""
    ignored = {column.name for column in known if column.kind == "ignored"} if UNIQUE in settings.kinds else set()
    return replace(settings, kinds={header: kind for header, kind in settings.kinds.items() if header not in ignored})


def _read(engine: Engine, given: TwoTables, side: Side, settings: InputSettings, labels: bool) -> Contents:
    own = dict(given.columns.get(side, {}))
    settings = replace(settings, columns=settings.columns | own)
    table = open_side(engine, given.sources[side], side, settings, labels)
    is_reference = (given.mode, side) == ("reference", "right")
    if "mention_id" not in own and (header := _id_header(table, settings, is_reference, labels)):
        log.info('%s has no mention_id, so "%s" is taken for it.', table.provenance.origin, header)
        settings = replace(settings, columns=settings.columns | {"mention_id": header})
        table = open_side(engine, given.sources[side], side, settings, labels)
    mentions, mapping = read_side(table, settings, own, (), labels)
    if not mentions.count:
        raise InputError(f"{mentions.origin}: has no rows, so there is nothing to link. Give a table with rows.")
    return Contents(mentions, mapping, settings)


def _check_overlap(left: Contents, right: Contents, pairs: Sequence[Pair]) -> None:
    def is_evidence(pair: Pair) -> bool:
        return not _are_idle(left, right, pair) and pair.left[0] not in ("entity_id", "entity_type", "doc_id")

    by_alias = any("aliases" in one.columns and other.name for one, other in ((left, right), (right, left)))
    if not any(map(is_evidence, pairs)) and not by_alias:
        lefts, rights = (", ".join([*table.headers.values()][:LISTED_COLUMNS]) for table in (left, right))
        raise InputError(
            f"{left.mentions.origin} and {right.mentions.origin} have nothing in common: "
            f"no column of the one ({lefts}) is like a column of the other ({rights}). "
            "Say which hold the same with --match LEFT=RIGHT."
        )


def _are_idle(left: Contents, right: Contents, pair: Pair) -> bool:
    return pair.reason != "given" and left.is_idle(pair.left[0]) and right.is_idle(pair.right[0])


def _linkage(mode: Mode, tables: dict[Side, Contents], pairs: Sequence[Pair], sources: Sources) -> Linkage:
    left, right = tables.values()
    reasons = {pair.left: "no evidence" if _are_idle(left, right, pair) else pair.reason for pair in pairs}
    joint = {name: reasons[tuple(own)] for name, own in sources["left"].items() if name in sources["right"]}
    one, other = (keys_of(table.mentions.rows.select("mention_id")) for table in (left, right))
    readings = {
        side: LinkedTable(table.mapping, table.headers, sources[side], table.mentions.columns)
        for side, table in tables.items()
    }
    return Linkage(mode, other.join(one, "key", "inner").count() > 0, readings, joint)


def _kinds(tables: dict[Side, Contents], linkage: Linkage, settings: InputSettings) -> dict[str, str]:
    """The kinds that cannot be inferred from the union, overruled by the user's, under the run's column names."""
    kinds = dict.fromkeys(LINK_COLUMNS, "ignored")
    names, both = dict[str, str](), {side: reading.sources for side, reading in linkage.readings.items()}
    for side, sources in both.items():
        table = tables[side]
        parts = {column for own in sources.values() if len(own) > 1 for column in own}
        for name, (column, *others) in sources.items():
            is_idle = linkage.reasons[name] == "no evidence" if name in linkage.reasons else table.is_idle(column)
            filled = (tables[by].samples[own].filled for by in SIDES for own in both[by].get(name, ()))
            if name not in STANDARD and not others and (column in parts or (is_idle and any(filled))):
                kinds[name] = "ignored"
            elif name == HALF_NAME:
                kinds[name] = table.columns[column].kind
            if not others:
                names[plain(table.headers.get(column, column))] = name
    names |= {plain(name): name for sources in both.values() for name in sources}
    return kinds | {names.get(plain(header), header): kind for header, kind in settings.kinds.items()}


def _id_header(table: Traced, settings: InputSettings, is_reference: bool, labels: bool) -> str | None:
    """The column to use for a missing `mention_id`. As evidence, two tables' ids would agree only by accident."""
    if "mention_id" in table.names:
        return None
    header = find_header("id", table.names, table.provenance.origin)
    if is_reference or header is None:
        return header or (table.provenance.headers.get("entity_id") if is_reference and not labels else None)
    cells = table.rows.select(header)
    filled = keys_of(cells, lambda batch: hash_strings(trimmed(whole(batch[0]), settings).drop_null()))
    return header if distinct(filled).count() == cells.count() else None
