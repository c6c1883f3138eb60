"""An update of constraints alone changes only what it names."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import coref_spark as cs
from tests.support.commands import EXAMPLE, entity_of
from tests.support.resolving import partition

NAMES = ("Ottoline Farquhar", "Barnaby Quillfeather", "Xiomara Zabaleta", "Ignatius Thornquist")


def said(*rows):
    return pd.DataFrame(rows, columns=["left", "right", "relation"])


def groups(run):
    return partition(entity_of(run.path))


def links(run):
    return set(zip(run.links.left_id, run.links.right_id, strict=True))


def table(side, names):
    rows = [(f"{side}{n}", name, f"{name.replace(' ', '.')}@example.org") for n, name in enumerate(names)]
    return pd.DataFrame(rows, columns=["mention_id", "name", "email"])


@pytest.fixture(scope="module")
def run(example_run):
    return cs.load(example_run)


def largest(run):
    return sorted(map(sorted, groups(run)), key=lambda group: (-len(group), group))


def test_different_cuts_one_entity_in_two_and_same_joins_two_whole(run):
    first, second, third = largest(run)[:3]
    new = groups(cs.update(run, constraints=said((*first[:2], "different"), (second[0], third[0], "same"))))
    assert groups(run) - new == {frozenset(group) for group in (first, second, third)}
    assert len(new - groups(run)) == 3 and frozenset(second + third) in new


def test_a_row_that_confirms_the_run_changes_nothing(run):
    first, second = largest(run)[:2]
    new = cs.update(run, constraints=said((first[0], first[-1], "same"), (first[1], second[0], "different")))
    assert entity_of(new.path) == entity_of(run.path)


@pytest.mark.parametrize("seed", range(3))
def test_any_intended_grouping_is_what_results(run, seed):
    rng, old = np.random.default_rng(seed), largest(run)
    chosen = [old[at] for at in rng.choice(20, 4, replace=False)]
    mentions = np.concatenate(chosen)
    intended = [list(group) for group in np.array_split(rng.permutation(mentions), 3)]
    rows = [(group[0], other, "same") for group in intended for other in group[1:]]
    rows += [(one[0], other[0], "different") for one, other in combinations(intended, 2)]
    new = cs.update(run, constraints=said(*rows))
    assert groups(new) == groups(run) - set(map(frozenset, chosen)) | set(map(frozenset, intended))


def test_a_withdrawn_merge_is_undone_and_listed(run):
    by_name = run.rows.groupby("name").mention_id.first()
    pair = by_name["Ingrid Sørensen"], by_name["Margaret Thornbury"]
    merged = cs.update(run, constraints=said((*pair, "same")))
    undone = cs.update(merged, constraints=said((*pair, "withdraw")))
    assert len(groups(merged)) == len(groups(run)) - 1 and groups(undone) == groups(run)
    assert undone.table("withdrawn")[["left", "right", "relation"]].equals(said((*pair, "same")))


def test_a_correction_leaves_the_rest_of_a_given_number_of_entities():
    run = cs.resolve(EXAMPLE, entities=20)
    first = largest(run)[0]
    assert groups(run) - groups(cs.update(run, constraints=said((*first[:2], "different")))) == {frozenset(first)}


def test_rows_that_a_new_link_frees_stay_free():
    run = cs.link(table("l", NAMES), table("r", NAMES), one_to_one=True)
    assert links(run) == {(f"l{n}", f"r{n}") for n in range(4)}
    new = cs.update(run, constraints=said(("l0", "r1", "same"), ("l2", "r2", "different")))
    assert links(new) == {("l0", "r1"), ("l3", "r3")}


@pytest.mark.parametrize("named", ["l0", "l4", "l5"])
def test_the_other_links_of_a_reference_row_stay(named):
    run = cs.link(table("l", [*NAMES, NAMES[0], NAMES[0]]), table("r", NAMES), reference=True)
    others = links(run) - {(named, "r0")}
    assert len(others) == 5
    assert links(cs.update(run, constraints=said((named, "r0", "different")))) == others
    assert links(cs.update(run, constraints=said((named, "r1", "same")))) == others | {(named, "r1")}
