"""In words: what decided, and how far the score shown can be trusted to be the one that the run saw."""

from coref_spark.calibration.behaviours import Weighting
from coref_spark.rounds.stored import StoredRun
from coref_spark.views.explain.explanation import Explanation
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
