"""The report in Chromium. Without one these are skipped, unless COREF_SPARK_TEST_BROWSER names the one to use."""

import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect, sync_playwright

from coref_spark.views.report import choosing
from tests.commands import EXAMPLE
from tests.inspecting import entity_of, resolved, rows_of, run_command

MARKUP = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!-- $data'
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("COREF_SPARK_TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("no Chromium on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report offline, and afterwards checks that it raised no error and asked for nothing."""
    context, faults = browser.new_context(offline=True), []

    def opened(run, section="", *options):
        out = run if run.suffix == ".html" else tmp_path / "report.html"
        if out != run:
            run_command("report", run, "--out", out, *options)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(out.as_uri()) or faults.append(request.url))
        page.goto(f"{out.as_uri()}#{section}")
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def example_page(example_run, tmp_path_factory):
    run_command("report", example_run, "--out", out := tmp_path_factory.mktemp("page") / "a.html", "--gold", EXAMPLE)
    return out


def tour(page):
    for title in page.locator("nav a").all_inner_texts():
        page.get_by_role("link", name=title, exact=True).click()
        expect(page.locator("nav a[aria-current]")).to_have_text(title)
        yield title


def download(page, folder):
    with page.expect_download() as saved:
        page.keyboard.press("e")
    saved.value.save_as(path := folder / saved.value.suggested_filename)
    return path


@pytest.mark.parametrize("width", [360, 1400])
def test_every_section_fits_the_screen(visit, example_page, width):
    page = visit(example_page)
    page.set_viewport_size({"width": width, "height": 800})
    expect(page.locator(".tile").first).to_have_text("293mentions")
    expect(page.locator(".notice")).to_have_count(0)
    overflowing = {title: page.evaluate("document.documentElement.scrollWidth > innerWidth") for title in tour(page)}
    assert overflowing == dict.fromkeys(["Overview", "Entities", "Accuracy", "Review"], False)


def test_search_then_unfold_an_entity(visit, example_run, example_page):
    entity = next(row for row in rows_of(example_run, "entities") if row["entity_id"] == entity_of(example_run)["m004"])
    page = visit(example_page, "entities")
    page.get_by_role("searchbox").press_sequentially("santos MARIA")
    assert not [text for text in page.locator("a.result").all_inner_texts() if "Santos" not in text]
    page.locator(f"a.result[href$={entity['entity_id']}]").click()
    expect(page.locator(".head code")).to_have_text(entity["entity_id"])
    assert page.locator(".chip").all_inner_texts() == entity["aliases"]
    marks = page.locator(".mentions mark").all_inner_texts()
    assert len(marks) == entity["size"] and set(marks) == {entity["name"], *entity["aliases"]}
    while (folded := page.locator(".tree details:not([open]) > summary")).count():
        folded.first.click()
        expect(page.locator(".tree details[open]:not(:has(.tree))")).to_have_count(0)
    expect(page.locator("button.twig:visible")).to_have_count(entity["size"])
    page.locator("button.twig[title=m004]").click()
    expect(page.locator(".pointed code")).to_have_text("m004")
    page.locator(".root > summary").click()
    expect(page.locator("button.twig:visible")).to_have_count(0)


def test_answers_by_keyboard_become_constraints_that_update_keeps(visit, example_run, example_page, tmp_path):
    page, answers = visit(example_page, "review"), []
    for key in ("s", "d", "u", "s", "ArrowLeft", "d"):
        answers.append((*page.locator(".review dd code").all_inner_texts(), key))
        page.keyboard.press(key)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("3 answered")
    constraints = download(page, tmp_path)
    run_command("update", example_run, "--constraints", constraints, "--out", tmp_path / "new")
    entity = entity_of(tmp_path / "new")
    assert constraints.name == "constraints.csv" and len(rows_of(tmp_path / "new", "constraints")) == 3
    assert [entity[answers[at][0]] == entity[answers[at][1]] for at in (0, 1, 5)] == [True, False, False]


def test_what_an_update_changed(visit, example_run, tmp_path):
    (tmp_path / "more.csv").write_text("mention_id,name\nnew,Quillon Zyx\n")
    run_command("update", example_run, tmp_path / "more.csv", "--out", tmp_path / "new")
    page = visit(tmp_path / "new", "changes")
    expect(page.locator(".tile", has_text="created")).to_have_text("1created")
    page.get_by_role("link", name="Quillon Zyx").click()
    expect(page.locator(".mentions code")).to_have_text("new")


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
    page.keyboard.press("d")
    constraints = download(page, tmp_path)
    run_command("update", run, "--constraints", constraints, "--out", tmp_path / "new")
    assert constraints.name == "constraints.jsonl"
    assert len(set(entity_of(tmp_path / "new").values())) == 2


def test_a_sample_says_so(visit, example_run, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_MENTIONS", 50)
    monkeypatch.setattr(choosing, "PER_ENTITY", 1)
    expect(visit(example_run).locator(".notice")).to_contain_text("of 293 mentions")


@pytest.mark.parametrize("names", [[], [None], ["Ada"]])
def test_runs_with_next_to_nothing(visit, tmp_path, names):
    columns = {"mention_id": ["a"] * len(names), "name": names}
    pq.write_table(pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))), tmp_path / "in.parquet")
    page = visit(resolved(tmp_path, tmp_path / "in.parquet"))
    for _ in tour(page):
        assert not any(word in page.inner_text("main") for word in ("NaN", "undefined", "null"))
    expect(page.locator("main")).to_have_text("No pair is in doubt.")
