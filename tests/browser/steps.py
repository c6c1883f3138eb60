"""What a reader does on a page."""

from playwright.sync_api import expect

from tests.inspecting import entity_of, run_command


def tour(page):
    for title in page.locator("nav a").all_inner_texts():
        page.locator("nav").get_by_role("link", name=title, exact=True).click()
        expect(page.locator("nav a[aria-current]")).to_have_text(title)
        yield title


def unfold(page):
    while (folded := page.locator(".tree details:not(.leaf):not([open]) > summary")).count():
        folded.first.click()
        expect(page.locator(".tree details[open]:not(:has(.opened))")).to_have_count(0)


def download(page, folder):
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download constraints").click()
    saved.value.save_as(path := folder / saved.value.suggested_filename)
    return path


def applied(page, run, folder):
    """The entity of each mention, once the page's answers have been downloaded and the run updated."""
    run_command("update", run, "--constraints", download(page, folder), "--out", folder / "new")
    return entity_of(folder / "new")
