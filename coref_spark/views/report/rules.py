"""What a correction on the page must respect or withdraw: the rules about columns, and the constraints in force."""

from functools import partial

import numpy as np
import pyarrow as pa

from coref_spark.columns.sides import UNIQUE
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import find_ties, rule_values
from coref_spark.engines.dataset import where
from coref_spark.evidence.batch import Reader
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.settings.method import FeatureSettings
from coref_spark.tables.keyed import joined, keyed, mention_keys
from coref_spark.views.report.page import clip
from coref_spark.views.report.survey import Survey
from coref_spark.views.scanning import as_tuples, first_of_each, fold, having, positions, rows_at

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


def add_limits(survey: Survey) -> None:
    """An entity that has too many `constraints` or `hidden` values is `locked` instead."""
    _add_constraints(survey)
    if rules := len(describe_rules(survey.stored)):
        _add_values(survey, rules)
    for details in survey.details:
        if max(len(details.get(name, ())) for name in ("constraints", "hidden")) > MOST_HELD:
            details |= {"locked": True, "constraints": [], "hidden": []}


def _parting(features: FeatureSettings) -> list[tuple[str, str]]:
    return [(rule, name) for name, rule in features.rules() if rule in ("distinct", "agree")]


def _add_values(survey: Survey, rules: int) -> None:
    """`ruled` has each mention's value under each rule, and `hidden` each rule and value of the mentions not shown."""
    stored, reader, keys = survey.stored, survey.sample.job.reader, survey.keys
    mentions = stored.table("mentions")
    members = having(stored.table("assignments").select("mention_id", "entity_id"), survey.entity_keys, "entity_id")
    names = dict.fromkeys(["mention_id", *(name for _, name in _parting(reader.layout.settings))])
    rows = joined(members, mentions.select(*names), "mention_id").map(partial(_values, reader), _VALUES)
    if ties := find_ties(stored.engine, Constraints(), mentions, reader, warn=False):
        tied = keyed(members, "id", mention_keys).join(ties, "id", "inner")
        rows = rows.union(tied.map(partial(_tied, rules - 1), _VALUES))
    rows, ruled = rows.cache(), np.full((len(keys), rules), None)
    shown = where(rows, lambda table: np.isin(table["key"], keys)).collect()
    ruled[positions(keys, values(shown["key"])), values(shown["rule"])] = values(shown["value"])
    for details, own in zip(survey.details, survey.rows, strict=True):
        details["ruled"] = ruled[own].tolist()
    hidden = fold(where(rows, lambda table: ~np.isin(table["key"], keys)).select(*_VALUES.names[1:]), _few_of_each)
    survey.add_items("hidden", survey.outlines_of(values(hidden["entity"])), as_tuples(hidden.drop_columns("entity")))


def _values(reader: Reader, table: pa.Table) -> pa.Table:
    """As `update` compares them."""
    keys, entities, found = mention_keys(table), hash_strings(table["entity_id"]), [_VALUES.empty_table()]
    for rule, (_, name) in enumerate(_parting(reader.layout.settings)):
        present, hashes = rule_values(reader, name, table)
        columns = [keys[present], entities[present], np.full(len(hashes), rule), hashes >> _SPARE_BITS]
        found.append(pa.table(columns, schema=_VALUES))
    return pa.concat_tables(found)


def _tied(rule: int, table: pa.Table) -> pa.Table:
    """The mentions that identifying columns tie together have one value."""
    entities, components = hash_strings(table["entity_id"]), values(table["component"]) >> _SPARE_BITS
    return pa.table([table["id"], entities, np.full(len(table), rule), components], schema=_VALUES)


def _few_of_each(table: pa.Table) -> pa.Table:
    return first_of_each(table.group_by(table.column_names).aggregate([]), MOST_HELD + 1, *table.column_names)


def _add_constraints(survey: Survey) -> None:
    """The hard ones whose left mention an entity holds, each with the entity of the right one, if that is shown too."""
    if not len(hard := survey.sample.constraints.where(~survey.sample.constraints.is_soft)):
        return
    entities = rows_at(survey.stored.table("assignments"), hard.keys.T.ravel())["entity_id"]
    outlines = survey.outlines_of(hash_strings(entities)).reshape(2, -1)
    columns = {name: hard.table[name] for name in ("left", "right", "relation")} | {"other": entities[len(hard) :]}
    rows = pa.table(columns | {"outline": outlines[0]}).filter((outlines >= 0).all(axis=0))
    rows = first_of_each(rows, MOST_HELD + 1, "outline")
    survey.add_items("constraints", values(rows["outline"]), as_tuples(rows.drop_columns("outline")))
