"""Pairs that are scored in stars, against each pair measured by itself."""

import numpy as np
import pytest
from pytest import approx

from coref_spark.evidence.channels import COMPATIBLE
from coref_spark.kernels.bags import sum_parts
from coref_spark.sampler.stars import LEAST_COMPATIBLE, RAYS, score_stars, stars_of
from coref_spark.scoring.comparing import compare_parts
from tests.support.trees import MENTIONS
from tests.support.twins import corpus_of


@pytest.mark.parametrize("model", ["default_job", "job"], ids=["shipped", "random"])
@pytest.mark.parametrize("constrained", [False, True])
def test_a_pair_has_its_own_gain_unless_its_names_reject_it(model, constrained):
    corpus, rng = corpus_of(constrained), np.random.default_rng(0)
    job, starts = getattr(corpus, model)({}), np.append(0, np.cumsum(rng.integers(1, 4, 40)))
    members = np.concatenate([rng.choice(MENTIONS, size, replace=False) for size in np.diff(starts)])
    parts = sum_parts(corpus.parts, members, starts, job.layout.summary_limits())
    left = np.sort(np.append(rng.integers(40, size=100), np.zeros(2 * RAYS, np.int64)))
    right, any_name = rng.integers(40, size=len(left)), rng.random(len(left)) < 0.5
    found = score_stars(parts, stars_of(left, right, any_name), job.scorer())
    alone = compare_parts(parts, left, right, job.scorer())
    scored = any_name | (alone.dots[:, COMPATIBLE] >= LEAST_COMPATIBLE * np.diff(starts)[[left, right]].min(axis=0))
    assert 0 < scored.sum() < len(scored) and (found["model"][~scored] == -np.inf).all()
    assert (found["model"] + found["rules"])[scored] == approx(alone.scores[scored], rel=1e-9, abs=2e-3)
