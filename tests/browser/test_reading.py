"""Reading a report in a browser."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from coref_spark.views.report import choosing
from tests.browser.steps import applied, download, tour, unfold
from tests.commands import entity_of, rows_of
from tests.inspecting import resolved, run_command

MARKUP = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!-- $data'
CONTRASTS = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((total, part, at) => total + part * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (node) => getComputedStyle(node).backgroundColor.endsWith(", 0)") ? behind(node.parentElement)
    : getComputedStyle(node).backgroundColor;
  return [...document.querySelectorAll("main :is(i, small, dt, .muted, .note, .pill, a)")]
    .map((node) => light(behind(node)) / light(getComputedStyle(node).color));
}"""


@pytest.mark.parametrize("width", [360, 1400])
def test_every_section_fits_the_screen_and_can_be_read(visit, example_page, width):
    page = visit(example_page)
    page.set_viewport_size({"width": width, "height": 800})
    expect(page.locator(".tile").first).to_have_text("293mentions")
    expect(page.locator(".notice")).to_have_count(0)
    for _ in tour(page):
        assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
        assert min(page.evaluate(CONTRASTS)) >= 4.5
    assert page.locator("nav a").all_inner_texts() == ["Overview", "Entities", "Accuracy", "Review", "Model"]


def test_the_overview_says_how_far_to_trust_the_run_and_leads_to_the_doubtful(visit, example_run, example_page):
    page, rows, misplaced = visit(example_page), rows_of(example_run, "assignments"), {}
    for row in rows:
        misplaced[row["entity_id"]] = misplaced.get(row["entity_id"], 0) + 1 - row["confidence"]
    expect(page.locator(".trust")).to_contain_text(
        f"about {100 - 100 * sum(misplaced.values()) / len(rows):.0f} in 100"
    )
    page.locator(".card", has_text="Most doubtful").get_by_role("link").first.click()
    assert misplaced[page.locator(".head code").inner_text()] > max(misplaced.values()) - 0.1


def test_search_then_unfold_an_entity(visit, example_run, example_page):
    entity = next(row for row in rows_of(example_run, "entities") if row["entity_id"] == entity_of(example_run)["m004"])
    page = visit(example_page, "entities")
    page.get_by_role("searchbox").first.press_sequentially("santos MARIA")
    assert not [text for text in page.locator("a.result").all_inner_texts() if "Santos" not in text]
    expect(page.locator(".head h1")).to_contain_text("Santos")
    page.locator(f"a.result[href*={entity['entity_id']}]").click()
    expect(page.locator(".head code")).to_have_text(entity["entity_id"])
    assert page.locator(".chip").all_inner_texts() == entity["aliases"]
    marks = page.locator(".mentions mark").all_inner_texts()
    assert len(marks) == entity["size"] and set(marks) == {entity["name"], *entity["aliases"]}
    unfold(page)
    expect(page.locator(".leaf:visible")).to_have_count(entity["size"])
    (leaf := page.locator(".leaf > summary[title=m004]")).scroll_into_view_if_needed()
    place = leaf.bounding_box()
    leaf.click()
    expect(page.locator(".leaf[open] code")).to_have_text("m004")
    assert leaf.bounding_box() == place


@pytest.mark.parametrize(("query", "name"), [("Voss, Daniel", "Voss"), ("O’Malley", "O'Malley")])
def test_punctuation_does_not_count_and_namesakes_are_told_apart(visit, example_page, query, name):
    page = visit(example_page, f"search/{query}")
    expect(page.locator("a.result").first).to_contain_text(name)
    hints = page.locator("a.result small").all_inner_texts()
    assert all(hints) and len(set(hints)) == len(hints)


def test_a_search_outlasts_a_reload_and_back_returns_to_it(visit, example_page):
    page = visit(example_page, "search/100%")
    expect(box := page.get_by_role("searchbox").first).to_have_value("100%")
    expect(page.locator(".detail")).to_contain_text("No entity matches.")
    box.fill("Voss")
    first = page.locator(".head code").inner_text()
    page.locator("a.result").nth(1).click()
    expect(page.locator(".head code")).not_to_have_text(first)
    page.reload()
    expect(box).to_have_value("Voss")
    page.evaluate("history.back()")
    expect(page.locator(".head code")).to_have_text(first)
    expect(box).to_have_value("Voss")


