"""What a reader does on a page."""

from collections import defaultdict

from playwright.sync_api import expect

from tests.support.commands import entity_of, rows_of
from tests.support.inspecting import run_command


def tour(page):
    for title in page.locator("nav a").all_inner_texts():
        page.locator("nav").get_by_role("link", name=title, exact=True).click()
        expect(page.locator("nav a[aria-current]")).to_have_text(title)
        yield title


def go(page, address):
    page.evaluate(
        """(address) => new Promise((arrived) => {
          if (location.hash === (address = `#${encodeURI(address)}`)) arrived();
          addEventListener("hashchange", () => arrived(), { once: true });
          location.hash = address;
        })""",
        address,
    )


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def unfold(page):
    while (folded := page.locator(".tree details:not(.leaf):not([open]) > summary")).count():
        folded.first.click()
        expect(page.locator(".tree details[open]:not(:has(.opened))")).to_have_count(0)


def select(page, mentions):
    """Tick each mention, on the page that a search for its id leads to."""
    for id_ in mentions:
        if not (box := page.get_by_label(f"Select {id_}", exact=True)).count():
            go(page, f"search/{id_}")
        while not box.count():
            page.locator(".detail .more:visible").first.click()
        box.check()


def move(page, mentions, to=None):
    """To the entity of another mention, or else to a new one."""
    select(page, mentions)
    press(page, "Move to…" if to else "Move to a new entity")
    if to:
        page.get_by_placeholder("Search for an entity").fill(to)
        page.locator("dialog .result").first.click()


def open_pair(page, title, *names):
    """The first pair that has these names, in the card with this title."""
    items = page.locator(".card", has=page.get_by_role("heading", name=title, exact=True)).locator(".links > li")
    for name in names:
        items = items.filter(has=page.locator("summary .text > div > span:first-child", has_text=name))
    if not items.first.locator("details[open]").count():
        items.first.locator("summary").click()
    return items.first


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


def updated(page, run, out):
    """The run that `update` makes of the page's download."""
    run_command("update", run, "--constraints", download(page, out.parent), "--out", out)
    return out


def partition(labels):
    groups = defaultdict(set)
    for mention, label in labels.items():
        groups[label].add(mention)
    return set(map(frozenset, groups.values()))


def groups_of(run):
    return partition(entity_of(run))


def regrouped(run, *groups):
    """The run's groups, once each of these has been made an entity by itself."""
    return partition(entity_of(run) | {mention: at for at, group in enumerate(groups) for mention in group})


def links_of(run):
    return {(row["left_id"], row["right_id"]) for row in rows_of(run, "links")}
