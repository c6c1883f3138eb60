"""In words: what decided, the constraints and rules across the two sides, and how far the score can be trusted."""

import numpy as np

from coref_spark.calibration.behaviours import Weighting
from coref_spark.columns.cells import evidence
from coref_spark.constraints.components import Components
from coref_spark.constraints.pairs import Constraints
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.explain.explanation import Explanation, Rule
from coref_spark.views.explain.sample import Sample
from coref_spark.views.scanning import having, ordered
from coref_spark.wording import counted

NOTICEABLE = 0.01
_DECIDERS = {
    "same": "A constraint joins them.",
    "different": "A constraint keeps them apart.",
    "identifies": "A column that identifies joins them.",
    "distinct": "A column that must differ keeps them apart.",
    "agree": "A column that must agree keeps them apart.",
    "soft": "Soft constraints tip the score.",
    "conflict": "Their names conflict.",
}
SHOWN = 5


def reason(found: Explanation, stored: StoredRun) -> str:
    score, threshold = f"{found.score:+.2f}", f"{found.threshold:g}"
    meet = found.together or found.node_id or found.stored_score is not None
    where = f"They meet with a score of {score}" if meet else f"Joining the two groups would score {score}"
    if decisive := [rule for rule in found.rules if rule.decisive]:
        overruled = decisive[0].kind not in ("soft", "conflict")
        return f"{_DECIDERS[decisive[0].kind]} {where}{' on the evidence alone' if overruled else ''}."
    if not _links_alone(stored):
        return f"{where}."
    if (found.score > found.threshold) == found.together:
        return f"{where}, {'above' if found.together else 'not above'} the threshold of {threshold}."
    if stored.run.manifest.get("fingerprint", {}).get("entities"):
        return f"{where}, but the tree was cut to the number of entities that --entities asked for."
    if _is_outweighed(found, stored):
        return f"{where}, but rivals share the odds, or the run's bounded summaries scored it lower."
    if found.stored_score is not None and (found.stored_score >= found.threshold) == found.together:
        return f"{where}, but the run decided on its own score of {found.stored_score:+.2f}."
    if found.together:
        return f"{where}, which is weak, but their group as a whole is held by a stronger link above."
    updated = ", and an update looks again only at what it reaches" if "update" in stored.run.manifest else ""
    cause = "it compares only likely partners, by bounded summaries"
    if found.probability is not None:  # they were compared, and found likely, once the rounds were over
        cause = "its rounds ended first"
    return (
        f"{where}, above the threshold of {threshold}, but the search did not join them: {cause}{updated}. "
        "A `same` constraint would."
    )


def notes(found: Explanation, stored: StoredRun, children: int, sampled: list[int]) -> list[str]:
    """`sampled` has the mentions that were read of each side that has more."""
    said = []
    if sampled:
        said.append(f"The score is estimated from {counted(min(sampled), 'mention')} of a side that has more.")
    if odds := (model := stored.model.settings.model).least_odds:
        said.append(f"The score is the log odds less the {odds:+.2f} that --threshold {model.threshold:g} asks for.")
    if children > 2:
        said.append(f"The node where they meet has {children} children. The score is of these two alone.")
    if "edge" in model.potentials:
        said.append("The edges to the root and to the nodes above are left out, since they depend on the whole tree.")
    is_as_stored = found.stored_score is None or abs(found.stored_score - found.score) < NOTICEABLE
    if is_as_stored or _is_outweighed(found, stored):
        return said
    if _links_alone(stored):
        cause = "the run folds subtrees into bags of bounded length, and here every word counts"
    else:
        cause = "with these settings the tree stores the goodness that selection cuts by, not the gain of a join"
    return [*said, f"The tree stores {found.stored_score:+.2f} for this node: {cause}."]


def behaviours(stored: StoredRun) -> dict[str, str]:
    """In words, whose the default model took each column's values to be. Other models take no view."""
    columns = (stored.run.manifest.get("calibration") or {}).get("columns", {})
    weightings = {name: Weighting(**columns[name]) for name in columns if isinstance(columns[name], dict)}
    return {name: str(one) if one.share else "a repetition of the name" for name, one in weightings.items()}


def _is_outweighed(found: Explanation, stored: StoredRun) -> bool:
    """Whether the score would have joined the two, and the probability did not."""
    is_unlikely = found.probability is not None and found.probability <= stored.model.settings.model.threshold
    return is_unlikely and not found.together and found.score > found.threshold


def _links_alone(stored: StoredRun) -> bool:
    """Only then is the gain of a join what the tree stores and selection cuts by."""
    settings = stored.model.settings
    return set(settings.model.potentials) == {"link"} and settings.selection.goodness == "potential"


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
