"""The forest of a run of format 1, with its parts made again."""

import numpy as np
from pytest import approx

from coref_spark.engines.local.engine import LocalEngine
from coref_spark.kernels.buffers import packed
from coref_spark.kernels.parts import TOKEN
from coref_spark.migration import forest_of
from coref_spark.rounds.rows import SUBTREES, Subtrees
from coref_spark.rounds.stored import StoredRun
from coref_spark.store import open_run
from tests.support.commands import ROOT

RUN = str(ROOT / "tests" / "fixtures" / "format-1" / "run")


def test_the_rebuilt_forest_keeps_its_trees_and_each_part_has_its_own_mentions(engine):
    stored = StoredRun.open(engine, open_run(RUN))
    old, new = (forest.collect().sort_by("id") for forest in (stored.table("forest"), forest_of(stored)))
    kept = ["id", "size", "parts", "super", "nodes"]
    assert new.schema.names == SUBTREES.names and new.select(kept).to_pylist() == old.select(kept).to_pylist()
    assert not any(new["pending"].to_pylist()) and max(new["parts"].to_pylist()) > 1
    subtrees = Subtrees.read(new, len(stored.job().layout))
    spans, firsts = subtrees.nodes.data["span"], np.flatnonzero(subtrees.nodes.data["is_part"])
    assert np.diff(subtrees.row_starts).tolist() == old["parts"].to_pylist()
    assert subtrees.parts.bags["count"][:, 0].tolist() == [(spans[at : at + spans[at]] == 1).sum() for at in firsts]


def test_the_rebuilt_bags_are_those_that_were_stored():
    stored = StoredRun.open(LocalEngine(), open_run(RUN))
    old, new = (
        packed(forest.collect().sort_by("id")["tokens"], TOKEN)
        for forest in (stored.table("forest"), forest_of(stored))
    )
    assert new.starts.tolist() == old.starts.tolist()
    for before, after in zip(*(np.split(bags.data, bags.starts[1:-1]) for bags in (old, new)), strict=True):
        assert np.sort(after["id"]).tolist() == np.sort(before["id"]).tolist()
        assert np.sort(after["weight"]) == approx(np.sort(before["weight"]), abs=1e-4)
