"""Links on a report's page, and those that `update` makes of its download."""

import re

from playwright.sync_api import expect

from tests.browser.steps import go, links_of, move, open_pair, press, updated
from tests.support.commands import rows_of
from tests.support.inspecting import linked

BLUE, BLACK = "Nikon Coolpix S550 Blue", "Nikon Coolpix S550 Black"
PARTNER = "Nikon Coolpix S550 Digital Camera, Cool Blue"
LEFT = {"blue": BLUE, "black": BLACK, "case": "Sony Soft Carrying Case LCSCST", "kettle": "Breville Kettle SK500XL"}
RIGHT = {
    "camera": PARTNER,
    "bag": "Sony LCS-CSQ Camera Case",
    "jug": "Breville SK500XL Kettle",
    "pouch": "Sony Soft Case",
}
WRONG = [("black", "camera"), ("case", "bag"), ("kettle", "jug")]


def test_a_new_link_frees_the_row_that_had_the_partner(visit, tmp_path):
    run = linked(tmp_path, LEFT, RIGHT, "--one-to-one", WRONG)
    page = visit(run, f"search/{BLUE}")
    page.get_by_placeholder("Find another to link with").fill("camera")
    expect(pair := open_pair(page, "Other partners", PARTNER)).to_contain_text(f"Now linked to “{BLACK}”")
    press(pair, "Link them")
    expect(page.locator("#tray")).to_contain_text(f"“{BLACK}” lost its link")
    new = updated(page, run, tmp_path / "new")
    assert links_of(new) == {("blue", "camera"), *WRONG[1:]}
    page = visit(new, "changes")
    expect(page.locator(".tile")).to_have_text(["1link added", "1link removed"])
    press(open_pair(page, "Links removed", BLACK), "Link them")
    assert links_of(updated(page, new, tmp_path / "undone")) == set(WRONG)


def test_the_second_of_two_links_to_one_row_replaces_the_first(visit, tmp_path):
    apart = [(left, "camera", "different") for left in ("blue", "black")]
    run = linked(tmp_path, LEFT, RIGHT, "--one-to-one", WRONG[1:] + apart)
    page = visit(run, "entities")
    for name in (BLACK, BLUE):
        go(page, f"search/{name}")
        page.get_by_placeholder("Find another to link with").fill("camera")
        press(open_pair(page, "Other partners", PARTNER), "Link them")
    go(page, "corrections")
    expect(page.locator(".steps li", has_text="overruled")).to_contain_text(BLACK)
    assert links_of(updated(page, run, tmp_path / "new")) == {("blue", "camera"), *WRONG[1:]}


def test_a_row_that_is_freed_stays_free(visit, tmp_path):
    run = linked(tmp_path, LEFT, RIGHT, "--one-to-one", WRONG)
    page = visit(run, "links")
    expect(page.locator(".tile")).to_have_text(
        ["3links", "75%of 4 left rows have a link", "75%of 4 right rows have a link"]
    )
    press(open_pair(page, "Links", "LCSCST"), "Not a link")
    expect(page.locator(".tile").nth(1)).to_have_text("2links after your corrections")
    assert links_of(updated(page, run, tmp_path / "new")) == set(WRONG) - {("case", "bag")}


def test_a_row_moves_between_the_entries_of_a_reference_list(visit, tmp_path):
    given = [("blue", "camera"), *WRONG]
    page = visit(run := linked(tmp_path, LEFT, RIGHT, "--reference", given), "entities")
    move(page, ["black"], to="jug")
    move(page, ["bag", "pouch"])
    expect(page.get_by_role("alert")).to_contain_text("both rows of the right table")
    press(page, "Clear")
    move(page, ["pouch"], to="case")
    expected = {("blue", "camera"), ("black", "jug"), ("kettle", "jug"), ("case", "pouch")}
    assert links_of(updated(page, run, tmp_path / "new")) == expected


def test_a_link_has_one_confidence_and_its_rows_are_compared(visit, tmp_path):
    run = linked(
        tmp_path,
        {"1": "Quillfeather Marine Salvage", "2": "Bo Zyx"},
        {"1": "Cy Warp", "2": "QUILLFEATHER MARINE SALVAGE"},
        "--one-to-one",
    )
    (link,), page = rows_of(run, "links"), visit(run, "links")
    expect((pair := open_pair(page, "Links")).locator(".pill")).to_have_text(f"{link['confidence']:.2f}")
    expect(pair.locator(".agrees")).to_have_text(["Quillfeather Marine Salvage", "QUILLFEATHER MARINE SALVAGE"])
    pair.get_by_role("link").first.click()
    expect(page.locator(".detail .pill[title=Confidence]")).to_have_text([f"{link['confidence']:.2f}"])


def test_possible_matches_that_share_a_row_are_listed_and_one_is_taken(visit, tmp_path):
    right = dict.fromkeys("abcd", "Peter Quillfeather") | {"e": "Bo Ek"}
    run = linked(tmp_path, {"x": "Peter Quillfeather", "y": "Di Moss"}, right, "--reference")
    page = visit(run, "links")
    matches = page.locator(".card", has_text="Possible matches").locator(".links > li", has_text="Quillfeather")
    expect(matches.locator(".pill")).to_have_text([re.compile(r"0\.[0-2]\d\d")] * 4)
    for match in matches.all()[:2]:
        match.locator("summary").click()
        press(match, "Link them")
    expect(matches.locator("[aria-pressed=true]")).to_have_count(1)
    assert links_of(updated(page, run, tmp_path / "new")) == {("x", matches.nth(1).locator("code").last.inner_text())}
