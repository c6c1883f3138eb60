"""Corrections on a report's page, and the entities that `update` makes of their download."""

import csv
import re

import pytest
from playwright.sync_api import expect

from coref_spark.views import report
from tests.browser.steps import download, go, groups_of, move, press, regrouped, select, unfold, updated
from tests.support.commands import EXAMPLE, ROOT, entity_of
from tests.support.inspecting import resolved

DENY_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('denied'); } })"


def groups_shown(page):
    while (more := page.locator(".group .more:visible")).count():
        more.first.click()
    return [group.locator("code").all_inner_texts() for group in page.locator(".group").all()]


def members(run, mention):
    return next(group for group in groups_of(run) if mention in group)


def true_members(entity):
    with EXAMPLE.open(encoding="utf-8") as file:
        return [row["mention_id"] for row in csv.DictReader(file) if row["entity_id"] == entity]


def test_selected_mentions_become_one_entity_and_nothing_else_changes(visit, tmp_path):
    novelist, surgeon = true_members("whitlock-novelist"), true_members("whitlock-surgeon")
    run = resolved(tmp_path, EXAMPLE, constraints=[(surgeon[0], other, "same") for other in surgeon[1:] + novelist])
    move(page := visit(run, "entities"), novelist)
    page.get_by_role("link", name="see the result").click()
    expect(page.locator(".intended summary > .muted")).to_have_text(["7 mentions"] * 2)
    assert groups_of(updated(page, run, tmp_path / "new")) == regrouped(run, novelist, surgeon)


def test_a_branch_a_move_and_a_merge_go_into_one_download(visit, example_run, example_page, tmp_path):
    page = visit(example_page, "entities")
    for result in page.locator("a.result").all():
        result.click()
        expect(result).to_have_attribute("aria-current", "true")
        if page.locator(".tree details:not(.leaf)").count():
            break
    unfold(page)
    branch = page.locator(".tree details:not(.leaf)").first
    split = {leaf.get_attribute("title") for leaf in branch.locator(".leaf > summary").all()}
    press(branch, "Split this off")
    expect(page.locator(".head")).to_contain_text("as you have corrected it")
    own, other = [id_ for id_ in ("m001", "m003", "m004", "m007") if id_ not in members(example_run, min(split))][:2]
    go(page, f"search/{own}")
    page.get_by_placeholder("Find another to merge with").fill(other)
    press(page, "Merge")
    move(page, [own], to=min(split))
    merged = members(example_run, own) | members(example_run, other)
    assert groups_of(updated(page, example_run, tmp_path / "new")) == regrouped(example_run, merged, split | {own})


def test_any_step_can_be_undone(visit, example_run, example_page, tmp_path):
    page = visit(example_page, "entities")
    for id_ in ("m001", "m004", "m007"):
        move(page, [id_])
    press(page, "Undo")
    go(page, "corrections")
    press(page.locator(".steps li", has_text="Siobhan"), "Undo this")
    assert groups_of(updated(page, example_run, tmp_path / "new")) == regrouped(example_run, ["m004"])
    move(page, ["m004"], to=min(members(example_run, "m004") - {"m004"}))
    expect(page.get_by_role("button", name="Download constraints")).to_be_disabled()


def test_a_merge_is_undone_in_the_next_report(visit, tmp_path):
    run = resolved(tmp_path, ROOT / "examples" / "customers.csv", constraints=[("c092", "c065", "different")])
    move(page := visit(run, "entities"), members(run, "c092"), to="c065")
    merged = updated(page, run, tmp_path / "merged")
    assert len(groups_of(merged)) == len(groups_of(run)) - 1
    page = visit(merged, "changes")
    expect(page.locator(".tile")).to_have_text(["1merged"])
    press(page, "Undo this change")
    assert groups_of(updated(page, merged, tmp_path / "undone")) == groups_of(run)


def test_merged_entities_stay_branches_through_later_merges(visit, example_run, tmp_path):
    groups = sorted(map(sorted, groups_of(example_run)), key=lambda group: (-len(group), group))
    first, second, third = groups[0], *[group for group in groups if len(group) > 1][-2:]
    run = example_run
    for step, group in enumerate((second, third)):
        move(page := visit(run, "entities"), group, to=first[0])
        run = updated(page, run, tmp_path / str(step))
    unfold(page := visit(run, f"search/{first[0]}"))
    branch = page.locator(".tree details:not(.leaf)", has=page.locator(f'.leaf > summary[title="{second[0]}"]'))
    press(branch, "Split this off")
    assert groups_of(updated(page, run, tmp_path / "split")) == regrouped(run, second)


