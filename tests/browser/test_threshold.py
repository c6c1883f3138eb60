"""The threshold view, against the runs that its command gives."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import go
from tests.support.commands import ROOT, entity_of, manifest_of
from tests.support.inspecting import run_command


def followed(page, run, out, threshold):
    """The count that the page gives for a threshold, once its command has given one in the stated range."""
    page.get_by_role("slider").fill(str(threshold))
    _, *words = page.locator(".outcome code").inner_text().split()
    run_command(*({"RUN": run, "NEW_RUN": out}.get(word, word) for word in words))
    said, counts = page.locator(".outcome").inner_text(), manifest_of(out)["counts"]
    count = int(re.search(r": (?:about )?(\d+)", said)[1])
    least, most = map(int, re.search(r"between (\d+) and (\d+)", said).groups()) if "about" in said else (count, count)
    assert least <= counts.get("links", counts["entities"]) <= most
    return count


@pytest.mark.parametrize("threshold", [15, 90])
def test_the_command_gives_about_as_many_entities_as_the_page_said(
    visit, example_run, example_page, tmp_path, threshold
):
    page, before = visit(example_page, "threshold"), len(set(entity_of(example_run).values()))
    expect(page.locator(".outcome h1")).to_have_text(f"At 0.5: {before} entities")
    said = followed(page, example_run, tmp_path / "new", threshold)
    after = manifest_of(tmp_path / "new")["counts"]["entities"]
    assert said == pytest.approx(after, rel=0.1) and abs(said - after) < abs(before - after)
    expect(visit(tmp_path / "new", "threshold").locator(".outcome h1")).to_have_text(
        f"At {threshold / 100}: {after} entities"
    )


def test_the_pairs_are_the_runs_own_on_either_side_and_the_place_is_kept(visit, example_run, example_page, tmp_path):
    run_command("export", example_run, "--pairs", "--out", tmp_path / "pairs.csv")
    with (tmp_path / "pairs.csv").open(encoding="utf-8") as file:
        known = sorted(
            float(row["probability"]) for row in csv.DictReader(file) if row["same_entity"].lower() == "true"
        )
    page = visit(example_page, "threshold")
    page.get_by_role("slider").fill("90")
    go(page, "model")
    page.go_back()
    expect(page.locator(".outcome h1")).to_contain_text("At 0.9")
    above, below = (page.locator(".card", has_text=title).locator(".pill") for title in ("Just above", "Just below"))
    expected = [value for value in known if value > 0.9][:5] + [value for value in known if value <= 0.9][::-1][:2]
    shown = above.all_inner_texts() + below.all_inner_texts()[:2]
    assert list(map(float, shown)) == pytest.approx(expected, abs=0.0006)


@pytest.mark.parametrize("mode", ["--one-to-one", "--reference"])
def test_the_command_gives_about_as_many_links_as_the_page_said(visit, tmp_path, mode):
    with (ROOT / "examples" / "customers.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    right = {row["entity_id"]: row for row in rows}
    left = {row["entity_id"]: row for row in rows if row not in right.values()}
    for name, table in (("left", left), ("right", right)):
        lines = (f"{row['mention_id']},{row['first_name']} {row['last_name']},{row['city']}" for row in table.values())
        (tmp_path / f"{name}.csv").write_text("\n".join(["mention_id,name,city", *lines]), encoding="utf-8")
    run_command("link", tmp_path / "left.csv", tmp_path / "right.csv", mode, "--out", run := tmp_path / "run")
    said = followed(visit(run, "threshold"), run, tmp_path / "new", 99)
    before, after = (manifest_of(one)["counts"]["links"] for one in (run, tmp_path / "new"))
    assert abs(said - after) <= (2 if mode == "--reference" else 0) and after < before
