"""What agreement and disagreement in each field are worth in one input, judged from a sample of pairs.

No label says which near pairs are one entity. For each field the other fields stand in: pairs that they find alike
show how often it agrees on a match, and the rest how often it agrees on a near miss. Fields that repeat each other
share one vote. Every measure is drawn towards a usual value, which decides in a table of a few rows.
"""

from dataclasses import dataclass

import numpy as np

from coref_spark.calibration.sampling import NEIGHBOURS, PairSample
from coref_spark.evidence import channels as ch
from coref_spark.evidence.statistics import Statistics
from coref_spark.kernels.forest import COUNT
from coref_spark.kernels.parts import PROPER_FORM
from coref_spark.sampler.job import Job
from coref_spark.scoring.comparing import Comparisons, compare_parts
from coref_spark.scoring.weights import USUAL_CHANCE

MEASURES = ("independence", "information", "agreement", "conflict", "identification", "share", "faintness")
"""What is measured of each field. None is negative, and each but the first is multiplied by the first."""
PRIOR_STRANGERS, PRIOR_PAIRS = 300, 6
ONE_TOPIC = 0.03
"""A median cosine above this is no chance: most of the mentions are then about one thing."""
SMALL = 20
_CREDIT = {ch.TYPO: 0.7, ch.VARIANT: 0.6, ch.SIMILAR: 0.4}
"""How much of an agreement a level counts as, in these measures alone."""
_UNMEASURED = ("doc_id", "entity_type", "neighbours", "aliases")
_WRITTEN_ALIKE = [ch.IDENTICAL, ch.IDENTICAL_COMMON, ch.RESPELLED]


@dataclass(frozen=True)
class Calibration:
    traits: dict[str, float]
    """The measures of the input as a whole."""
    fields: dict[str, dict[str, float]]
    """The MEASURES of each field."""
    chances: dict[str, float]
    """The cosine of unrelated mentions in each bag."""
    member: int = 0
    shift: float = 0.0
    """Which member of the default model is used, and what is added to its every gain."""


def calibrate(job: Job, statistics: Statistics, sample: PairSample) -> Calibration:
    scorer, fields = job.scorer(), job.layout.evidence
    near, namesakes, far = (compare_parts(sample.parts, pairs[:, 0], pairs[:, 1], scorer) for pairs in sample[2:])
    allowed = near.dots[:, job.layout.channels.apart] < 0.5
    near, anchors = Comparisons(*(column[allowed] for column in near)), sample.near[allowed, 0]
    (similar, present), (by_chance, compared) = _similarities(job, near), _similarities(job, far)
    information = -np.log(_shrunk(by_chance, compared, 0.02, 5 * PRIOR_PAIRS).clip(1e-3, 1))
    independence = _independence(similar, present, information)
    votes = present * information * independence
    total, weight = (votes * similar).sum(axis=1, keepdims=True), votes.sum(axis=1, keepdims=True) + 1
    matches = _match_chance((total - votes * similar) / (weight - votes))
    on_match = _shrunk(similar, present * matches, 0.8, PRIOR_PAIRS).clip(0.02, 0.99)
    on_miss = _shrunk(similar, present * (1 - matches), np.exp(-information), PRIOR_PAIRS).clip(0.005, 0.98)
    agreement = np.log(on_match / on_miss).clip(min=0) / 3
    measures = independence * np.stack(
        [
            np.ones(len(fields)),
            information / 5,
            agreement,
            np.log((1 - on_miss) / (1 - on_match)).clip(min=0) / 3,
            _shrunk(matches, present * similar**2, 0.6, PRIOR_PAIRS),
            np.full(len(fields), 4 / max(independence.sum(), 1)),
            (1 / on_match - 1).clip(max=4) / 2 * (3 * agreement).clip(max=1),
        ]
    )
    traits = _input_traits(job, statistics, sample, far)
    traits |= _pair_traits(job, near, anchors, (total / weight)[:, 0], sample)
    traits |= _namesake_traits(job, near, anchors, namesakes, far)
    return Calibration(
        {name: round(float(value), 3) for name, value in traits.items()},
        {
            f.name: dict(zip(MEASURES, own, strict=True))
            for f, own in zip(fields, measures.T.round(3).tolist(), strict=True)
        },
        {
            f.name: _chance(far, channel, f.kind)
            for channel, f in enumerate(fields, ch.FIELD_CHANNEL + 1)
            if f.kind != "value"
        },
    )