def test_an_error_shows_its_join_and_leads_to_its_true_entities(visit, tmp_path):
    texts = {"a": "plays the oboe in Lyon", "b": "plays the oboe in Lyon", "c": "mends nets"}
    rows = [{"mention_id": id_, "name": "Ada Quillfeather", "context": text} for id_, text in texts.items()]
    rows = [row | {"entity_id": true} for row, true in zip(rows, ("one", "two", "two"), strict=True)]
    run = resolved(tmp_path, rows, constraints=[("b", "c", "different")])
    page = visit(run, "accuracy", "--gold", tmp_path / "rows.parquet")
    expect(page.locator(".why > summary")).to_have_text(
        [re.compile("1 and 1 was made"), re.compile("2 and 1 was declined")]
    )
    page.locator(".why > summary").first.click()
    expect(page.locator(".why dd", has_text="oboe").first).to_be_visible()
    page.get_by_role("link", name="two", exact=True).first.click()
    expect(page.locator(".note").first).to_contain_text("2 mentions of this true entity, in 2 entities")
    page.locator(".card", has_text="1 of its 2").locator("h2 a").click()
    expect(page.locator(".tree .labels")).to_have_count(2)
    assert sorted(page.locator(".tree .labels").all_inner_texts()) == ["one", "two"]


