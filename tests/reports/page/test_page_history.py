"""Back and Forward show what the address names."""

import random
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

# Comes back once the page has dealt with the move.
MOVE = """(steps) => new Promise((done) => {
  addEventListener("popstate", () => setTimeout(done, 30), { once: true });
  history.go(steps);
})"""


def open_tab(page, name):
    tab = page.locator("nav").get_by_role("link", name=name)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")


def test_back_to_an_address_that_was_visited_twice(demo):
    page = demo("#view=findings")
    rows = page.locator("#view tbody tr")
    total = rows.count()
    for name in ("Pipelines", "Findings", "Overview"):
        open_tab(page, name)
    page.go_back()
    page.get_by_label("Level").select_option("error")
    page.go_back()
    expect(page.locator("h1:visible")).to_have_text("Pipelines")
    page.go_back()
    expect(page.get_by_label("Level")).to_have_value("")
    expect(rows).to_have_count(total)
    page.evaluate(MOVE, 2)
    expect(page.get_by_label("Level")).to_have_value("error")


def test_filters_follow_the_address_on_any_walk(demo):
    page, chance = demo("#view=findings"), random.Random(1)
    for _ in range(80):
        here, total = page.evaluate("[navigation.currentEntry.index, navigation.entries().length]")
        action = chance.choice(["tab", "filter", "search", "move", "move"])
        if action == "move" and total > 1:
            page.evaluate(MOVE, chance.choice([other - here for other in range(total) if other != here]))
        elif action == "tab" or not page.get_by_label("Level").count():
            open_tab(page, chance.choice(["Findings", "Findings", "Pipelines"]))
        elif action == "filter":
            page.get_by_label("Level").select_option(chance.choice(["", "error"]))
        else:
            page.get_by_label("Search findings").fill(chance.choice(["", "stock"]))
        route = dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))
        if route["view"] == "findings":
            expect(page.get_by_label("Level")).to_have_value(route.get("level", ""))
            expect(page.get_by_label("Search findings")).to_have_value(route.get("q", ""))
