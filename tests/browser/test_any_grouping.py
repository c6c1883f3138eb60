"""For random intentions: the page shows them, and its download makes `update` give exactly those.

Each test corrects the corrected run again, so that constraints are in force and must be withdrawn.
"""

import random

import pytest
from playwright.sync_api import expect

from tests.browser.steps import go, groups_of, links_of, move, partition, press, regrouped, tour, updated
from tests.support.commands import EXAMPLE, entity_of
from tests.support.inspecting import linked, resolved

NAMES = ["Ada Quill", "Ada Quill", "A. Quill", "Bo Zyx", "Bo Zyx", "Robert Zyx", "Cy Warp", "Cy Warpe"]
SHOWN = "Object.fromEntries(allMentions.map((one) => [one.id, entityNow(one).id]))"
# Does what the page's buttons do: a move, an answer about two mentions or a card, a mark, or an undo.
STEPS = """(draws) => {
  let refused = 0;
  for (const [kind, ...numbers] of draws) {
    const pick = (items, at = 0) => items[numbers[at] % items.length];
    const [one, other] = [0, 1].map((at) => pick(allMentions, at));
    const card = data.review.length ? groupsOf(pick(data.review)) : [one, other].map(alone);
    const relation = pick(["same", "different"], 2);
    const some = entityNow(one).mentions.filter((own, at) => own === one || (numbers[2] >> at) & 1);
    const strays = card[0].mentions.filter((own) => own !== card[0].core).slice(0, 1).map((own) => own.id);
    if (one === other) continue;
    refused += false === [
      () => take(moveStep(some, null)),
      () => take(moveStep(some, entityNow(other))),
      () => take(answerStep([one, other].map(alone), relation)),
      () => take(answerStep(card, relation)),
      () => take({ ...answerStep(card, relation), strays }),
      () => intent.steps.size && record(pick([...intent.steps.keys()]), null),
    ][kind]();
  }
  return refused;
}"""


def two_tables(folder, mode):
    """They share their ids, so the run's have prefixes."""
    left, right = ({str(at): name for at, name in enumerate(names)} for names in (NAMES, NAMES[1::2] + NAMES[2:3]))
    return linked(folder, left, right, mode)


def under_rules(folder):
    rng = random.Random(0)
    cells = ({"paper": f"p{rng.randrange(30)}", "orcid": rng.choice([None, None, None, "a", "b"])} for _ in range(64))
    rows = [{"mention_id": f"m{at}", "name": NAMES[at % len(NAMES)]} | own for at, own in enumerate(cells)]
    rows = [row | {"card": None} for row in rows]
    for at in range(0, 32, 2):
        rows[at] |= {"card": f"card {at % 16}", "paper": f"own {at}", "orcid": None}
    return resolved(folder, rows, "[features]\ndistinct = ['paper']\nagree = ['orcid']\nidentifies = ['card']")


def test_any_grouping_by_selecting_and_moving(visit, example_run, tmp_path):
    rng, run = random.Random(0), example_run
    mentions = sorted(id_ for group in rng.sample(sorted(map(sorted, groups_of(run))), 3) for id_ in group)
    for generation in range(2):
        groups = sorted(map(sorted, partition({id_: rng.randrange(4) for id_ in rng.sample(mentions, 8)})))
        page = visit(run, "entities")
        for first, *others in groups:
            move(page, [first])
            if others:
                move(page, others, to=first)
            if page.get_by_role("button", name="Clear").count():
                press(page, "Clear")
        intended, run = regrouped(run, *groups), updated(page, run, tmp_path / str(generation))
        assert partition(page.evaluate(SHOWN)) == groups_of(run) == intended


@pytest.mark.parametrize("mode", ["--one-to-one", "--reference"])
def test_any_links_by_moving_rows(visit, tmp_path, mode):
    rng, run = random.Random(1), two_tables(tmp_path, mode)
    for generation in range(2):
        page, links = visit(run, "entities"), links_of(run)
        for _ in range(4):
            pairs = [(left, right) for left in "01234567" for right in "01234"]
            left, right = rng.choice([pair for pair in pairs if pair not in links])
            links = {(one, other) for one, other in links if one != left and (other != right or mode == "--reference")}
            links.add((left, right))
            move(page, [f"left:{left}"], to=f"right:{right}")
        go(page, "links")
        expect(page.locator(".tile").nth(1)).to_have_text(f"{len(links)}links after your corrections")
        run = updated(page, run, tmp_path / str(generation))
        assert links_of(run) == links


def check_random_steps(visit, run, folder, seed):
    """Returns how many steps the page refused, and the runs before and after each update."""
    rng, refused, runs = random.Random(seed), 0, [run]
    for generation in range(3):
        page = visit(run, "corrections")
        draws = [[rng.randrange(6), *(rng.randrange(1 << 30) for _ in range(3))] for _ in range(25)]
        refused += page.evaluate(STEPS, draws)
        shown = page.evaluate(SHOWN)
        runs.append(run := updated(page, run, folder / str(generation)))
        entity = entity_of(run)
        assert partition({id_: entity[id_] for id_ in shown}) == partition(shown)
    for _ in tour(page):
        assert not any(word in page.inner_text("main") for word in ("NaN", "undefined", "null", "[object"))
    return refused, runs


@pytest.mark.parametrize("mode", [None, "--one-to-one", "--reference"])
def test_any_steps_on_two_tables(visit, tmp_path, mode):
    refused, _ = check_random_steps(visit, two_tables(tmp_path, mode), tmp_path, seed=2)
    assert bool(refused) == bool(mode)


@pytest.mark.parametrize("is_sampled", [False, True])
def test_any_steps_under_rules(visit, tmp_path, request, is_sampled):
    if is_sampled:
        request.getfixturevalue("sampled")
    refused, _ = check_random_steps(visit, under_rules(tmp_path), tmp_path, seed=3)
    assert refused


def test_any_steps_on_a_sample_take_the_other_mentions_along(visit, tmp_path, sampled):
    _, (first, *_, last) = check_random_steps(visit, resolved(tmp_path, EXAMPLE), tmp_path, seed=4)
    page, groups = visit(last, "entities"), groups_of(last)
    assert len(groups & groups_of(first)) > len(groups) / 3
    one, other = page.evaluate("openEntities.slice(0, 2).map((entity) => entity.id)")
    go(page, f"entities/{one}")
    page.get_by_placeholder("Find another to merge with").fill(other)
    press(page, "Merge")
    merged = [id_ for id_, entity in entity_of(last).items() if entity in (one, other)]
    expect(page.locator(".head")).to_contain_text(f"{len(merged)} mentions")
    assert len(merged) > 6 and groups_of(updated(page, last, tmp_path / "merged")) == regrouped(last, merged)
