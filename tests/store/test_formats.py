"""Every release must open the runs and models of every format before it. scripts/make_fixtures.py wrote these."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import coref_spark as cs
from coref_spark.api.lookup import lookup
from coref_spark.cli import main
from coref_spark.constraints.leaves import constrained_leaves
from coref_spark.constraints.pairs import Constraints
from coref_spark.constraints.ties import find_ties
from coref_spark.engines.local.engine import LocalEngine
from coref_spark.evidence.prepared import prepare
from coref_spark.identity.lineage import follow_ids
from coref_spark.kernels.parts import PART_COLUMNS, TOKEN, VALUE
from coref_spark.migration import open_migrated
from coref_spark.rounds.stored import StoredRun
from coref_spark.scoring.model import Model
from coref_spark.store import FORMAT_VERSION
from tests.support.commands import EXAMPLE, entity_of, manifest_of, rows_of
from tests.support.updating import PEOPLE, Runs, check_changes, check_whole

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request):
    return FIXTURES / f"format-{request.param}"


def opened(run):
    return StoredRun.open(LocalEngine(), open_migrated(str(run)))


def test_a_stored_run_is_updated(folder, tmp_path):
    old = folder / "run"
    before = entity_of(old)
    new = Runs(tmp_path).update(old, [PEOPLE[0] | {"mention_id": "again"}])
    assert not manifest_of(new)["update"]["refreshed"] and len(rows_of(new, "constraints")) == 3
    check_whole(new, [*before, "again"])
    check_changes(old, new)
    assert entity_of(new)["again"] in before.values()


def test_a_stored_run_is_looked_up(folder):
    stored, (retired, *_) = opened(folder / "run"), rows_of(folder / "run", "lineage")
    matches = lookup(folder / "run", {name: PEOPLE[0][name] for name in ("name", "context")})
    assert entity_of(folder / "run")["m001"] in list(matches["entity_id"])
    assert follow_ids(stored, [retired["entity_id"]]) == [retired["successor_id"]]


def test_a_stored_run_is_explained_with_the_scores_that_it_stored(folder):
    leaves = defaultdict(list)
    for node in rows_of(folder / "run", "tree"):
        if node["mention_id"] and node["entity_id"]:
            leaves[node["parent_id"]].append(node["mention_id"])
    explained = [cs.explain(folder / "run", *pair) for pair in leaves.values() if len(pair) == 2]
    scored = [each for each in explained if each.stored_score is not None]
    assert len(scored) > 3
    assert [each.score for each in scored] == pytest.approx([each.stored_score for each in scored], abs=0.01)


def test_a_stored_run_is_scored_exported_and_reported(folder, tmp_path):
    run, before = folder / "run", entity_of(folder / "run")
    assert cs.evaluate(run, EXAMPLE)["labelled_mentions"] == len(before)
    assert main(["export", str(run), "--out", str(tmp_path / "rows.parquet")]) == 0
    assert {row["mention_id"]: row["entity_id"] for row in rows_of(tmp_path, "rows.parquet")} == before
    assert main(["report", str(run), "--gold", str(EXAMPLE), "--out", str(tmp_path / "page.html")]) == 0
    assert (tmp_path / "page.html").stat().st_size


def test_a_stored_run_hands_on_its_ids(folder, tmp_path):
    old, runs = folder / "run", Runs(tmp_path)
    refreshed = runs.update(old, remove=["m002"], config="update.refresh_after = 0")
    assert manifest_of(refreshed)["update"]["refreshed"]
    for new in (refreshed, runs.resolve(PEOPLE[:64], "--ids-from", old)):
        check_changes(old, new)
        assert len(set(entity_of(new).values()) & set(entity_of(old).values())) > 20


def test_a_mention_s_bags_are_what_the_run_stored():
    """If not, new mentions would match stored ones wrongly and in silence: that takes a new format.

    The bags of earlier formats are never read, but made again.
    """
    stored = opened(FIXTURES / f"format-{FORMAT_VERSION}" / "run")
    constraints, parts = Constraints.stored(stored.table("constraints")), ["id", *(name for name, _ in PART_COLUMNS)]
    prepared = prepare(stored.table("mentions"), stored.job().reader)
    ties = find_ties(stored.engine, constraints, stored.table("mentions"), stored.job().reader, warn=False)
    leaves = constrained_leaves(stored.engine, stored.job(), prepared, stored.statistics(), constraints, ties)
    leaves, forest = leaves.collect(), stored.table("forest").collect()
    alone = forest.filter(np.array(forest["size"]) == 1).select(parts).to_pylist()
    made = {row["id"]: row for row in leaves.select(parts).to_pylist()}
    assert alone
    for row in alone:
        assert len(row["names"]) == len(made[row["id"]]["names"]) and len(row["words"]) == len(made[row["id"]]["words"])
        assert row["bags"] == made[row["id"]]["bags"] and token_ids(row) == token_ids(made[row["id"]])
        assert value_ids(row) == value_ids(made[row["id"]])


def value_ids(row):
    return np.frombuffer(row["values"], VALUE)[["id", "variant", "head"]].tolist()


def token_ids(row):
    return sorted(np.frombuffer(row["tokens"], TOKEN)["id"])


def test_a_stored_model_resolves_with_all_its_weights(folder, tmp_path):
    model = Model.load(str(folder / "model.json"))
    run = Runs(tmp_path).resolve(PEOPLE, "--model", folder / "model.json")
    applied = opened(run).model.weights
    assert all(
        applied[group][name] == weight for group in model.weights for name, weight in model.weights[group].items()
    )
