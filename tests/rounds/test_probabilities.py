"""Confidence, links and exported pairs all state the shares of the odds among rivals."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import coref_spark as cs
from benchmarks.confidence import auc, calibration_error, judged
from coref_spark.kernels.buffers import packed
from coref_spark.kernels.parts import read_parts
from coref_spark.kernels.subtrees import NODE
from tests.support.commands import EXAMPLE, ROOT
from tests.support.inspecting import run_command

OTHERS = ["Ottoline Farquhar", "Barnaby Quillfeather", "Xiomara Zabaleta", "Ignatius Thornquist", "Yuki Drummond"]
NOVAKS = [f"r{n}" for n in range(5, 9)]


def table(side, names):
    return pd.DataFrame({"mention_id": [f"{side}{n}" for n in range(len(names))], "name": names})


def screened(mode, **options):
    return cs.link(
        table("l", [*OTHERS, "Peter Novak"]), table("r", OTHERS + ["Peter Novak"] * 4), **{mode: True}, **options
    )


def partners(run, left="l5"):
    return list(run.links.right_id[run.links.left_id == left])


@pytest.mark.parametrize("mode", ["reference", "one_to_one"])
def test_four_equal_rivals_share_the_odds_and_none_is_linked(mode):
    pairs = cs.export(run := screened(mode), pairs=True)
    own = pairs[pairs.left_id == "l5"]
    assert not partners(run) and list(own.right_id) == NOVAKS and not own.same_entity.any()
    assert own.probability.nunique() == 1 and 0.1 < own.probability.iloc[0] <= 0.25
    made = pairs[pairs.same_entity][["left_id", "right_id", "probability"]]
    assert len(made) == len(OTHERS) and made.to_numpy().tolist() == run.links.to_numpy().tolist()


@pytest.mark.parametrize("mode", ["reference", "one_to_one"])
def test_rivals_that_differ_only_in_what_a_row_lacks_share_the_odds(mode):
    cells = {"city": ["Prague", "Brno", "Vienna", "Graz"], "born": [f"19{n}0-0{n}-1{n}" for n in range(5, 9)]}
    run = cs.link(table("l", ["Peter Novak"]), table("r", ["Peter Novak"] * 4).assign(**cells), **{mode: True})
    assert run.links.empty and list(cs.export(run, pairs=True).probability) == pytest.approx([0.25] * 4, abs=0.02)


@pytest.mark.parametrize(("asking", "listed"), [(3, 2), (3, 4), (4, 3), (6, 4)])
def test_several_equal_rows_get_no_link_to_equal_rivals(asking, listed):
    left, right = (table(side, OTHERS + ["Peter Novak"] * n) for side, n in (("l", asking), ("r", listed)))
    pairs = cs.export(run := cs.link(left, right, reference=True), pairs=True).query("left_name == 'Peter Novak'")
    assert len(run.links) == len(OTHERS) and set(pairs.right_id) == set(NOVAKS[:listed])
    gone = cs.update(run, remove=NOVAKS[1:listed], config={"update": {"refresh_after": 9}})
    assert list(gone.links.right_id).count(NOVAKS[0]) == asking


def with_twins(**options):
    rows = pd.read_csv(EXAMPLE)
    listed = rows.drop_duplicates("entity_id")[["name", "context"]]
    return cs.link(rows[["mention_id", "name", "context"]], pd.concat([listed, listed[::2]]), reference=True, **options)


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_no_link_of_an_unfolded_tree_is_under_the_threshold(threshold):
    assert with_twins(threshold=threshold, config={"rounds": {"parts": 0}}).links.confidence.min() > threshold


def test_the_parts_follow_a_branch_that_is_lifted():
    run = with_twins()
    stored = run._stored()
    forest = stored.table("forest").collect()
    nodes, parts = packed(forest["nodes"], NODE).data, read_parts(forest, len(stored.job().layout))[0]
    assert list(parts.bags["count"][:, 0]) == list((nodes["span"][nodes["is_part"]] + 1) // 2)


@pytest.mark.parametrize("mode", ["reference", "one_to_one"])
def test_a_withheld_link_hides_no_listed_row_from_a_weaker_one(mode):
    left = table("l", [*OTHERS, "Peter Novak", "Pete Nowack"])
    pairs = cs.export(cs.link(left, table("r", OTHERS + ["Peter Novak"] * 3), **{mode: True}), pairs=True)
    assert list(pairs.right_id[pairs.left_id == "l6"]) == NOVAKS[:3]


def test_a_withheld_link_is_made_once_its_rivals_go_but_not_by_a_correction_elsewhere():
    run = screened("reference")
    assert len(partners(cs.update(run, threshold=0.1))) == 1
    apart = pd.DataFrame({"left": "l5", "right": NOVAKS[1:], "relation": "different"})
    corrected = cs.update(run, constraints=apart)
    offered = cs.export(corrected, pairs=True).query("left_id == 'l5'")
    assert not partners(corrected) and list(offered.right_id) == NOVAKS[:1] and offered.probability.iloc[0] > 0.5
    for kept in NOVAKS[:2]:
        gone = [novak for novak in NOVAKS if novak != kept]
        assert partners(cs.update(run, remove=gone, config={"update": {"refresh_after": 9}})) == [kept]


def test_a_join_with_no_rival_has_the_probability_of_its_score_at_any_threshold():
    rows = table("m", ["Ottoline Farquhar"] * 2)
    found = [cs.export(cs.resolve(rows, threshold=p), pairs=True).probability.item() for p in (0.5, 0.1, 0.9999)]
    assert found == pytest.approx([expit(cs.explain(cs.resolve(rows), "m0", "m1").score)] * 3, abs=1e-3)


def test_the_exported_joins_span_each_entity_and_the_near_misses_lie_between(example_run, tmp_path):
    run_command("export", example_run, "--pairs", "--out", tmp_path / "pairs.csv")
    pairs, rows = pd.read_csv(tmp_path / "pairs.csv"), cs.load(example_run).rows.set_index("mention_id")
    assert list(pairs.columns[:6]) == ["left_id", "right_id", "probability", "same_entity", "left_name", "right_name"]
    assert list(pairs.right_name) == list(pairs.right_id.map(rows.name)) and pairs.probability.is_monotonic_decreasing
    assert (pairs.same_entity == (pairs.left_id.map(rows.entity_id) == pairs.right_id.map(rows.entity_id))).all()
    assert pairs.same_entity.sum() == len(rows) - rows.entity_id.nunique() and 0 < (~pairs.same_entity).sum() < len(
        rows
    )


def test_an_update_keeps_the_pairs_of_what_it_does_not_reach(example_run):
    later = cs.update(example_run, pd.DataFrame({"mention_id": ["new"], "name": ["Xqzvy Wwkpt"]}))
    assert cs.export(later, pairs=True).equals(cs.export(example_run, pairs=True))


def test_a_run_of_an_earlier_format_exports_its_joins():
    with pytest.warns(cs.CorefWarning, match="no near misses"):
        assert cs.export(ROOT / "tests" / "fixtures" / "format-2" / "run", pairs=True).same_entity.any()


def test_both_engines_state_the_same_pairs(spark):
    local, distributed = (cs.export(screened("one_to_one", spark=own), pairs=True) for own in (None, spark))
    assert local.equals(distributed)


def test_misplaced_mentions_of_the_example_are_less_confident(example_run):
    assert auc(*judged(cs.load(example_run), pd.read_csv(EXAMPLE))) > 0.6


def test_the_measures():
    stated, right = np.repeat([0.25, 0.95], [4, 16]), np.repeat([False, True, False], [3, 16, 1])
    assert calibration_error(stated, right) == pytest.approx((0.25 + 0.25 + 7 * 0.05 + 0.45) / 10)
    assert auc(stated, right) == pytest.approx((15 * 3.5 + 1.5) / 64)
