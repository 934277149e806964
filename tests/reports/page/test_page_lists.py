"""The tables: keeping one's place, searching, on a phone and on paper."""

import pytest
from playwright.sync_api import expect

PHONE = {"width": 390, "height": 844}
# The words that lie on more than one line. A name may break after an underscore.
BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const broken = [];
  while (walker.nextNode())
    for (const word of walker.currentNode.data.matchAll(/[A-Za-z0-9]+/g)) {
      const range = new Range();
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (word[0].length < 25 && range.getClientRects().length > 1) broken.push(word[0]);
    }
  return broken;
}"""


def overhang(page):
    """How far the rightmost cell sticks out of the window."""
    edges = "[...document.querySelectorAll('main td')].map((cell) => cell.getBoundingClientRect().right)"
    return page.evaluate(f"Math.max(document.documentElement.scrollWidth, ...{edges}) - innerWidth")


def test_back_returns_to_the_row_and_the_tab_to_the_top(visit, many_steps):
    page = visit(many_steps, "#view=failures")
    page.get_by_label("Search steps").fill("copy")
    page.get_by_role("button", name="Show more").click()
    link = page.get_by_role("link", name="Copy D20")
    link.scroll_into_view_if_needed()
    before = link.bounding_box()
    link.click()
    expect(page.locator(".panel h2")).to_have_text("If “Copy D20” fails")
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box() == before
    page.locator("nav").get_by_role("link", name="Pipelines").click()
    page.locator("nav").get_by_role("link", name="Failure table").click()
    expect(page.locator("h1:visible")).to_be_in_viewport()


def test_page_down_works_on_a_fresh_page(visit, many_steps):
    page = visit(many_steps, "#view=failures")
    # The browser scrolls only what it has painted, and a screenshot waits for that.
    page.screenshot()
    page.keyboard.press("PageDown")
    expect(page.locator("h1:visible")).not_to_be_in_viewport()


def test_page_down_scrolls_the_panel_beside_a_drawing(demo):
    page = demo("#pipeline=Nightly&activity=Stock", viewport={"width": 800, "height": 600})
    page.keyboard.press("PageDown")
    expect(page.locator(".panel h2")).not_to_be_in_viewport()


def test_search_matches_what_a_row_shows(visit, shared_child):
    page = visit(shared_child, "#view=failures&q=tr_plain")
    rows = page.locator("#view tbody tr")
    expect(rows).to_contain_text(["tr_plain"] * 3)
    expect(rows).to_have_count(3)
    expect(visit(shared_child, "#view=pipelines&q=tr_loud").locator("#view td:first-child")).to_have_text(
        ["Shows and tells"]
    )
    expect(visit(shared_child, "#view=pipelines&q=merge").locator("#view tbody tr")).to_contain_text(["Has Merge"])
    expect(visit(shared_child, "#view=findings&q=.json").get_by_text("Nothing matches.")).to_be_visible()


@pytest.mark.parametrize("view", ["overview", "findings", "failures", "pipelines", "schedule", "gaps", "calls"])
def test_view_fits_a_phone(visit, shared_child, view):
    page = visit(shared_child, f"#view={view}", viewport=PHONE)
    assert overhang(page) <= 0
    assert page.evaluate(BROKEN_WORDS) == []
    assert all(row.bounding_box()["height"] < 260 for row in page.locator("main tr:visible").all())
    for tab in page.locator("nav a").all():
        expect(tab).to_be_in_viewport(ratio=1)


def test_paper_has_every_row_and_column(visit, many_steps):
    # The width of A4 upright, which is the narrowest that a printer is likely to choose.
    page = visit(many_steps, "#view=failures", viewport={"width": 700, "height": 900})
    page.pdf()
    page.emulate_media(media="print")
    expect(page.locator("#view tbody tr")).to_have_count(140)
    expect(page.locator("#view thead th:visible")).to_have_count(8)
    expect(page.locator(".origin")).to_be_visible()
    assert overhang(page) <= 0


def test_paper_has_the_whole_drawing_and_what_was_folded(visit, many_steps):
    page = visit(many_steps, "#pipeline=A", viewport={"width": 960, "height": 720})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator(".box").last).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".panel").get_by_role("link", name="Copy A34")).to_be_visible()
    expect(page.locator(".origin")).to_be_visible()
