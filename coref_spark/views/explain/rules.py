"""The constraints, and the rules about columns, which lie across two groups of mentions."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.columns.cells import evidence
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


def constraints_across(constraints: Constraints, left: np.ndarray, right: np.ndarray) -> tuple[list[Rule], float]:
    """A few of each kind that join a key on the `left` to one on the `right`, and what all the soft ones add."""
    across = np.isin(constraints.keys, left) & np.isin(constraints.keys, right)[:, ::-1]
    rows = constraints.where(across[:, 0] | across[:, 1]).table.sort_by([("left", "ascending"), ("right", "ascending")])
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


def tie_between(stored: StoredRun, constraints: Constraints, left: int, right: int) -> Rule:
    """What ties two mentions together through others: `same` constraints alone, or also columns that identify."""
    tied = Components.of_hard(constraints)
    if len(set(tied.label_of(np.array([left, right])).tolist())) == 1:
        return Rule("same", True, f"Constraints say that {tied.chain(left, right).replace(' (the earlier run)', '')}.")
    rules = " and ".join(f"{name}=identifies" for name in stored.model.settings.features.identifies)
    return Rule("identifies", True, f"They are tied through other mentions, under {rules}.")


def columns_across(stored: StoredRun, left: np.ndarray, right: np.ndarray, tied: bool = False) -> list[Rule]:
    """What the rules about columns say of joining the two, which may be `tied` whatever the evidence."""
    rules = []
    for name, rule in stored.model.settings.features.rules():
        ours, theirs = (_values(stored, name, keys) for keys in (left, right))
        cited = f"the rule {name}={rule} (features.{rule})"
        if rule == "agree":
            if None not in (ends := (_least(ours), _least(theirs))) and ends[0] != ends[1]:
                rules.append(
                    Rule(rule, True, f'The sides have "{ends[0]}" and "{ends[1]}" in {name}, against {cited}.')
                )
        elif (shared := _least(ours.join(theirs.select("hash"), "hash", "inner"))) is not None:
            effect = {
                "distinct": f"against {cited}",
                "supports": f"which by {cited} never joins them alone",
                "identifies": f"and {cited} ties them" if tied else f"a dummy or too common for {cited}",
            }[rule]
            decisive = rule == "distinct" or (rule == "identifies" and tied)
            rules.append(Rule(rule, decisive, f'Both sides have "{shared}" in {name}, {effect}.'))
    return rules


def _values(stored: StoredRun, name: str, keys: np.ndarray) -> Dataset:
    """Each value that these mentions have in a column, once."""

    def hashed(table: pa.Table) -> pa.Table:
        cells = (
            evidence(table[name], stored.job().reader.as_compared(name), stored.model.settings.input)
            .drop_null()
            .unique()
        )
        return pa.table([hash_strings(cells), cells], schema=_VALUES)

    rows = having(stored.table("mentions").select(*dict.fromkeys(["mention_id", name])), "mention_id", keys)
    return rows.map(hashed, _VALUES).map_groups("hash", _once, _VALUES)


def _once(table: pa.Table) -> pa.Table:
    return table.take(np.unique(values(table["hash"]), return_index=True)[1])


def _least(rows: Dataset) -> str | None:
    return min((pc.min(table["value"]).as_py() for table in rows.stream()), default=None)