def test_what_an_update_changed_and_where_old_ids_lead(visit, tmp_path):
    names = {"a": "Ada Quill", "b": "Ada Quill", "c": "Bo Zyx", "d": "Cy Warp"}
    run = resolved(
        tmp_path, [{"mention_id": id_, "name": name} for id_, name in names.items()], constraints=[("a", "b", "same")]
    )
    files = {
        "more": "mention_id,name\nnew,Quillon Ur",
        "gone": "mention_id\nd",
        "pairs": "left,right,relation\na,c,same",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    options = ("--remove", tmp_path / "gone.csv", "--constraints", tmp_path / "pairs.csv", "--out", tmp_path / "new")
    run_command("update", run, tmp_path / "more.csv", *options)
    page, old = visit(tmp_path / "new", "changes"), entity_of(run)
    said = ("from 2 to 3 mentions", "Bo Zyx went into", "Bo Zyx c came from Bo Zyx", "new was added")
    for text in (*said, "A mention was removed", "1 constraint is new", "Ada Quill a = Bo Zyx c"):
        expect(page.locator("main")).to_contain_text(text)
    assert "Cy Warp" not in page.content()
    for id_, fate, shown in ((old["c"], "merged into", [old["a"]]), (old["d"], "removed", []), ("e1", "is not", [])):
        page.evaluate("(id) => (location.hash = `entities/${id}`)", id_)
        expect(page.get_by_role("alert")).to_contain_text(fate)
        assert page.locator(".head code").all_inner_texts() == shown


def test_records_are_a_table_with_agreeing_and_differing_cells(visit, tmp_path):
    towns = {"a": "Lyon", "b": "LYON", "c": "Oslo", "d": "Lyon"}
    rows = [{"mention_id": id_, "name": "Ada Quill", "town": town} for id_, town in towns.items()]
    run = resolved(tmp_path, rows, constraints=[("a", "b", "same"), ("a", "c", "same")])
    page = visit(run, f"entities/{entity_of(run)['a']}")
    expect(page.locator(".records td.differs")).to_have_text(["Oslo"])
    assert {"Lyon", "LYON", "Ada Quill"} == set(page.locator(".records td.agrees").all_inner_texts())
    page.get_by_role("link", name="Review").click()
    row = page.locator(".comparison tr", has_text="town")
    expect(row.locator(".differs")).to_have_text(["Oslo"])
    expect(row.locator("td").last).to_have_text(re.compile(r"(for|against|hardly at all)[+−]\d"))


def test_a_graph_shows_the_edges_of_merged_nodes(visit, tmp_path):
    rows = [
        {"mention_id": id_, "name": name} for id_, name in zip("abc", ("Ada Quill", "A. Quill", "Lyon"), strict=True)
    ]
    (tmp_path / "edges.csv").write_text("source,target,relation\na,c,lives in\nb,c,lives in\n")
    run = resolved(tmp_path, rows, constraints=[("a", "b", "same")], options=("--edges", tmp_path / "edges.csv"))
    page = visit(run, f"entities/{entity_of(run)['a']}")
    expect(page.locator(".connections li")).to_have_text(["Lyon→ lives in ×2"])
    page.locator(".connections").get_by_role("link", name="Lyon").click()
    expect(page.locator(".connections .meta")).to_have_text(["← lives in ×2"])


def test_two_tables_show_their_links_and_one_can_be_undone(visit, tmp_path):
    (tmp_path / "a.csv").write_text("mention_id,name,town\n1,Ada Quill,Lyon\n2,Bo Zyx,Oslo\n")
    (tmp_path / "b.csv").write_text("mention_id,name,town\n1,Cy Warp,Graz\n2,Ada Quill,Lyon\n")
    run_command("link", tmp_path / "a.csv", tmp_path / "b.csv", "--one-to-one", "--out", tmp_path / "run")
    page = visit(tmp_path / "run", "links")
    expect(page.locator(".tile")).to_have_text(
        ["1link", "50%of 2 left rows have a link", "50%of 2 right rows have a link"]
    )
    page.locator(".links summary").first.click()
    expect(page.locator(".comparison .agrees")).to_have_text(["Ada Quill"] * 2 + ["Lyon"] * 2)
    page.get_by_role("button", name="Not a link").click()
    assert len(set(applied(page, tmp_path / "run", tmp_path).values())) == 4


def test_markup_stays_text_everywhere(visit, tmp_path):
    ids = ['=1+"2",<b>', " b\n", "c"]
    rows = [
        {
            "mention_id": id_,
            "name": MARKUP,
            "context": f"a {MARKUP} b",
            f"<i>{MARKUP}": MARKUP,
            "entity_id": id_ + MARKUP,
        }
        for id_ in ids
    ]
    run = resolved(tmp_path, rows, constraints=[(ids[0], "c", "same")])
    page = visit(run, "", "--gold", tmp_path / "rows.parquet")
    for _ in tour(page):
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 2, 0]
    page.get_by_role("link", name="Review").click()
    page.get_by_role("button", name="Different").click()
    constraints = download(page, tmp_path)
    run_command("update", run, "--constraints", constraints, "--out", tmp_path / "new")
    assert constraints.name == "constraints.jsonl"
    assert len(set(entity_of(tmp_path / "new").values())) == 2


def test_a_sample_says_so_and_can_be_reviewed(visit, example_run, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MENTIONS", 50)
    monkeypatch.setattr(choosing, "PER_ENTITY", 3)
    expect((page := visit(example_run)).locator(".notice")).to_contain_text("of 293 mentions")
    for _ in tour(page):
        assert not any(word in page.inner_text("main") for word in ("NaN", "undefined", "null"))
    page.get_by_role("link", name="Review").click()
    page.get_by_role("button", name="Different").click()
    expect(page.locator("#tray")).to_contain_text("1 answer")
    page.get_by_role("link", name="Entities").click()
    expect(page.locator(".detail")).to_contain_text("A sample of 3")


@pytest.mark.parametrize("names", [[], [None], ["Ada"]])
def test_runs_with_next_to_nothing(visit, tmp_path, names):
    columns = {"mention_id": ["a"] * len(names), "name": names}
    pq.write_table(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))), tmp_path / "in.parquet")
    page = visit(resolved(tmp_path, tmp_path / "in.parquet"))
    for _ in tour(page):
        assert not any(word in page.inner_text("main") for word in ("NaN", "undefined", "null"))
    page.get_by_role("link", name="Review").click()
    expect(page.locator("main")).to_have_text("No pair is in doubt.")
