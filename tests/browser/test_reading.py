"""Reading a report in a browser."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from tests.browser.steps import download, go, press, tour, unfold
from tests.support.commands import ROOT, entity_of, rows_of
from tests.support.inspecting import resolved, run_command

MARKUP = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!-- $data'
CONTRASTS = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((total, part, at) => total + part * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (node) => getComputedStyle(node).backgroundColor.endsWith(", 0)") ? behind(node.parentElement)
    : getComputedStyle(node).backgroundColor;
  return [...document.querySelectorAll("main :is(i, small, dt, .muted, .note, .pill, a)")]
    .map((node) => light(behind(node)) / light(getComputedStyle(node).color));
}"""

HIDDEN_CELLS = """() => [...document.querySelectorAll(".rows td > span")].filter((cell) => {
  cell.scrollIntoView({ block: "center", inline: "nearest" });
  const { right, top, height } = [...cell.getClientRects()].at(-1);
  return scrollX || !cell.contains(document.elementFromPoint(right - 2, top + height / 2));
}).map((cell) => cell.textContent)"""


@pytest.fixture(scope="module")
def customers_page(tmp_path_factory):
    run = resolved(folder := tmp_path_factory.mktemp("customers"), ROOT / "examples" / "customers.csv")
    run_command("report", run, "--out", folder / "a.html")
    return folder / "a.html"


@pytest.mark.parametrize("width", [360, 1400])
def test_every_section_fits_the_screen_and_can_be_read(visit, example_page, width):
    page = visit(example_page)
    page.set_viewport_size({"width": width, "height": 800})
    expect(page.locator(".tile").first).to_have_text("293mentions")
    expect(page.locator(".notice")).to_have_count(0)
    for _ in tour(page):
        assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
        assert min(page.evaluate(CONTRASTS)) >= 4.5
    assert page.locator("nav a").all_inner_texts() == [
        "Overview",
        "Entities",
        "Threshold",
        "Accuracy",
        "Review",
        "Model",
    ]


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
    named = ["Santos" in text for text in page.locator("a.result b").all_inner_texts()]
    assert named == sorted(named, reverse=True)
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
    hints = page.locator("a.result", has=page.locator("b", has_text=name)).locator("small").all_inner_texts()
    assert all(hints) and len(set(hints)) == len(hints)


def test_a_search_outlasts_a_reload_and_back_returns_to_it(visit, example_page):
    page = visit(example_page, "search/999%")
    expect(box := page.get_by_role("searchbox").first).to_have_value("999%")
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
        [re.compile("first mixed them, of 1 and 1"), re.compile("of 2 and 1, were left apart")]
    )
    page.locator(".why > summary").first.click()
    expect(page.locator(".why dd", has_text="oboe").first).to_be_visible()
    page.locator(".why > summary").last.click()
    expect(page.locator(".why").last).to_contain_text("A constraint keeps them apart.")
    page.get_by_role("link", name="two", exact=True).first.click()
    page.go_back()
    expect(page.locator(".why[open]")).to_have_count(2)
    page.reload()
    expect(page.locator(".why[open]")).to_have_count(2)
    page.go_forward()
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
    expect(page.locator(".tile")).to_have_text(["1merged", "1created", "1removed"])
    for text in ("Bo Zyx went into Ada Quill", "1 of now 3 mentions", "Quillon Ur new", "Ada Quill a = Bo Zyx c"):
        expect(page.locator("main")).to_contain_text(text)
    assert "Cy Warp" not in page.content()
    for id_, fate, shown in ((old["c"], "merged into", [old["a"]]), (old["d"], "removed", []), ("e1", "is not", [])):
        go(page, f"entities/{id_}")
        expect(page.get_by_role("alert")).to_contain_text(fate)
        assert page.locator(".head code").all_inner_texts() == shown


