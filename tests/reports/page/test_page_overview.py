"""The overview says what to do, and each of its counts leads to just that many rows."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from adflint.version import __version__
from builders import copy, pipeline, resource, save_factory
from helpers import DEMO, run

LOAD = {
    "tr_hidden": ("Ends green, nobody told", "–"),
    "tr_excused": ("Ends green, somebody told", "Send alert"),
    "tr_plain": ("Ends red, nobody told", "–"),
    "tr_loud": ("Ends red, somebody told", "Send mail"),
    "tr_both": ("Ends green, nobody told", "In some runs only: Send mail"),
}


def assert_counts_lead_to_their_rows(page):
    counts = page.locator("main a.count").evaluate_all("(links) => links.map((one) => [one.href, one.textContent])")
    assert len(counts) > 5
    for address, text in counts:
        page.goto(address)
        expect(page.locator("#view tbody tr")).to_have_count(int(text.split()[0]))
        page.go_back()


def test_page_opens_with_the_priorities(demo):
    priorities = json.loads(run("check", DEMO, "--format", "json").stdout)["priorities"]
    page = demo()
    expect(page.locator(".priorities h2")).to_have_text([one["title"] for one in priorities])
    expect(page.locator(".priorities li > p")).to_have_text([one["why"] for one in priorities])
    expect(page.locator(".priorities li:visible")).to_have_count(min(len(priorities), 5))
    expect(page.locator(".priorities li").first).to_be_in_viewport(ratio=1)
    page.locator(".priorities h2 a").first.click()
    assert page.url.endswith(priorities[0]["fingerprints"][0])


def test_rules_are_put_in_words(demo):
    expect(demo().locator(".rules")).to_contain_text("An activity fails and the run still ends Succeeded")


def test_what_a_started_trigger_runs_comes_first(visit, shared_child):
    page = visit(shared_child)
    names = page.locator(".worst .name > a").all_inner_texts()
    assert names.index("Hides") < names.index("Hides and tells") < names.index("Archived")
    expect(page.locator(".worst tr", has_text="Hides and tells")).to_contain_text("Runs under tr_excused stopped")
    expect(page.locator(".worst tr", has_text="Archived")).to_contain_text("No trigger leads to it")
    expect(page.locator(".triggers .name:has(.idle)")).to_have_text(["tr_excused stopped"])


def test_outcome_and_who_tells_follow_each_trigger(visit, shared_child):
    page = visit(shared_child, "#view=failures&q=load+copy+shared")
    row = page.locator("#view tbody tr").filter(has=page.get_by_role("link", name="Load", exact=True))
    for trigger, (outcome, told) in LOAD.items():
        page.get_by_label("Trigger").select_option(trigger)
        expect(row.locator("td").nth(1)).to_have_text(outcome)
        expect(row.locator("td").nth(5)).to_have_text(told)
        row.locator("a").click()
        expect(page.locator(".verdict .outcome")).to_have_text(outcome)
        page.locator(".face", has_text="Merge").click()
        expect(page.locator(".panel")).to_contain_text(f"In the runs of {trigger}.")
        page.go_back()
        page.go_back()


def test_each_triggers_green_count_is_that_of_its_own_runs(visit, shared_child):
    failures = json.loads(run("report", shared_child, "--format", "json").stdout)["failures"]
    page = visit(shared_child)
    for trigger in LOAD:
        runs = [[one["status"] for one in row["endings"] if one["trigger"] == trigger] for row in failures]
        share = f"{sum('Succeeded' in one for one in runs)} of {sum(map(bool, runs))}"
        expect(page.locator(".triggers tr", has_text=trigger).locator("td").last).to_have_text(share)


@pytest.mark.parametrize("link", ["", "#view=pipelines"])
def test_every_count_leads_to_that_many_rows(visit, shared_child, link):
    assert_counts_lead_to_their_rows(visit(shared_child, link))


def test_every_count_of_the_demo_leads_to_that_many_rows(demo):
    assert_counts_lead_to_their_rows(demo())


def test_dataset_with_a_pipelines_name_does_not_add_to_its_rows(visit, tmp_path):
    dataset = resource("Main", "Json", {"path": {"value": "@concat(", "type": "Expression"}})
    root = save_factory(tmp_path / "factory", pipeline(copy("Load"), copy("Log", "Load:F")), dataset=[dataset])
    page = visit(root, "#view=findings")
    expect(page.locator("#view tbody")).to_contain_text("Main (dataset)")
    page.get_by_label("In", exact=True).select_option("Main")
    expect(page.locator("#view tbody")).not_to_contain_text("(dataset)")


def test_page_says_what_was_audited(visit, tmp_path):
    repository = tmp_path / "sales"
    root = save_factory(repository / "adf", pipeline(copy("Load")), pipeline(copy("Load"), name="Other"))
    git = ["git", "-C", repository, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Add"], ["rev-parse", "HEAD"]):
        commit = subprocess.run([*git, *command], check=True, capture_output=True, text=True).stdout[:12]
    made = f"Made by adflint {__version__}."
    expect(visit(root).locator(".origin")).to_have_text(f"Audit of sales/adf, with commit {commit} checked out. {made}")
    expect(visit(root / "pipeline" / "Other.json").locator(".origin")).to_contain_text('Other.json" in sales/adf')
    untracked = save_factory(repository / "new", pipeline(copy("Load")))
    expect(visit(untracked).locator(".origin")).to_have_text(f"Audit of sales/new. {made}")


def test_many_factories_are_named_by_their_folder(visit, tmp_path):
    for name in "ABCD":
        save_factory(tmp_path / "all" / name, pipeline(copy(name)))
    expect(visit(tmp_path / "all").locator(".origin")).to_contain_text(
        f"Audit of 4 factories in …/{tmp_path.name}/all."
    )
