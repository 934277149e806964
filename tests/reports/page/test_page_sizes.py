"""Tabs, filters and drawings in windows of every size."""

import os

import pytest
from playwright.sync_api import expect

import adflint
from adflint.reports.page.origins import portable_path
from helpers import DEMO

PHONES = [(320, 568), (360, 640), (390, 664), (568, 320), (667, 375), (844, 390), (932, 430)]
LARGER = [(640, 800), (768, 1024), (844, 900), (901, 700), (1024, 768), (1440, 860)]
FITS = "(node) => node.scrollWidth <= node.clientWidth && node.scrollHeight <= node.clientHeight"


def test_every_tab_shows_and_leaves_room_for_the_drawing(demo):
    page = demo()
    finding = next(one for one in adflint.check(DEMO)["findings"] if one["rule"] == "swallowed-failure")
    for link in (f"#finding={finding['fingerprint']}", "#pipeline=Load+stock", "#view=calls&pipeline=Nightly"):
        page.goto(page.url.partition("#")[0] + link)
        for width, height in PHONES + LARGER:
            page.set_viewport_size({"width": width, "height": height})
            for part in page.locator("nav a, .zoom, .stepping").all():
                expect(part).to_be_in_viewport(ratio=0.99)
            assert page.locator(".viewport").bounding_box()["height"] >= max(height / 4, 150), (link, width)
            assert page.locator(".side").bounding_box()["height"] >= 190, (link, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("view", ["findings", "failures", "pipelines", "schedule", "lineage"])
def test_filter_shows_all_of_its_value(visit, shared_child, view):
    page = visit(shared_child, f"#view={view}")
    for choice in page.locator(".choice").all():
        longest = max(choice.locator("option").all_text_contents(), key=len)
        choice.locator("select").select_option(label=longest)
        expect(choice.locator(".value")).to_have_text(longest)
    for width in (320, 700, 1440):
        page.set_viewport_size({"width": width, "height": 900})
        for choice in page.locator(".choice").all():
            expect(choice).to_be_in_viewport(ratio=0.99)
            assert choice.evaluate(FITS)


@pytest.mark.skipif(os.name == "nt", reason="the paths have no drive")
@pytest.mark.parametrize(("path", "shown"), [("/", "/"), ("/a", "/a"), ("/a/b", "/a/b"), ("/a/b/c", "…/b/c")])
def test_folder_is_whole_or_says_that_it_is_not(path, shown):
    assert portable_path(path) == shown
