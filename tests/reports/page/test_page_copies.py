"""A pipeline whose findings are all copies of another's is not shown as clean."""

import pytest
from playwright.sync_api import expect

import adflint
from builders import copy, pipeline, save_factory


@pytest.fixture
def twins(tmp_path):
    for name in ("east", "west"):
        save_factory(tmp_path / "all" / name, pipeline(copy("Load"), copy("Log", "Load:F")))
    return tmp_path / "all"


@pytest.mark.parametrize("view", ["overview", "pipelines"])
def test_count_of_a_copy_leads_to_its_row(visit, twins, view):
    page = visit(twins, f"#view={view}")
    row = page.locator(".worst tr:visible, #view tr").filter(has_text="west/Main")
    row.locator("a[href*=findings]", has_text="1").click()
    expect(page.locator("#view tbody tr")).to_contain_text(["west/Maincopy of a finding in east/Main"])


def test_copy_can_be_chosen_and_searched_for(visit, twins):
    page = visit(twins, "#view=findings")
    rows = page.locator("#view tbody tr")
    expect(rows).to_contain_text(["east/Mainand 1 copy"])
    page.get_by_label("Search findings").fill("west")
    expect(rows).to_contain_text(["west/Main"])
    page.get_by_label("Search findings").fill("main")
    expect(rows).to_have_count(1)
    page.get_by_label("In", exact=True).select_option("west/Main")
    page.get_by_label("To do").select_option(index=1)
    expect(rows).to_contain_text(["west/Main"])
    rows.get_by_role("link").first.click()
    expect(page.locator(".panel .notice")).to_contain_text("west/Main has a copy of this fault")
    expect(page.locator("h1:visible")).to_have_text("east/Main")


def test_copy_has_the_badges_of_its_source(visit, twins):
    page = visit(twins, "#view=calls")
    expect(page.locator(".face .level")).to_have_count(2)
    marked = []
    for name in ("east/Main", "west/Main"):
        page.goto(f"{page.url.partition('#')[0]}#pipeline={name}")
        expect(page.locator("h1:visible")).to_have_text(name)
        marked.append(page.locator(".face:has(.level)").all_inner_texts())
        expect(page.locator(".panel h3").first).to_have_text("Findings 1")
        page.locator(".face:has(.level)").first.click()
        expect(page.locator(".panel h2")).to_contain_text("fails")
        expect(page.locator(".panel h3", has_text="Findings")).to_have_text("Findings 1")
    assert marked[0] == marked[1]


def test_member_of_a_family_is_told_of_in_its_own_names(visit, tmp_path):
    names = "Orders", "Prices", "Stock"
    members = (pipeline(copy(f"Load {name}"), copy("Log", f"Load {name}:F"), name=name) for name in names)
    root = save_factory(tmp_path / "factory", *members)
    assert [len(one["copies"]) for one in adflint.check(root)["findings"]] == [2]
    expect(visit(root, "#view=findings&resource=Stock").locator("#view tbody tr")).to_contain_text(['"Load Stock"'])
