"""What is measured on an input without labels: the worth of each field, and which columns are noise."""

import copy
import json
from math import isfinite

import numpy as np
import pytest
from pytest import approx

import coref_spark
from coref_spark.calibration.applying import calibrated
from coref_spark.calibration.screening import WIDE, without_noise
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.settings.loading import settings_from
from tests.commands import EXAMPLE, ROOT
from tests.measuring import prepared, with_ids

REAL = ("town", "job", "club", "card")


def words(rng, count):
    return np.array(["".join(letters) for letters in rng.choice(list("abcdefghiklmnoprstuvw"), (count, 7))])


def people(rng, entities, copies=3):
    """Each copy of a person has the true value in four cells of five."""
    columns, rows = {}, entities * copies
    for column, variety in zip(("name", *REAL), (entities, 40, 40, 60, 10 * entities), strict=True):
        pool = words(rng, variety)
        columns[column] = np.where(
            rng.random(rows) < 0.8, rng.choice(pool, entities).repeat(copies), rng.choice(pool, rows)
        )
    return columns


def noise(rng, count, rows):
    varieties = rng.choice([2, 5, 30, 300], count)
    return {f"x{number}": rng.choice(words(rng, variety), rows) for number, variety in enumerate(varieties)}


def calibration_of(table, engine=None, rows_per_batch=None):
    kinds, engine = dict.fromkeys(set(table.column_names) - {"name", "mention_id"}, "category"), engine or LocalEngine()
    return calibrated(engine, *prepared(table, kinds, engine, rows_per_batch))


def test_a_repeated_column_shares_its_vote():
    columns = people(np.random.default_rng(0), 200)
    once = calibration_of(with_ids(columns)).fields
    thrice = calibration_of(with_ids(columns | dict.fromkeys(("city", "place"), columns["town"]))).fields
    assert thrice["city"] == approx(thrice["town"], abs=0.02)
    for measure in ("independence", "information"):
        assert sum(thrice[name][measure] for name in ("town", "city", "place")) == approx(once["town"][measure], 0.25)
        assert thrice["job"][measure] == approx(once["job"][measure], 0.25)


def test_agreement_in_a_real_column_is_worth_more_than_in_noise():
    columns = people(rng := np.random.default_rng(0), 200)
    found = calibration_of(with_ids(columns | {"shuffled": rng.permutation(columns["town"])})).fields
    for measure in ("agreement", "conflict"):
        assert found["town"][measure] > 2 * found["shuffled"][measure]


def test_duplicates_are_noticed():
    single, repeated = (
        calibration_of(with_ids(people(np.random.default_rng(0), 600 // copies, copies))).traits for copies in (1, 3)
    )
    assert single["duplicated"] < repeated["duplicated"] / 2 and single["nearest"] < repeated["nearest"]


@pytest.mark.parametrize("rows", [1, 2, 6])
def test_a_few_rows_give_finite_measures_and_none_is_negative(rows):
    found = calibration_of(with_ids(people(np.random.default_rng(0), rows, 1)))
    assert all(map(isfinite, found.traits.values())) and all(0 < chance < 1 for chance in found.chances.values())
    assert all(0 <= value < 5 for own in found.fields.values() for value in own.values())


def test_calibration_is_the_same_on_every_engine_and_in_any_order(engine):
    table = with_ids(people(rng := np.random.default_rng(0), 300))
    assert calibration_of(table.take(rng.permutation(len(table))), engine, 130) == calibration_of(table)


def kept_columns(table, kinds=None, rows_per_batch=None):
    settings = settings_from({"input": {"kinds": kinds or {}}})
    mentions = understand(LocalEngine().distribute(table, rows_per_batch), settings.input)
    kept = {column.name for column in without_noise(mentions, settings).columns if column.kind != "ignored"}
    return kept - {"mention_id"}


def test_two_hundred_columns_of_noise_are_ignored_and_the_real_ones_kept():
    rng = np.random.default_rng(0)
    assert kept_columns(with_ids(people(rng, 300) | noise(rng, 200, 900))) == {"name", *REAL}


def test_screening_spares_a_narrow_table_and_a_column_whose_kind_was_given():
    rng = np.random.default_rng(0)
    narrow = people(rng, 300) | noise(rng, WIDE - len(REAL), 900)
    assert kept_columns(with_ids(narrow)) == set(narrow)
    wide = with_ids(narrow | noise(rng, 20, 900))
    assert kept_columns(wide, {"x3": "category"}) == {"name", *REAL, "x3"}
    assert kept_columns(wide.take(rng.permutation(900)), rows_per_batch=130) == {"name", *REAL}


def test_a_member_of_the_default_that_is_far_off_is_moved_to_the_mean(tmp_path):
    stored = json.loads((ROOT / "coref_spark" / "default_model.json").read_text())
    sound, biased = stored["members"][0], copy.deepcopy(stored["members"][0])
    biased["pooled"]["structure"]["link"] += 3

    def constant(*members):
        (file := tmp_path / f"{len(members)}.json").write_text(json.dumps(stored | {"members": members}))
        run = coref_spark.resolve(EXAMPLE, config={"model": {"defaults": str(file)}})
        return run.manifest["model"]["weights"]["structure"]["link"]

    assert constant(biased, sound, sound) == approx(constant(sound) + 1, abs=0.01)