def _similarities(job: Job, pairs: Comparisons) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1 for each pair and field, and whether both sides have the field."""
    spans = job.layout.channels
    own, values = slice(spans.values.start, spans.bags.stop), spans.values.stop - spans.values.start
    counts = pairs.sums[:, :, COUNT, own].prod(axis=1)
    dots, levels = pairs.dots[:, own].copy(), pairs.dots[:, spans.levels :].reshape(len(counts), values, len(ch.LEVELS))
    dots[:, :values] += sum(credit * levels[:, :, level] for level, credit in _CREDIT.items())
    similar = (dots / counts.clip(min=1)).clip(0, 1)
    return similar, (counts > 0) & [field.kind != "aliases" for field in job.layout.evidence]


def _shrunk(values: np.ndarray, weights: np.ndarray, usual: np.ndarray | float, prior_weight: float) -> np.ndarray:
    return ((values * weights).sum(axis=0) + usual * prior_weight) / (weights.sum(axis=0) + prior_weight)


def _match_chance(similarity: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(12 * (0.5 - similarity)))


def _independence(similar: np.ndarray, present: np.ndarray, information: np.ndarray) -> np.ndarray:
    """One over the number of fields that say the same, beyond what the likeness of the whole pair explains."""
    overall = (similar * present) @ information / (present @ information + 1)
    centred, shared = ((x - _shrunk(x, present, 0.0, 1e-9)) * present for x in (similar, overall[:, None]))
    residuals = centred - shared * (centred * shared).sum(axis=0) / ((shared**2).sum(axis=0) + 1e-9)
    residuals = (residuals + centred) / 2  # or fields that outvote the rest would hide their own repetition
    norms = np.sqrt((residuals**2).sum(axis=0) + 0.5)
    correlations = (residuals.T @ residuals / np.outer(norms, norms)).clip(min=0)
    np.fill_diagonal(correlations, 1.0)
    return 1 / (correlations**3).sum(axis=0)


def _chance(strangers: Comparisons, channel: int, kind: str) -> float:
    """The mean cosine of mentions with different names. Where all have one name, the median of all pairs stands in."""
    counts = strangers.sums[:, :, COUNT, channel].prod(axis=1) * (kind not in _UNMEASURED)
    cosines = strangers.dots[counts > 0, channel] / counts[counts > 0]
    unlike = strangers.dots[counts > 0, ch.AKIN] < 0.5
    median = min(np.median(cosines) * 1.3, ONE_TOPIC) if len(cosines) > PRIOR_STRANGERS else 0.0
    mean = _shrunk(cosines, unlike, USUAL_CHANCE, PRIOR_STRANGERS)
    return float(f"{np.clip(max(mean, median), 0.001, 0.5):.2g}")


def _input_traits(job: Job, statistics: Statistics, sample: PairSample, strangers: Comparisons) -> dict[str, float]:
    kinds, names = [field.kind for field in job.layout.evidence], sample.parts.names
    columns = len({field.column for field in job.layout.evidence if field.kind in ("value", "text", "list")}) - 1
    rivals = strangers.dots[:, job.layout.channels.apart] > 0.5
    return {
        "small": 1 / (1 + (statistics.mentions / SMALL) ** 3),
        "size": np.log(np.clip(statistics.mentions, 1, 100_000)) / 8 - 0.8,
        "namesakes": statistics.namesakes,
        "few_names": _mean(strangers.dots[:, _WRITTEN_ALIKE].sum(axis=1).clip(max=1), 0.0) ** 0.5,
        "long_names": _mean(names["words"].clip(max=10), 2.0) / 5 - 0.4,
        "lower_case": _mean(names["form"] != PROPER_FORM, 0.0),
        "columns": max(columns, 0) / (max(columns, 0) + 3),
        "context": "context" in kinds or "document" in kinds,
        "documents": "doc_id" in kinds,
        "one_to_one": min(2 * _mean(rivals, 0.0), 1.0) * bool(job.layout.settings.distinct),
    }


def _pair_traits(
    job: Job, near: Comparisons, anchors: np.ndarray, overall: np.ndarray, sample: PairSample
) -> dict[str, float]:
    """How like its neighbours a mention is, and how far the nearest stands out."""
    ranked = np.zeros((sample.anchors, NEIGHBOURS))
    ranked[anchors, np.arange(len(anchors)) - np.searchsorted(anchors, anchors)] = overall
    ranked = -np.sort(-ranked, axis=1)
    same_name = near.dots[:, _WRITTEN_ALIKE].sum(axis=1) > 0.5
    context = near.dots[same_name, ch.FIELD_CHANNEL + job.layout.find("context")] * (job.layout.find("context") > 0)
    return {
        "nearest": 2 * _mean(ranked[:, 0], 0.5) - 1,
        "furthest": 2 * _mean(ranked[:, -2], 0.2) - 0.4,
        "margin": 3 * _mean(ranked[:, 0] - ranked[:, 1], 0.1),
        "duplicated": _mean(_match_chance(ranked[:, 0] - 0.1), 0.5),
        "recurring": (len(np.unique(anchors[same_name])) + 1) / (sample.anchors + 2),
        "coherence": 2 * _mean(np.sqrt(context.clip(0, 1)), 0.0),
    }


def _namesake_traits(
    job: Job, near: Comparisons, anchors: np.ndarray, namesakes: Comparisons, strangers: Comparisons
) -> dict[str, float]:
    """Where a name is one entity, any two of its mentions are nearly as alike as the nearest two are."""
    fields = job.layout.evidence
    wanted = [len(f.columns) == 1 and f.columns[0].kind not in ("name", "doc_id", "entity_type") for f in fields]
    by_chance = _shrunk(*_similarities(job, strangers), 0.02, PRIOR_PAIRS)

    def excess(pairs: Comparisons) -> np.ndarray:
        similar, present = _similarities(job, pairs)
        votes = present * wanted * (1 - by_chance)
        return ((np.sqrt(similar) - np.sqrt(by_chance)).clip(min=0) * votes).sum(axis=1) / (votes.sum(axis=1) + 0.5)

    nearest = np.zeros(anchors.max(initial=0) + 1)
    np.maximum.at(nearest, anchors, excess(near) * (near.dots[:, ch.AKIN] > 0.5))
    drawn, best = excess(namesakes), _mean(nearest[nearest > 0], 0.2)
    return {
        "cohesion": 3 * (min(_mean(drawn, best / 2) / best, 1.0) - 0.5),
        "scatter": 3 * (_mean(drawn < best / 4, 0.3) - 0.3),
    }


def _mean(values: np.ndarray, usual: float) -> float:
    return float((values.sum() + usual) / (len(values) + 1))
