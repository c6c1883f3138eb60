"""The two published systems, trained and resolved on the bundled example."""

from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from pytest import approx

from coref_spark.columns.mentions import read_mentions
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.learning.training_set import training_set_of
from coref_spark.metrics import evaluate_labels
from coref_spark.rounds.levels import sample_levels
from coref_spark.rounds.loop import Rounds
from coref_spark.sampler.chain import run_chains
from coref_spark.scoring.model import Model
from coref_spark.scoring.weights import CHANCE
from coref_spark.settings.loading import load_settings, settings_from
from coref_spark.workflows.resolve import Request, resolve
from coref_spark.workflows.train import train_model
from tests.support.commands import EXAMPLE, result
from tests.support.trees import MENTIONS, as_units, branches, forests_of, leaves, random_forest
from tests.support.twins import corpus_of

PRESETS = ["thesis", "singh"]
QUICK = {
    "thesis": {"chain": {"sweeps": 200}, "train": {"search_steps": 9, "rounds": 3}},
    "singh": {"train": {"search_steps": 3}},
}


def trained(engine, settings):
    return train_model(engine, read_mentions(engine, str(EXAMPLE), settings.input, labels=True), settings, "partial", 0)


@cache
def model_of(preset):
    return trained(LocalEngine(), settings_from(QUICK[preset], load_settings(preset)))


def resolved(engine, request, out):
    resolve(engine, read_mentions(engine, str(EXAMPLE), request.settings.input), request, str(out))
    return out


def b3_f1(run):
    return evaluate_labels(pq.read_table(run / "assignments"), pyarrow.csv.read_csv(EXAMPLE))["b3_f1"]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_resolves_the_example_with_and_without_a_model(preset, tmp_path):
    model = model_of(preset)
    learned = [weight for name, group in model.weights.items() if name != CHANCE for weight in group.values()]
    assert sum(abs(weight) for weight in learned) == approx(1, abs=1e-3)
    request = Request(model.settings, model, entities=46 if model.settings.train.true_count else None)
    assert b3_f1(resolved(LocalEngine(), request, tmp_path / "trained")) > 0.65
    assert b3_f1(resolved(LocalEngine(), Request(load_settings(preset)), tmp_path / "untrained")) > 0.55


def test_the_same_preset_given_to_resolve_keeps_what_training_tuned(tmp_path):
    model_of("thesis").save(tmp_path / "model.json")
    model, preset = Model.load(tmp_path / "model.json"), load_settings("thesis")
    assert model.settings.model.tuned_size == 293 != preset.model.tuned_size
    assert Request(load_settings("thesis", model.settings), model).settings.model == model.settings.model
    chosen = settings_from({"model": {"leaf_depth": 0.5}}, model.settings)
    assert Request(chosen, model).settings == chosen


@pytest.mark.spark
def test_spark_trains_the_same_model_from_the_true_tree(spark_engine):
    brief = {"chain": {"sweeps": 20}, "train": {"search_steps": 0, "rounds": 1, "folds": 2}}
    settings = settings_from(brief, load_settings("thesis"))
    assert trained(spark_engine, settings).as_json() == trained(LocalEngine(), settings).as_json()


@pytest.mark.spark
@pytest.mark.parametrize("preset", PRESETS)
def test_spark_gives_the_same_run(preset, spark_engine, tmp_path):
    model = model_of(preset)
    request = Request(settings_from({"rounds": {"most": 2, "unit_size": 128}}, model.settings), model)
    on_spark = resolved(spark_engine, request, tmp_path / "spark")
    assert result(on_spark) == result(resolved(LocalEngine(), request, tmp_path / "local"))


@pytest.mark.parametrize("redistribution", ["random", "super_entity"])
def test_the_number_of_units_can_be_fixed(redistribution):
    rounds = {"units": 3, "redistribution": redistribution, "unit_size": 512, "most": 3}
    engine, settings, seen = LocalEngine(), settings_from({"rounds": rounds}, model_of("singh").settings), []
    training = training_set_of(
        engine, read_mentions(engine, str(EXAMPLE), settings.input, labels=True), settings, "partial", 0
    )

    def watch(number, rows):
        seen.append(set(rows.collect()["unit"].to_pylist()))
        return rows

    run = Rounds(engine, replace(training.job, weights=model_of("singh").weights), watch_units=watch)
    run.converge(run.first(training.leaves), training.job.mentions)
    assert len(seen) > 1 and seen[0] == {0, 1, 2} == set().union(*seen)


def levels_job(corpus, bias, strictness=1.25, **chain):
    model = {"potentials": ["pairwise"], "strictness": strictness}
    chain = {"moves": ["reassign"], "proposals": "uniform", "alternations": 2, "sweeps": 100, "patience": 0, **chain}
    job = corpus.job({"model": model, "chain": {"temperature": 1e-6, "final_temperature": 1e-6, **chain}})
    return replace(job, weights={"structure": {"pairs": -bias}, "field:context": {"affinity": 1.0}})


def test_levels_keep_a_tree_of_sub_entities_that_no_sweep_touches():
    corpus, rng = corpus_of(False), np.random.default_rng(0)
    forests = [random_forest(rng, count) for count in (1, 2, 5, 9, 12, 20, 20)]
    units, _ = sample_levels(levels_job(corpus, 0.3, sweeps=0), corpus.parts, as_units(forests), np.arange(7))

    def flat(tree):
        return tree if isinstance(tree, int) else leaves(tree)

    expected = [{tree if isinstance(tree, int) else frozenset(map(flat, tree)) for tree in f} for f in forests]
    assert forests_of(units) == expected


def test_a_stricter_bias_makes_smaller_sub_entities():
    corpus, largest = corpus_of(False), []
    for strictness in (1, 100):
        job, flat = levels_job(corpus, 0.3, strictness), as_units([frozenset(range(MENTIONS))])
        [forest] = forests_of(sample_levels(job, corpus.parts, flat, np.arange(1))[0])
        assert branches(forest) and corpus.score(job, forest) > corpus.score(job, frozenset(range(MENTIONS)))
        largest.append(max((len(node) for node in branches(forest) if node not in forest), default=1))
    assert largest[0] > largest[1] == 1


def test_moving_whole_sub_entities_escapes_where_single_mentions_cannot():
    corpus, seeds = corpus_of(False), np.arange(1)

    def cosine(pair):
        return corpus.cosine(*map(leaves, pair), corpus.layout.find("context"))

    def across(one, other):
        return [cosine(pair) for pair in product(one, other)]

    close = [pair for pair in combinations(range(MENTIONS), 2) if cosine(pair) > 0.7]
    one, other = next(two for two in combinations(close, 2) if np.mean(across(*two)) > 0.1 and max(across(*two)) < 0.35)
    job, start = levels_job(corpus, 0.09), frozenset([frozenset(one), frozenset(other)])
    run_chains(corpus.parts, singly := as_units([start]), job.scorer(), job.schedule(), seeds)
    assert forests_of(singly) == [start]
    assert forests_of(sample_levels(job, corpus.parts, as_units([start]), seeds)[0]) == [frozenset([start])]
