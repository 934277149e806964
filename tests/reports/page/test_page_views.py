"""The page's views, used with a mouse, with the keyboard and through links."""

import json
import re

import pytest
from playwright.sync_api import expect

import adflint
from builders import call, copy, for_each, pipeline, reference, resource, save_factory, web
from helpers import DEMO, run


def demo_finding(rule):
    return next(one for one in adflint.check(DEMO)["findings"] if one["rule"] == rule)


def box(page, name):
    return page.locator(".face").filter(has=page.locator(".title").get_by_text(name, exact=True))


def test_overview_has_the_figures_of_the_other_formats(demo):
    summary = json.loads(run("report", DEMO, "--format", "json").stdout)["summary"]
    errors = sum(one["level"] == "error" for one in adflint.check(DEMO)["findings"])
    page = demo()
    expect(page.locator(".hero")).to_contain_text(f"{summary['endGreen']} of {summary['failures']} failures")
    page.locator(".tile", has_text=f"{errors} errors").click()
    expect(page.locator("#view tbody tr")).to_have_count(errors)
    page.go_back()
    page.get_by_role("link", name="Ends green, nobody told").click()
    expect(page.locator("#view tbody tr")).to_have_count(summary["outcomes"]["green-silent"])


def test_every_tab_opens(demo):
    page = demo()
    headings = [
        "What to fix first",
        "Findings",
        "Failure table",
        "Pipelines",
        "Schedule",
        "Call graph",
        "Lineage",
        "What could not",
    ]
    for tab, heading in zip(page.locator("nav a").all(), headings, strict=True):
        tab.click()
        expect(page.locator("h1:visible")).to_contain_text(heading)
        expect(tab).to_have_attribute("aria-current", "page")


def test_overview_shows_without_scripts(demo):
    page = demo(java_script_enabled=False)
    assert page.locator(".hero").is_visible()
    assert page.locator("#gaps").is_visible()


def test_search_and_filters_survive_a_reload(demo):
    page = demo("#view=findings")
    page.keyboard.press("/")
    page.keyboard.type("stock MAIL")
    page.get_by_label("Level").select_option("error")
    page.reload()
    expect(page.locator("#view tbody tr")).to_have_text([re.compile("handler-never-fires")])
    page.get_by_label("Level").select_option("note")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_link_opens_a_finding_and_the_keyboard_steps_through_its_proof(demo):
    page = demo(f"#finding={demo_finding('swallowed-failure')['fingerprint']}")
    expect(page.locator(".panel h2")).to_contain_text('although "Copy sales" failed')
    page.get_by_role("button", name="Step through").press("Enter")
    expect(box(page, "Copy sales").locator(".status")).to_have_text("Failed")
    expect(box(page, "Log error").locator(".status")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(box(page, "Log error").locator(".status")).to_have_text("Succeeded")
    page.reload()
    expect(box(page, "Log error")).to_have_attribute("aria-current", "true")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator(".result")).to_have_text("Run Succeeded")
    page.keyboard.press("Escape")
    expect(page.locator(".panel h2")).to_have_text("2 activities")


def test_whole_proof_keeps_each_status_on_the_drawing(demo):
    page = demo(f"#finding={demo_finding('handler-never-fires')['fingerprint']}")
    expect(page.locator(".marks .status")).to_have_text(["Failed", "Skipped", "Skipped"])
    expect(page.locator(".result")).to_have_text("Run Failed")


def test_every_step_of_every_finding_opens(demo):
    page = demo()
    for finding in adflint.check(DEMO)["findings"]:
        for number, step in enumerate(finding["proof"]["steps"], 1):
            page.goto(f"{page.url.partition('#')[0]}#finding={finding['fingerprint']}&step={number}")
            expect(page.locator("[aria-current=step] b")).to_have_text(step["subject"])


def test_proof_goes_into_the_child_pipeline_and_back(visit, tmp_path):
    child = pipeline(
        for_each("Each", "@pipeline().parameters.tables", [copy("Load")]), name="Child", parameters={"tables": "Array"}
    )
    page = visit(save_factory(tmp_path / "factory", pipeline(call("Run", "Child")), child), "#view=findings")
    page.locator("#view tr", has_text="missing-argument").locator("a").first.click()
    page.get_by_role("button", name="Step through").press("Enter")
    expect(page.locator("h1:visible")).to_have_text("Child")
    expect(box(page, "Each").locator(".status")).to_have_text("Failed")
    page.keyboard.press("Enter")
    expect(page.locator("h1:visible")).to_have_text("Main")
    expect(box(page, "Run")).to_have_attribute("aria-current", "true")


