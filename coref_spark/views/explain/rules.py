"""The constraints, and the columns that must differ or agree, which lie across two groups of mentions."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import as_a_whole, evidence
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.engines.dataset import Dataset
from coref_spark.kernels.buffers import values
from coref_spark.kernels.hashing import hash_strings
from coref_spark.rounds.stored import StoredRun
from coref_spark.tables.portable import TEXT
from coref_spark.views.explain.explanation import Rule
from coref_spark.views.explain.finding import having

SHOWN = 5
_VALUES = pa.schema([("hash", pa.int64()), ("value", TEXT)])


def constraints_across(stored: StoredRun, left: np.ndarray, right: np.ndarray) -> tuple[list[Rule], float]:
    """A few of each kind that join a key on the `left` to one on the `right`, and what all the soft ones add."""
    table = stored.table("constraints")
    rows = table.map(partial(_across, left, right), table.schema).collect().sort_by("right").sort_by("left")
    rules: dict[str, list[Rule]] = {}
    total = 0.0
    for row in rows.to_pylist():
        said = f"{row['left']} and {row['right']} are {'the same' if row['relation'] == 'same' else 'different'}"
        if (weight := row["weight"]) is None:
            rule = Rule(row["relation"], True, f"A constraint says that {said}.")
        else:
            rule = Rule("soft", False, f"A soft constraint of weight {weight:g} says that {said}.")
            total += weight if row["relation"] == "same" else -weight
        rules.setdefault(rule.kind, []).append(rule)
    return [rule for found in rules.values() for rule in found[:SHOWN]], total


def chain_between(stored: StoredRun, left: int, right: int) -> Rule:
    """The `same` constraints that tie two mentions together, perhaps through others."""
    chain = Components.of_hard(Constraints.stored(stored.table("constraints"))).chain(left, right)
    return Rule("same", True, f"Constraints say that {chain.replace(' (the earlier run)', '')}.")


def columns_across(stored: StoredRun, left: np.ndarray, right: np.ndarray) -> list[Rule]:
    """What `features.distinct` and `features.agree` have against joining the two."""
    settings, rules = stored.model.settings.features, []
    for name in settings.distinct:
        ours, theirs = (_values(stored, name, keys) for keys in (left, right))
        if (shared := _least(ours.join(theirs.select("hash"), "hash", "inner"))) is not None:
            text = f'Both sides have "{shared}" in {name}, where an entity\'s mentions must differ (features.distinct).'
            rules.append(Rule("distinct", True, text))
    for name in settings.agree:
        one, other = (_least(_values(stored, name, keys)) for keys in (left, right))
        if None not in (one, other) and one != other:
            text = f'The sides have "{one}" and "{other}" in {name}, which must agree (features.agree).'
            rules.append(Rule("agree", True, text))
    return rules


def _across(left: np.ndarray, right: np.ndarray, table: pa.Table) -> pa.Table:
    one, other = hash_strings(table["left"]), hash_strings(table["right"])
    return table.filter((np.isin(one, left) & np.isin(other, right)) | (np.isin(one, right) & np.isin(other, left)))


def _values(stored: StoredRun, name: str, keys: np.ndarray) -> Dataset:
    """Each value that these mentions have in a column, once."""

    def hashed(table: pa.Table) -> pa.Table:
        cells = evidence(table[name], as_a_whole(name), stored.model.settings.input).drop_null().unique()
        return pa.table([hash_strings(cells), cells], schema=_VALUES)

    rows = having(stored.table("mentions").select(*dict.fromkeys(["mention_id", name])), "mention_id", keys)
    return rows.map(hashed, _VALUES).map_groups("hash", _once, _VALUES)


def _once(table: pa.Table) -> pa.Table:
    return table.take(np.unique(values(table["hash"]), return_index=True)[1])


def _least(rows: Dataset) -> str | None:
    return min((pc.min(table["value"]).as_py() for table in rows.stream()), default=None)