def test_namesakes_in_a_change_are_told_apart_and_every_move_is_listed(visit, tmp_path):
    rows = [
        {"mention_id": f"{town}{n}", "name": "James Miller", "town": town} for town in ("Ely", "Ayr") for n in range(13)
    ]
    tied = [(f"{town}0", f"{town}{n}", "same") for town in ("Ely", "Ayr") for n in range(1, 13)]
    run = resolved(tmp_path, rows, constraints=[*tied, ("Ely0", "Ayr0", "different")])
    (tmp_path / "pairs.csv").write_text("left,right,relation\nEly0,Ayr0,withdraw\nEly0,Ayr0,same")
    run_command("update", run, "--constraints", tmp_path / "pairs.csv", "--out", tmp_path / "new")
    page = visit(tmp_path / "new", "changes")
    expect(page.locator("b.text")).to_have_text(
        re.compile(r"James Miller \((Ely|Ayr)\) went into James Miller \((?!\1)\w+\)")
    )
    for title, sign in (("Answers applied", "="), ("Answers withdrawn", "≠")):
        expect(page.locator(".card", has_text=title).locator("li")).to_have_text([re.compile(f"Ely0 {sign} .*Ayr0")])
    press(page, "Show more (9 left)")
    expect(page.locator(".moves li")).to_have_count(13)


def test_cells_are_marked_as_the_model_compares_them(visit, tmp_path):
    cells = [
        ("+1 360 555 0186", "12 Mill Road", "Lyon"),
        ("(360) 555-0186", "12 Mill Rd", "LYON"),
        ("360-555-0168", "12 Mill Road", "Oslo"),
    ]
    rows = [
        dict(zip(("phone", "street", "town"), own, strict=True), mention_id=f"m{at}", name="Ada Quill")
        for at, own in enumerate(cells)
    ]
    kinds = "[input.kinds]\nphone = 'phone'\nstreet = 'address'\ntown = 'category'"
    page = visit(resolved(tmp_path, rows, kinds, [("m0", "m1", "same"), ("m0", "m2", "same")]), "entities")
    expect(page.locator(".rows .differs")).to_have_text(["Oslo"])
    expect(page.locator(".rows .near")).to_have_text(["360-555-0168"])
    assert set(page.locator(".rows .agrees").all_inner_texts()) == {"Ada Quill", *cells[0], *cells[1]}


def test_two_values_that_tie_within_an_entity_are_marked_as_differing(visit, tmp_path):
    towns = ["Lyon", "Lyon", "Oslo", "Oslo"]
    rows = [{"mention_id": f"m{at}", "name": "Ada Quill", "town": town} for at, town in enumerate(towns)]
    run = resolved(tmp_path, rows, "[input.kinds]\ntown = 'category'", [("m0", f"m{at}", "same") for at in (1, 2, 3)])
    assert sorted(visit(run, "entities").locator(".rows .differs").all_inner_texts()) == towns


@pytest.mark.parametrize("width", [360, 1280])
def test_no_cell_of_a_record_is_out_of_view_or_covered(visit, customers_page, width):
    page = visit(customers_page)
    page.set_viewport_size({"width": width, "height": 800})
    for address in ("search/Quintero", "search/c003", "review/1", "review/2"):
        go(page, address)
        if address.startswith("search"):
            page.locator("a.result").first.click()
        expect(page.locator("table.rows:visible").first).to_have_class(
            re.compile("stacked$" if width < 400 else "rows$")
        )
        assert not page.evaluate(HIDDEN_CELLS)
    expect(page.locator(".comparison td:last-child").first).to_have_text(re.compile(r"(for|against|at all)[+−]\d"))


def test_the_model_says_whose_a_columns_values_are(visit, customers_page):
    page = visit(customers_page, "model")
    expect(page.locator(".records tr", has_text="street")).to_contain_text("a household's or an office's")


@pytest.mark.parametrize("query", ["2065550175", "+1 206 555 0175", "admiral way", "gpryce@example.org"])
def test_a_record_is_found_by_any_cell(visit, customers_page, query):
    expect(visit(customers_page, f"search/{query}").locator("a.result").first).to_contain_text("Gareth Pryce")


def test_cells_beside_running_text_are_searched_and_a_long_one_is_read_in_full(visit, tmp_path):
    abstract = "On reeds. " * 60 + "The end."
    rows = [
        {"mention_id": "a", "name": "Ada Quill", "context": "Oboes", "coauthors": ["Dan Meng"], "abstract": abstract}
    ]
    page = visit(resolved(tmp_path, [*rows, {"mention_id": "b", "name": "Bo Zyx"}]), "search/meng")
    expect(page.locator("a.result")).to_have_text([re.compile("Ada Quill.*Dan Meng")])
    expect(page.locator(".mentions")).not_to_contain_text("The end.")
    press(page, "more")
    expect(page.locator(".mentions")).to_contain_text(abstract)