def test_refusal_is_marked_on_its_activity(visit, tmp_path):
    page = visit(save_factory(tmp_path / "factory", pipeline(copy("Fine"), copy("Load", "Gone"))), "#view=findings")
    page.locator("#view tr", has_text="broken-dependency").locator("a").first.click()
    expect(box(page, "Load").locator(".caption")).to_have_text("step 1")


def test_keyboard_alone_gets_from_the_top_to_a_failure(demo):
    page = demo("#pipeline=Nightly")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.locator(".face:focus").count():
            break
    seen = set()
    for _ in range(page.locator(".face").count()):
        seen.add(page.locator(".face:focus .title").inner_text())
        page.keyboard.press("ArrowDown")
    assert seen == set(page.locator(".title").all_inner_texts())
    box(page, "Tables").press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".panel h2")).to_have_text("If “Prices” fails")
    expect(box(page, "Prices")).to_be_focused()


def test_choosing_an_activity_shows_its_failure_up_to_the_trigger(demo):
    page = demo("#pipeline=Load+stock")
    box(page, "Copy stock").click()
    expect(page.locator(".verdict")).to_contain_text("Ends red, somebody told")
    expect(box(page, "Merge stock").locator(".status")).to_have_text("Skipped")
    expect(page.locator(".panel section", has_text="Runs at the top")).to_contain_text("Every night")
    page.locator(".panel").get_by_role("link", name="Stock", exact=True).click()
    expect(page.locator("h1:visible")).to_have_text("Nightly")
    expect(box(page, "Send alert").locator(".marks")).to_have_text("tellsSucceeded")


@pytest.mark.parametrize(
    "link", ["#finding=0", "#pipeline=Gone", "#pipeline=Nightly&activity=Gone", "#view=calls&trigger=x"]
)
def test_stale_link_says_so(demo, link):
    expect(demo(link).locator("h1:visible")).to_contain_text("This report has no such")


def test_long_table_comes_in_pages(visit, tmp_path):
    pipelines = [pipeline(*(copy(f"Copy {n}") for n in range(35)), name=name) for name in "ABC"]
    page = visit(save_factory(tmp_path / "factory", *pipelines), "#view=failures")
    expect(page.locator("#view tbody tr")).to_have_count(100)
    page.get_by_role("button", name="Show more (5 left)").click()
    expect(page.locator("#view tbody tr")).to_have_count(105)


def test_large_call_graph_is_shown_around_one_name(visit, tmp_path):
    parents = [pipeline(call("Run", f"Child {n}"), name=f"Parent {n}") for n in range(30)]
    children = [pipeline(copy("Copy"), name=f"Child {n}") for n in range(30)]
    trigger = resource("Daily", "ScheduleTrigger", pipelines=[{"pipelineReference": reference("Parent 7", "Pipeline")}])
    page = visit(save_factory(tmp_path / "factory", *parents, *children, trigger=[trigger]), "#view=calls")
    expect(page.locator(".title")).to_have_text(["Daily", "Parent 7", "Child 7"])
    page.get_by_label("Find by name").fill("child 12")
    page.locator(".picker a").click()
    expect(page.locator(".title")).to_have_text(["Child 12", "Parent 12"])
    page.get_by_role("link", name="Show everything").click()
    expect(page.locator(".title")).to_have_count(61)


def test_page_says_what_was_not_read_or_resolved(visit, tmp_path):
    root = save_factory(
        tmp_path / "factory", pipeline(call("Run", "Gone"), copy("Load"), web("Never", "Load:S; Load:F"))
    )
    (root / "pipeline" / "Broken.json").write_text("{")
    page = visit(root, exit_code=2)
    page.get_by_role("link", name="1 path could not be read").click()
    for text in ("Broken.json", 'Main › Run: calls "Gone", which was not read', "Main › Never: no run gets to it"):
        expect(page.locator("#gaps")).to_contain_text(text)


def test_report_of_one_file_still_leads_to_its_callers(visit):
    page = visit(DEMO / "pipeline" / "Load sales.json", "#pipeline=Load+sales&activity=Copy+sales")
    page.locator(".panel").get_by_role("link", name="Nightly").click()
    expect(page.locator(".panel")).to_contain_text("outside the paths of the report")


def test_pipelines_of_one_name_in_two_factories_stay_apart(visit, tmp_path):
    for name in ("east", "west"):
        save_factory(tmp_path / "all" / name, pipeline(copy(f"Copy {name}")))
    page = visit(tmp_path / "all", "#view=pipelines")
    page.get_by_role("link", name="west/Main").click()
    expect(page.locator(".title")).to_have_text(["Copy west"])
