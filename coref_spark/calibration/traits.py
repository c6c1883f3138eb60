"""What the network is told of an input as a whole: what its names are, and how far one name is one entity."""

import numpy as np

from coref_spark.calibration.behaviours import Weighting
from coref_spark.calibration.sampling import NEIGHBOURS, PairSample, is_linked
from coref_spark.columns.mapping import chosen_sort
from coref_spark.evidence import channels as ch
from coref_spark.evidence.statistics import Statistics
from coref_spark.kernels.buffers import places_in_runs
from coref_spark.kernels.forest import COUNT
from coref_spark.kernels.parts import PROPER_FORM
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import Comparisons
from coref_spark.scoring.weights import USUAL_CHANCE

PRIOR_STRANGERS, PRIOR_PAIRS, SMALL = 300, 6, 20
ONE_TOPIC = 0.03
"""A median cosine above this is no chance: most of the mentions are then about one thing."""
KNOWN_GIVEN_NAMES, LEGAL_FORMS = 0.3, 0.2
"""The shares of names that have these in a table that is surely of people, and in one that is surely of firms."""
_UNMEASURED = ("doc_id", "entity_type", "around", "aliases")
_WRITTEN_ALIKE = [ch.IDENTICAL, ch.IDENTICAL_COMMON, ch.RESPELLED]


def chances_of(job: Job, strangers: Comparisons) -> dict[str, float]:
    """The cosine of unrelated mentions in each bag."""
    fields = enumerate(job.layout.evidence, ch.FIELD_CHANNEL + 1)
    return {field.name: _chance(strangers, channel, field.kind) for channel, field in fields if field.kind != "value"}


def _chance(strangers: Comparisons, channel: int, kind: str) -> float:
    counts = strangers.sums[:, :, COUNT, channel].prod(axis=1) * (kind not in _UNMEASURED)
    cosines = strangers.dots[counts > 0, channel] / counts[counts > 0]
    unlike = strangers.dots[counts > 0, ch.COMPATIBLE] < 0.5
    median = min(np.median(cosines) * 1.3, ONE_TOPIC) if len(cosines) > PRIOR_STRANGERS else 0.0
    mean = _shrunk(cosines, unlike, USUAL_CHANCE, PRIOR_STRANGERS)
    return float(f"{np.clip(max(mean, median), 0.001, 0.5):.2g}")


def traits_of(
    job: Job,
    statistics: Statistics,
    columns: dict[str, Weighting],
    sample: PairSample,
    near: Comparisons,
    namesakes: Comparisons,
    far: Comparisons,
) -> dict[str, float]:
    kinds, names = [field.kind for field in job.layout.evidence], sample.parts.names
    sources = {column.kind for field in job.layout.evidence for column in field.columns[:1]}
    is_text = not sources.isdisjoint(("context", "document"))
    informative = {name: one.share for name, one in columns.items() if one.behaviour != "row"}
    tells_apart = is_text or bool(informative.keys() - job.layout.fields[0].columns[0].parts)  # or none could be found
    same_name = near.dots[:, _WRITTEN_ALIKE].sum(axis=1) > 0.5
    context = near.dots[same_name, ch.FIELD_CHANNEL + job.layout.find("context")] * ("context" in kinds)
    ranked, anchors = np.zeros((sample.anchors, NEIGHBOURS)), sample.near[:, 0]
    main = ch.FIELD_CHANNEL + max(job.layout.find("row_words"), job.layout.find("name_words"))
    ranked[anchors, places_in_runs(anchors)] = near.dots[:, main] * (not is_text)
    ranked.sort(axis=1)
    traits = {
        "small": 1 / (1 + (statistics.mentions / SMALL) ** 3),
        "size": np.log(np.clip(statistics.mentions, 1, 100_000)) / 8 - 0.8,
        "namesakes": statistics.namesakes * tells_apart,
        "few_names": _mean(far.dots[:, _WRITTEN_ALIKE].sum(axis=1).clip(max=1), 0.0) ** 0.5 * tells_apart,
        "long_names": _mean(names["words"].clip(max=10), 2.0) / 5 - 0.4,
        "lower_case": _mean(names["form"] != PROPER_FORM, 0.0),
        "columns": sum(informative.values()) / (sum(informative.values()) + 3),
        "context": is_text,
        "documents": "doc_id" in kinds,
        "linked": is_linked(job),
        "recurring": (len(np.unique(anchors[same_name])) + 1) / (sample.anchors + 2),
        "coherence": 2 * _mean(np.sqrt(context.clip(0, 1)), 0.0),
        "nearest": 2 * _mean(ranked[:, -1], 0.0),
        "furthest": 2 * _mean(ranked[:, 1], 0.0),
        **_sorts(job, names, is_text),
        **_cohesion(job, near, anchors, namesakes, far),
    }
    return {name: round(float(value), 3) for name, value in traits.items()}


def _sorts(job: Job, names: np.ndarray, is_text: bool) -> dict[str, float]:
    """How far a table's names are of people, and of organisations. Titles are neither, and text mixes them all."""
    kinds = {column.name: column.kind for field in job.layout.evidence for column in field.columns}
    parts = {kinds.get(part) for part in job.layout.fields[0].columns[0].parts}
    sort = chosen_sort(job.settings.input) or ("person" if parts & {"person", "given_name", "family_name"} else None)
    if sort or is_text:
        return {"people": sort == "person", "organisations": sort == "organisation"}
    personal = (names["personal"] & 1 > 0) & (names["words"] > 1) & (names["words"] < 5) & (names["legal"] == 0)
    return {
        "people": min((_mean(personal, 0.0) / KNOWN_GIVEN_NAMES) ** 2, 1.0),
        "organisations": min(_mean(names["legal"] != 0, 0.0) / LEGAL_FORMS, 1.0),
    }


def _cohesion(
    job: Job, near: Comparisons, anchors: np.ndarray, namesakes: Comparisons, strangers: Comparisons
) -> dict[str, float]:
    """Where a name is one entity, any two of its mentions are nearly as alike as the nearest two are."""
    fields = job.layout.evidence
    channels = [at for at, one in enumerate(fields, ch.FIELD_CHANNEL + 1) if one.kind in ("context", "document")]

    def similarities(pairs: Comparisons) -> tuple[np.ndarray, np.ndarray]:
        return pairs.dots[:, channels].clip(0, 1), pairs.sums[:, :, COUNT][:, :, channels].prod(axis=1) > 0

    def excess(pairs: Comparisons) -> np.ndarray:
        similar, present = similarities(pairs)
        return ((np.sqrt(similar) - np.sqrt(chance)).clip(min=0) * present).sum(axis=1) / (present.sum(axis=1) + 0.5)

    chance, nearest = _shrunk(*similarities(strangers), 0.02, PRIOR_PAIRS), np.zeros(anchors.max(initial=0) + 1)
    np.maximum.at(nearest, anchors, excess(near) * (near.dots[:, ch.COMPATIBLE] > 0.5))
    drawn, best = excess(namesakes), _mean(nearest[nearest > 0], 0.2)
    return {
        "cohesion": 3 * (min(_mean(drawn, best / 2) / best, 1.0) - 0.5) * bool(channels),
        "scatter": 3 * (_mean(drawn < best / 4, 0.3) - 0.3) * bool(channels),
    }


def _shrunk(values: np.ndarray, weights: np.ndarray, usual: float, prior_weight: float) -> np.ndarray:
    return ((values * weights).sum(axis=0) + usual * prior_weight) / (weights.sum(axis=0) + prior_weight)


def _mean(values: np.ndarray, usual: float) -> float:
    return float((values.sum() + usual) / (len(values) + 1))
