"""Every column of a table with its kind, judged from a sample of its cells, and those that are composed of others."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from coref_spark.columns.cells import evidence
from coref_spark.columns.column import Column
from coref_spark.columns.composition import dates_in_parts, missing_half, name_parts
from coref_spark.columns.kinds import KINDS, family_name, identifier, ignored
from coref_spark.columns.mapping import chosen_kinds, renaming
from coref_spark.columns.samples import Sample, draw, unshared
from coref_spark.engines.dataset import Dataset
from coref_spark.settings.input import InputSettings
from coref_spark.tables.headers import STANDARD, mapped_parts, plain
from coref_spark.tables.provenance import Traced

_JUDGES = 2
"""Threads. About half of their work is in Arrow, which does not hold Python's lock."""
HALF_NAME = "original name"
"""What a column headed `name` is called when it holds only a part of the name."""
YEARS_ALONE = 1.1
"""A year column stays evidence by itself if it is filled more than this many times as often as the day."""


class Verdict(NamedTuple):
    kind: str
    reason: str = ""
    """Why the column has this kind, if that is not obvious."""


def judge(sample: Sample) -> Verdict:
    kind = next(kind.name for kind in KINDS.values() if kind.recognises and kind.recognises(sample))
    return Verdict(kind, ignored.reason(sample) if kind == "ignored" else "")


def recognise(rows: Dataset, samples: Mapping[str, Sample], settings: InputSettings) -> dict[str, Verdict]:
    """Judge each column by itself, and then correct that by what the other columns or all the rows show."""
    with ThreadPoolExecutor(_JUDGES) as judges:
        verdicts = dict(zip(samples, judges.map(judge, samples.values()), strict=True))

    def of_kind(kind: str) -> list[Sample]:
        return [samples[name] for name, verdict in verdicts.items() if verdict.kind == kind]

    if "page" in verdicts and all(verdicts.get(name, Verdict("")).kind == "ignored" for name in ("start", "end")):
        verdicts["page"] = Verdict("ignored", "a place in the document")
    codes = [sample for sample in of_kind("identifier") if not sample.hints(identifier.OF_AN_ENTITY)]
    for name in unshared(rows, codes, partial(evidence, column=Column("", "identifier"), settings=settings)):
        verdicts[name] = Verdict("ignored", "identifiers that no two rows share")
    if of_kind("given_name") and not of_kind("family_name") and "name" not in rows.schema.names:
        likeliest = max(of_kind("category"), key=family_name.likeness, default=None)
        if likeliest and family_name.likeness(likeliest):
            verdicts[likeliest.header] = Verdict("family_name")
    return verdicts


@dataclass
class Understanding:
    table: Traced
    columns: dict[str, Column]
    """The columns have no spread or centre yet, unless a run or model supplied them."""
    samples: dict[str, Sample]
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a column has its kind, where that is not obvious."""


def find_columns(table: Traced, count: int, settings: InputSettings, known: Sequence[Column]) -> Understanding:
    earlier, origin = {column.name: column for column in known}, table.provenance.origin
    if HALF_NAME in earlier.get("name", Column("", "")).parts and HALF_NAME not in table.names:
        table = _with_half_name(table)
    chosen = chosen_kinds(table.names, settings, known, origin)
    others = sorted((name for name in table.names if name not in STANDARD), key=lambda name: (plain(name), name))
    new = [name for name in others if name not in earlier]
    measured = [name for name in others if name in earlier and KINDS[chosen[name]].measures]
    samples = draw(table.rows, [*new, *measured, *(["name"] if new and "name" in table.names else [])], count, settings)
    verdicts = recognise(table.rows, {name: samples[name] for name in new if name not in chosen}, settings)
    kinds = {name: name for name in STANDARD} | {name: verdict.kind for name, verdict in verdicts.items()} | chosen
    columns = {name: _column(name, kinds[name], earlier) for name in table.names}
    found = Understanding(table, columns, samples, {name: verdict.reason for name, verdict in verdicts.items()})
    _add_chosen_compositions(found, settings, known)
    _add_dates(found, [samples[name] for name in new if name not in chosen and kinds[name] != "date"])
    _add_name(found, {name: samples[name] for name in new}, earlier)
    return found


def _column(name: str, kind: str, earlier: Mapping[str, Column]) -> Column:
    known = earlier.get(name)
    return known if known and known.kind == kind and not known.parts else Column(name, kind)


def _with_half_name(table: Traced) -> Traced:
    return renaming(table, {name: HALF_NAME if name == "name" else name for name in table.names})


def _add_chosen_compositions(found: Understanding, settings: InputSettings, known: Sequence[Column]) -> None:
    """Add the columns that a run or model composed, and then those that `--column` composes."""
    names = found.table.names
    found.columns |= {column.name: column for column in known if set(column.parts) & set(names)}
    for name in settings.columns.keys() - {*names, "entity_id"}:
        if parts := mapped_parts(name, names, settings, found.table.provenance.origin):
            found.columns[name] = Column(name, name, parts=parts)


def _add_dates(found: Understanding, free: Sequence[Sample]) -> None:
    for column in list(dates_in_parts(free, found.columns)):
        found.columns[column.name] = column
        year, _, day = (found.samples[name].filled for name in column.parts)
        for name in column.parts[1:] if year > YEARS_ALONE * day else column.parts:
            found.columns[name], found.reasons[name] = Column(name, "ignored"), f"part of {column.name}"


def _add_name(found: Understanding, free: dict[str, Sample], earlier: Mapping[str, Column]) -> None:
    """A column that a run or model knows as something else does not become the name."""
    kinds, given = {name: found.columns[name].kind for name in free}, found.samples.get("name")
    if "name" in found.columns and (given is None or found.columns["name"].parts):
        return
    if given and given.filled:
        if earlier or HALF_NAME in found.columns or not (half := missing_half(given, free, kinds)):
            return
        free, kinds = free | {HALF_NAME: given.headed(HALF_NAME)}, kinds | {HALF_NAME: half}
        found.table, found.columns[HALF_NAME] = _with_half_name(found.table), Column(HALF_NAME, half)
    found.columns["name"] = Column("name", "name", parts=name_parts(free, kinds))
