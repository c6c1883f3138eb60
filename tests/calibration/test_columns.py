"""What is measured on an input without labels: the worth of each column, the prior, and which columns are noise."""

from math import isfinite

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

import coref_spark
from coref_spark.calibration.applying import calibrated
from coref_spark.calibration.behaviours import Weighting, prior_of
from coref_spark.calibration.screening import WIDE, without_idle_columns
from coref_spark.columns.column import Column
from coref_spark.columns.mentions import understand
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.settings.loading import settings_from
from tests.support.measuring import prepared, with_ids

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


def test_a_repeated_column_shares_its_weight():
    columns = people(np.random.default_rng(0), 200)
    once = calibration_of(with_ids(columns)).columns
    thrice = calibration_of(with_ids(columns | dict.fromkeys(("city", "place"), columns["town"]))).columns
    assert sum(thrice[name].share for name in ("town", "city", "place")) == approx(once["town"].share, 0.1)
    assert thrice["job"].share == approx(once["job"].share, 0.1)


def test_a_column_that_differs_between_sure_pairs_belongs_to_the_row():
    columns = people(rng := np.random.default_rng(0), 200)
    found = calibration_of(with_ids(columns | {"shuffled": rng.permutation(columns["job"])})).columns
    assert found["shuffled"] == Weighting("row")
    assert all(found[name].equal > 0.7 and found[name].different < -0.7 for name in REAL)


def test_sure_pairs_overrule_a_header_that_speaks_of_the_row():
    columns = people(rng := np.random.default_rng(0), 200)
    columns |= {"item": columns.pop("club"), "amount": rng.permutation(columns["job"])}
    found = calibration_of(with_ids(columns)).columns
    assert (found["item"].behaviour, found["amount"].behaviour) == ("attribute", "row")


@pytest.mark.parametrize(
    ("header", "kind", "behaviour"),
    [
        ("passport", "identifier", "key"),
        ("contact", "email", "handle"),
        ("mobile", "phone", "handle"),
        ("tel", "phone", "household"),
        ("city", "category", "household"),
        ("birth_city", "category", "attribute"),
        ("Latitude", "number", "position"),
        ("OrderDate", "date", "row"),
    ],
)
def test_the_kind_and_the_header_give_the_prior(header, kind, behaviour):
    assert prior_of(Column(header, kind)).behaviour == behaviour


def test_the_prior_falls_where_there_are_no_duplicates():
    single, repeated = (calibration_of(with_ids(people(np.random.default_rng(0), 600 // n, n))) for n in (1, 3))
    assert single.prior < -1 < 0.5 < repeated.prior


@pytest.mark.parametrize("rows", [1, 2, 6])
def test_a_few_rows_fall_back_on_the_priors(rows):
    found = calibration_of(with_ids(people(np.random.default_rng(0), rows, 1)))
    assert all(map(isfinite, found.traits.values())) and all(0 < chance < 1 for chance in found.chances.values())
    assert abs(found.prior) < 0.5 and all(found.columns[name].equal > 0.5 for name in found.columns)


def test_calibration_is_the_same_on_every_engine_and_in_any_order(engine):
    table = with_ids(people(rng := np.random.default_rng(0), 300))
    assert calibration_of(table.take(rng.permutation(len(table))), engine, 130) == calibration_of(table)


def kept_columns(table, kinds=None, rows_per_batch=None):
    settings = settings_from({"input": {"kinds": kinds or {}}})
    mentions = understand(LocalEngine().distribute(table, rows_per_batch), settings.input)
    kept = {column.name for column in without_idle_columns(mentions, settings).columns if column.kind != "ignored"}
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


def test_a_wide_table_without_duplicates_keeps_its_birth_dates_and_identifiers():
    rng = np.random.default_rng(0)
    born = rng.integers(-9000, 9000, 300).astype("datetime64[D]").astype(str)
    own = {"name": words(rng, 300), "dob": born, "ssn": rng.integers(10**8, 10**9, 300).astype(str)}
    assert kept_columns(with_ids(own | noise(rng, 30, 300))) == set(own)


@pytest.mark.parametrize(("sort", "traits"), [("person", (1, 0)), ("organisation", (0, 1)), ("title", (0, 0))])
def test_the_user_can_say_what_the_names_are(sort, traits):
    table = pa.table({"name": ["Ann Lee", "Mary Poe", "Acme Ltd"]})
    found = coref_spark.resolve(table, kinds={"name": sort}).manifest["calibration"]["traits"]
    assert (found["people"], found["organisations"]) == traits


@pytest.mark.parametrize("copies", [3, 60, 200])
def test_a_name_that_is_repeated_with_nothing_else_is_one_entity(copies):
    assert len(coref_spark.resolve(with_ids({"name": ["Ilse Varga", "Zenith Tools"] * copies})).entities) == 2
