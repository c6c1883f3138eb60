"""Ceilings on the work of a run. The counts are exact, so a change that gives speed back fails here without a clock.

Each ceiling is about a tenth above what the run takes. Lower one when a change earns it.
"""

import json
from collections import Counter
from functools import cache
from unittest.mock import patch

import pytest

from benchmarks.synthetic import write_mentions
from coref_spark.cli import main
from coref_spark.rounds.forest import ShardedForest
from tests.support.commands import EXAMPLE, result

MENTIONS = 6000
CEILINGS = {
    "zipf": {"candidates": 1.25, "screened": 14.5, "scored": 4.1, "proposed": 0.8},
    "records": {"candidates": 2.25, "screened": 7.2, "scored": 4.8},
}
"""For each mention."""
TRAFFIC = {
    "zipf": {"shuffled_rows": 25.5, "shuffled_bytes": 2750, "stored_bytes": 2600},
    "records": {"shuffled_rows": 47, "shuffled_bytes": 3950, "stored_bytes": 3650},
}


@pytest.fixture(scope="module")
def manifest_of(tmp_path_factory):
    @cache
    def resolved(shape):
        folder = tmp_path_factory.mktemp(shape)
        write_mentions(folder / "mentions.parquet", MENTIONS, shape)
        assert main(["resolve", str(folder / "mentions.parquet"), "--out", str(folder / "run"), "--quiet"]) == 0
        return json.loads((folder / "run" / "manifest.json").read_text())

    return resolved


def above(counts, ceilings):
    totals = sum(map(Counter, counts), Counter())
    assert all(totals[name] for name in ceilings)
    return {name: totals[name] / MENTIONS for name, most in ceilings.items() if totals[name] > most * MENTIONS}


@pytest.mark.parametrize("shape", CEILINGS)
def test_few_pairs_are_scored(manifest_of, shape):
    rounds = manifest_of(shape)["rounds"]
    assert not above(rounds, CEILINGS[shape])
    assert all(done["rejected"] >= 0 for done in rounds)


@pytest.mark.parametrize("shape", TRAFFIC)
def test_little_is_shuffled_or_stored(manifest_of, shape):
    assert not above(manifest_of(shape)["traffic"].values(), TRAFFIC[shape])


@pytest.mark.parametrize("shape", CEILINGS)
def test_a_round_in_which_little_moves_costs_little(manifest_of, shape):
    first, second, *_, last = manifest_of(shape)["rounds"]
    assert last["stored_bytes"] < first["stored_bytes"] / 10
    assert last["shuffled_bytes"] < second["shuffled_bytes"] / 4 and last["scored"] < second["scored"] / 4


def test_gathering_the_live_subtrees_in_every_round_changes_nothing(example_run, tmp_path, monkeypatch):
    monkeypatch.setattr("coref_spark.rounds.loop._MOST_HELD", 0)
    with patch.object(ShardedForest, "gathered", autospec=True, side_effect=ShardedForest.gathered) as gathered:
        assert main(["resolve", str(EXAMPLE), "--out", str(tmp_path / "run"), "--quiet"]) == 0
    assert sum(call.args[1].endswith("gathered") for call in gathered.call_args_list) > 1
    assert result(tmp_path / "run") == result(example_run)
