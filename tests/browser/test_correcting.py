"""Answers and corrections on a report's page, and what `update` makes of their download."""

import re

from playwright.sync_api import expect

from tests.browser.steps import applied, download, unfold
from tests.commands import entity_of
from tests.inspecting import resolved

DENY_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('denied'); } })"


def groups_shown(page):
    while (more := page.locator(".group .more:visible")).count():
        more.first.click()
    return [group.locator("code").all_inner_texts() for group in page.locator(".group").all()]


def members(entity, mention):
    return {id_ for id_ in entity if entity[id_] == entity[mention]}


def test_an_answer_holds_for_the_groups_shown(visit, example_run, example_page, tmp_path):
    page = visit(example_page, "review")
    while min(map(len, (groups := groups_shown(page)))) < 2:
        page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Belongs in the other group").first.click()
    groups[1].append(groups[0].pop(1))
    page.keyboard.press("d")
    entity = applied(page, example_run, tmp_path)
    assert not {entity[id_] for id_ in groups[0]} & {entity[id_] for id_ in groups[1]}


def test_answers_and_the_place_outlast_a_reload(visit, example_run, example_page, tmp_path):
    page = visit(example_page, "review")
    left, right = groups_shown(page)
    for key in ("d", "ArrowLeft", "s", "u", "u"):
        page.keyboard.press(key)
    page.reload()
    expect(page.locator(".review h2").first).to_contain_text("Pair 4 of")
    expect(page.locator("#tray")).to_contain_text("1 answer")
    entity = applied(page, example_run, tmp_path)
    assert len({entity[id_] for id_ in left + right}) == 1


def test_two_tabs_add_to_each_other(visit, example_page):
    one, other = visit(example_page, "review/1"), visit(example_page, "review/10")
    for page in (one, one, other, one):
        page.keyboard.press("d")
    for page in (one, other):
        expect(page.locator("#tray")).to_contain_text("4 answers")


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


def test_split_take_out_and_merge_go_into_one_download(visit, example_run, example_page, tmp_path):
    before, page = entity_of(example_run), visit(example_page, "entities")
    for result in page.locator("a.result").all():
        result.click()
        expect(result).to_have_attribute("aria-current", "true")
        if page.locator(".tree details:not(.leaf)").count():
            break
    unfold(page)
    branch = page.locator(".tree details:not(.leaf)").first
    split = {leaf.get_attribute("title") for leaf in branch.locator(".leaf > summary").all()}
    branch.get_by_role("button", name="Split at this branch").first.click()
    rest = members(before, min(split)) - split
    own, other = [id_ for id_ in ("m001", "m003", "m004", "m007") if id_ not in split | rest][:2]
    page.evaluate("(id) => (location.hash = `entities/${id}`)", before[own])
    page.locator(".mentions li", has_text=own).get_by_role("button", name="Take this mention out").click()
    page.get_by_placeholder("Find another to merge with").fill(other)
    page.get_by_role("button", name="Merge").last.click()
    after = applied(page, example_run, tmp_path)
    assert not {after[id_] for id_ in split} & {after[id_] for id_ in rest}
    assert members(after, other) >= members(before, other) | members(before, own) - {own}
    assert after[own] != after[other]


def test_a_correction_withdraws_the_constraint_that_it_contradicts(visit, tmp_path):
    rows = [{"mention_id": id_, "name": name} for id_, name in (("a", "Ada Quill"), ("b", "Bo Zyx"))]
    run = resolved(tmp_path, rows, constraints=[("a", "b", "same")])
    page = visit(run, "entities")
    page.get_by_role("button", name="Take this mention out").first.click()
    assert len(set(applied(page, run, tmp_path).values())) == 2


def test_an_answer_that_contradicts_others_is_pointed_out(visit, tmp_path):
    rows = [{"mention_id": id_, "name": name} for id_, name in (("a", "Ada Quill"), ("b", "Bo Zyx"))]
    page = visit(resolved(tmp_path, rows), "entities")
    page.evaluate("""() => ["same", "different"].forEach((relation, time) =>
        record(relation, { key: relation, relation, left: ["a"], right: ["b"], time }))""")
    expect(page.locator("#tray")).to_contain_text("1 contradicts the others")
    page.get_by_role("link", name="2 answers").click()
    page.locator("li", has_text="This contradicts").get_by_role("button", name="Take back").click()
    expect(page.locator("#tray p")).to_have_text(re.compile("^1 answer$"))
