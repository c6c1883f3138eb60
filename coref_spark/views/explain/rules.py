"""The constraints, and the rules about columns, which lie across two groups of mentions."""

import numpy as np

from coref_spark.columns.cells import evidence
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.views.explain.explanation import Rule
from coref_spark.views.explain.sample import Sample
from coref_spark.views.scanning import having, ordered

SHOWN = 5


def constraints_across(constraints: Constraints, left: np.ndarray, right: np.ndarray) -> tuple[list[Rule], float]:
    """A few of each kind that join a key on the `left` to one on the `right`, and what all the soft ones add."""
    across = np.isin(constraints.keys, left) & np.isin(constraints.keys, right)[:, ::-1]
    rows = ordered(constraints.where(across[:, 0] | across[:, 1]).table, "left", "right")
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


def tie_between(sample: Sample, left: int, right: int) -> Rule:
    """What ties two mentions together through others: `same` constraints alone, or also columns that identify."""
    tied = Components.of_hard(sample.constraints)
    if len(set(tied.label_of(np.array([left, right])).tolist())) == 1:
        return Rule("same", True, f"Constraints say that {tied.chain(left, right).replace(' (the earlier run)', '')}.")
    rules = " and ".join(f"{name}=identifies" for name in sample.job.settings.features.identifies)
    return Rule("identifies", True, f"They are tied through other mentions, under {rules}.")


def columns_across(sample: Sample, sides: list[np.ndarray], tied: bool) -> list[Rule]:
    """What the rules about columns say of joining the mentions with these keys, which may be `tied` already."""
    rules = []
    for name, rule in sample.job.settings.features.rules():
        ours, theirs = (_values(sample, name, keys) for keys in sides)
        cited = f"the rule {name}={rule} (features.{rule})"
        if rule == "agree":
            if ours and theirs and (one := min(ours)) != (other := min(theirs)):
                rules.append(Rule(rule, True, f'The sides have "{one}" and "{other}" in {name}, against {cited}.'))
        elif shared := min(ours & theirs, default=None):
            effect = {
                "distinct": f"against {cited}",
                "supports": f"which by {cited} never joins them alone",
                "identifies": f"and {cited} ties them" if tied else f"a dummy or too common for {cited}",
            }[rule]
            decisive = rule == "distinct" or (rule == "identifies" and tied)
            rules.append(Rule(rule, decisive, f'Both sides have "{shared}" in {name}, {effect}.'))
    return rules


def _values(sample: Sample, name: str, keys: np.ndarray) -> set[str]:
    """Those that these mentions have in a column. The run is read only if the sample lacks some of them."""
    if (is_sampled := np.isin(sample.keys, keys)).sum() == len(keys):
        cells = sample.rows[name].filter(is_sampled)
    else:
        cells = having(sample.stored.table("mentions").select(*{"mention_id", name}), keys).collect()[name]
    found = evidence(cells, sample.job.reader.as_compared(name), sample.job.settings.input)
    return set(found.drop_null().unique().to_pylist())
