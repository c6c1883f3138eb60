"""What a reader does on a page."""

from playwright.sync_api import expect

from tests.commands import entity_of
from tests.inspecting import run_command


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
    button = page.get_by_role("button", name="Download constraints")
    if page.context.browser.browser_type.name == "firefox":  # which saves the file, but tells Playwright nothing
        button.click()
        for _ in range(600):
            page.wait_for_timeout(50)
            if len(files := list(page.downloads.iterdir())) == 1 and files[0].stat().st_size:
                return files[0].rename(folder / files[0].name)
        raise TimeoutError("nothing was downloaded")
    with page.expect_download() as saved:
        button.click()
    saved.value.save_as(path := folder / saved.value.suggested_filename)
    return path


def applied(page, run, folder):
    """The entity of each mention, once the page's answers have been downloaded and the run updated."""
    run_command("update", run, "--constraints", download(page, folder), "--out", folder / "new")
    return entity_of(folder / "new")