def test_back_and_a_reload_keep_the_place_in_the_results(visit, customers_page):
    page = visit(customers_page, "entities")
    page.set_viewport_size({"width": 360, "height": 600})
    page.locator(".results .more").click()
    (result := page.locator("a.result").nth(70)).scroll_into_view_if_needed()
    place = result.bounding_box()
    result.click()
    expect(page.locator(".head")).to_be_in_viewport()
    for step in (page.go_back, page.reload):
        step()
        expect(result).to_be_in_viewport()
        assert result.bounding_box() == place
    page.set_viewport_size({"width": 1280, "height": 600})
    result.click()
    page.reload()
    expect(page.locator("a.result[aria-current]")).to_be_in_viewport()


def test_a_graph_shows_every_edge_with_its_relation_and_its_alias(visit, tmp_path):
    names = {"a": "Ada Quill", "b": "A. Quill", "c": "Lyon"} | {f"n{n}": f"Ward {n}" for n in range(120)}
    edges = ["a,c,lives in", "b,c,works in", *(f"a,{id_},visits" for id_ in list(names)[3:])]
    (tmp_path / "edges.csv").write_text("\n".join(["source,target,relation", *edges]))
    rows = [{"mention_id": id_, "name": name} for id_, name in names.items()]
    run = resolved(tmp_path, rows, constraints=[("a", "b", "same")], options=("--edges", tmp_path / "edges.csv"))
    page = visit(run, f"entities/{entity_of(run)['a']}")
    expect(page.locator(".detail")).to_contain_text("122 edges")
    expect((first := page.locator(".connections li").first).locator(".tag")).to_have_text("shared by 2 of its nodes")
    assert sorted(first.locator(".edge").all_inner_texts()) == ["A. Quill → Lyon works in", "Ada Quill → Lyon lives in"]
    first.get_by_role("link", name="Lyon").click()
    expect(page.locator(".edge")).to_have_text([re.compile("Lyon ← A")] * 2)


def test_an_undirected_graph_has_no_arrows(visit, tmp_path):
    nodes = '<node id="Ada Quill"/><node id="Lyon"/><edge source="Ada Quill" target="Lyon"/>'
    graph = f'<graphml><graph edgedefault="undirected">{nodes}</graph></graphml>'
    (tmp_path / "graph.graphml").write_text(graph)
    expect(visit(resolved(tmp_path, tmp_path / "graph.graphml"), "search/Lyon").locator(".edge")).to_have_text(
        "Lyon — Ada Quill"
    )


def test_an_entity_shows_its_documents_and_its_company(visit, tmp_path):
    filler = "The harbour was quiet that week, and the ferries ran on time. " * 4
    texts = {
        "one": f"Ada Quill met Bo Zyx. {filler}Later Ada Quill left with Cy Warp.",
        "two": "Bo Zyx wrote to Ada Quill.",
    }
    (folder := tmp_path / "documents").mkdir()
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    run_command("extract", folder, "--pattern", "Ada Quill|Bo Zyx|Cy Warp", "--out", tmp_path / "found.parquet")
    ids = pq.read_table(tmp_path / "found.parquet").sort_by("name")["mention_id"].to_pylist()
    tied = [(ids[one], ids[other], "same") for one, other in ((0, 1), (0, 2), (3, 4))]
    page = visit(resolved(tmp_path, tmp_path / "found.parquet", constraints=tied), "search/Ada Quill")
    expect(page.locator(".documents summary")).to_have_text(["one.txt2 mentions", "two.txt1 mention"])
    expect(page.locator(".documents .passage")).to_have_text([texts["one"]])
    expect(page.locator(".documents mark")).to_have_text(["Ada Quill"] * 2)
    expect(page.locator(".documents a")).to_have_text(["Bo Zyx", "Cy Warp"])
    expect(page.locator(".card", has_text="Most often appears with").locator(".bars")).to_have_text("Bo Zyx2Cy Warp1")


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


def test_a_sample_says_so_and_can_be_reviewed(visit, example_run, sampled):
    expect((page := visit(example_run)).locator(".notice")).to_contain_text("of 293 mentions")
    for _ in tour(page):
        assert not any(word in page.inner_text("main") for word in ("NaN", "undefined", "null"))
    page.get_by_role("link", name="Review").click()
    page.get_by_role("button", name="Different").click()
    expect(page.locator("#tray")).to_contain_text("1 step")
    press(page, "Undo")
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