@pytest.mark.parametrize(
    ("rule", "words"),
    [("distinct = ['paper']", "have the same paper"), ("agree = ['orcid']", "differ in orcid")],
)
def test_a_move_that_breaks_a_rule_is_refused_in_the_readers_words(visit, tmp_path, rule, words):
    rows = [{"mention_id": id_, "name": "Ada Quill", "paper": "p1", "orcid": id_} for id_ in "ab"]
    select(page := visit(resolved(tmp_path, rows, f"[features]\n{rule}"), "entities"), "a")
    press(page, "Move to…")
    page.get_by_placeholder("Search for an entity").fill("Quill")
    expect(page.locator("dialog .result")).to_be_disabled()
    expect(page.locator("dialog")).to_contain_text(words)
    press(page, "Cancel")
    select(page, "b")
    press(page, "Move to a new entity")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(f"That cannot be done. “Ada Quill” .* {words}"))
    expect(page.get_by_role("button", name="Download constraints")).to_have_count(0)


@pytest.mark.parametrize("ids", [["007", "7", " 7", "null", 'é,"x"', "'a"], ["=a", "'=a", "a\nb"], ["'=a", "b"]])
def test_any_id_comes_back_exactly(visit, tmp_path, ids):
    run = resolved(tmp_path, [{"mention_id": id_, "name": "bdfgkm"[at] * 5} for at, id_ in enumerate(ids)])
    (page := visit(run, "entities")).evaluate("select(allMentions)")
    press(page, "Move to a new entity")
    assert groups_of(updated(page, run, tmp_path / "new")) == {frozenset(ids)}


def test_marks_on_a_card_are_kept_and_the_download_is_as_the_screen(visit, example_run, example_page, tmp_path):
    page = visit(example_page, "review")
    while min(map(len, (groups := groups_shown(page)))) < 3:
        page.keyboard.press("ArrowRight")
    marks = page.get_by_role("button", name="Belongs in the other group")
    marks.first.click()
    for key in ("ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    page.reload()
    expect(marks.first).to_have_attribute("aria-pressed", "true")
    for key in ("d", "ArrowLeft"):
        page.keyboard.press(key)
    marks.first.click()
    marks.nth(1).click()
    groups[1].append(groups[0].pop(2))
    entity = entity_of(updated(page, example_run, tmp_path / "new"))
    left, right = ({entity[id_] for id_ in group} for group in groups)
    assert len(left) == len(right) == 1 and left != right


def test_answers_outlast_going_back_going_on_and_a_reload(visit, example_run, example_page, tmp_path):
    page = visit(example_page, "review")
    left, right = groups_shown(page)
    for key in ("d", "ArrowLeft", "s", "d", "ArrowLeft", "ArrowLeft", "u", "u", "u"):
        page.keyboard.press(key)
    page.reload()
    expect(page.locator(".review h2").first).to_contain_text("Pair 4 of")
    expect(page.locator(".review")).to_contain_text("2 answered")
    go(page, "review/2")
    press(page, "Take back")
    assert members(updated(page, example_run, tmp_path / "new"), left[0]) >= {*left, *right}


def test_a_branch_that_is_the_same_as_another_entity_goes_over_alone(visit, example_run, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "QUESTIONS", 60)
    page = visit(example_run, "review")
    while sorted(re.findall(r": (all|part) of", page.locator(".review").inner_text())) != ["all", "part"]:
        expect(page.locator(".group")).to_have_count(2)
        page.keyboard.press("ArrowRight")
    left, right = groups_shown(page)
    page.keyboard.press("s")
    assert groups_of(updated(page, example_run, tmp_path / "new")) == regrouped(example_run, left + right)


def test_two_tabs_add_to_each_other(visit, example_page):
    one, other = visit(example_page, "review/1"), visit(example_page, "review/10")
    for page in (one, one, other, one):
        page.keyboard.press("d")
    for page in (one, other):
        expect(page.locator("#tray")).to_contain_text("4 steps")


def test_without_storage_the_page_says_so_and_still_downloads(visit, example_page, tmp_path):
    page = visit(example_page, "review", first=DENY_STORAGE)
    page.keyboard.press("d")
    expect(page.locator("#tray")).to_contain_text("does not keep them")
    assert '"different"' in download(page, tmp_path).read_text()


def test_the_next_pair_opens_at_the_top_and_the_button_keeps_the_focus(visit, example_page):
    page = visit(example_page, "review")
    page.set_viewport_size({"width": 400, "height": 600})
    page.get_by_role("button", name="Different").focus()
    for number in (2, 3):
        assert page.evaluate("(scrollTo(0, 300), scrollY)") > 0
        page.keyboard.press("Enter")
        expect(page.locator(".review h2").first).to_contain_text(f"Pair {number} of")
        assert page.evaluate("scrollY") == 0
