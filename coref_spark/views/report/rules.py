"""What a correction on the page must respect or withdraw: the rules about columns, and the constraints in force."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import UNIQUE
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import find_ties, rule_values
from coref_spark.evidence.batch import Reader
from coref_spark.kernels.buffers import places_in_runs, values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.method import FeatureSettings
from coref_spark.tables.keyed import joined, keyed, mention_keys
from coref_spark.views.explain.finding import having, in_order, positions
from coref_spark.views.ranking import fold
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import RunSurvey

MOST_HELD = 5_000
"""An entity with more constraints than this, or more values that are not shown, cannot be corrected on the page."""
_VALUES = pa.schema([(name, pa.int64()) for name in ("key", "entity", "rule", "value")])
_SPARE_BITS = 12
"""A script's numbers are exact up to 53 bits."""


def describe_rules(stored: StoredRun) -> list[tuple[str, str | None]]:
    """Each rule with its column's header. `unique` is that a linked table has no duplicates."""
    headers, features = stored.headers(), stored.settings.features
    rules = [("unique" if name == UNIQUE else rule, headers.get(name, name)) for rule, name in _parting(features)]
    if features.identifies:
        rules.append(("identifies", " or ".join(headers.get(name, name) for name in features.identifies)))
    return [(rule, clip(header)) for rule, header in rules]


def limits(survey: RunSurvey, constraints: Constraints) -> list[dict[str, Any]]:
    """For each outline, whichever of these it has.

    `ruled` has each mention's value under each rule, and `hidden` each rule and value of the mentions not shown.
    `constraints` are the hard ones whose left mention it holds, each with the entity of the right one.
    """
    found: list[dict[str, Any]] = [{} for _ in survey.outlines]
    lists = {"constraints": _in_force(survey, constraints)}
    if rules := len(describe_rules(survey.stored)):
        ruled, lists["hidden"] = _under_rules(survey, rules)
        found = [{"ruled": ruled[rows].tolist()} for rows in survey.rows]
    for name, items in lists.items():
        for outline, *item in items:
            found[outline].setdefault(name, []).append(item)
    sizes = [max(len(own.get(name, ())) for name in lists) for own in found]
    return [{"locked": True} if size > MOST_HELD else own for own, size in zip(found, sizes, strict=True)]


def _parting(features: FeatureSettings) -> list[tuple[str, str]]:
    return [(rule, name) for name, rule in features.rules() if rule in ("distinct", "agree")]


def _under_rules(survey: RunSurvey, rules: int) -> tuple[np.ndarray, list[tuple[Any, ...]]]:
    """The value or None for each [row, rule]; and an outline, a rule and a value for the mentions not shown."""
    stored, reader, mentions = survey.stored, survey.sample.reader, survey.stored.table("mentions")
    members = having(stored.table("assignments").select("mention_id", "entity_id"), "entity_id", survey.entity_keys)
    names = dict.fromkeys(["mention_id", *(name for _, name in _parting(reader.layout.settings))])
    rows = joined(members, mentions.select(*names), "mention_id").map(partial(_values, reader), _VALUES)
    if ties := find_ties(stored.engine, Constraints(), mentions, reader, warn=False):
        tied = keyed(members, "id", mention_keys).join(ties, "id", "inner")
        rows = rows.union(tied.map(partial(_tied, rules - 1), _VALUES))
    rows, ruled = rows.cache(), np.full((len(survey.keys), rules), None)
    shown = rows.map(partial(_among, survey.keys, True), _VALUES).collect()
    ruled[positions(survey.keys, values(shown["key"])), values(shown["rule"])] = values(shown["value"]) >> _SPARE_BITS
    hidden = fold(rows.map(partial(_among, survey.keys, False), _VALUES).select(*_VALUES.names[1:]), _few_of_each)
    entities, numbers, hashes = (values(column) for column in hidden.columns)
    return ruled, list(
        map(tuple, np.column_stack([survey.outlines_of(entities), numbers, hashes >> _SPARE_BITS]).tolist())
    )


def _values(reader: Reader, table: pa.Table) -> pa.Table:
    """As `update` compares them."""
    keys, entities, found = mention_keys(table), hash_strings(table["entity_id"]), [_VALUES.empty_table()]
    for rule, (_, name) in enumerate(_parting(reader.layout.settings)):
        present, hashes = rule_values(reader, name, table)
        found.append(pa.table([keys[present], entities[present], np.full(len(hashes), rule), hashes], schema=_VALUES))
    return pa.concat_tables(found)


def _tied(rule: int, table: pa.Table) -> pa.Table:
    """The mentions that identifying columns tie together have one value."""
    columns = [table["id"], hash_strings(table["entity_id"]), np.full(len(table), rule), table["component"]]
    return pa.table(columns, schema=_VALUES)


def _among(keys: np.ndarray, wanted: bool, table: pa.Table) -> pa.Table:
    return table.filter(np.isin(values(table["key"]), keys) == wanted)


def _few_of_each(table: pa.Table) -> pa.Table:
    table = table.group_by(names := table.column_names).aggregate([]).sort_by([(name, "ascending") for name in names])
    return table.filter(places_in_runs(values(table["entity"])) <= MOST_HELD)


def _in_force(survey: RunSurvey, constraints: Constraints) -> list[tuple[Any, ...]]:
    """A constraint matters only if the page can open the entities of both its mentions."""
    if not len(hard := constraints.where(~constraints.is_soft)):
        return []
    assigned = having(survey.stored.table("assignments"), "mention_id", hard.keys).collect()
    left, right = (in_order(assigned, "mention_id", keys)["entity_id"] for keys in hard.keys.T)
    outlines, others = (survey.outlines_of(hash_strings(ids)) for ids in (left, right))
    rows = np.flatnonzero((outlines >= 0) & (others >= 0))
    rows = rows[np.argsort(outlines[rows], kind="stable")]
    rows = rows[places_in_runs(outlines[rows]) <= MOST_HELD]
    columns = (*hard.table.select(["left", "right", "relation"]).columns, right)
    return list(zip(outlines[rows].tolist(), *(column.take(rows).to_pylist() for column in columns), strict=True))
