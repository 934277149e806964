"""Stepping through proofs, finding one's way in a drawing, and replaying a run."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect

import adflint
from builders import call, copy, expr, fail, for_each, if_, lookup, pipeline, save_factory, set_variable, web
from helpers import run

SIZES = [{"width": 1366, "height": 640}, {"width": 390, "height": 844}]
CLIPBOARD = ["clipboard-read", "clipboard-write"]


def finding_in(root, rule):
    return next(one for one in adflint.check(root)["findings"] if one["rule"] == rule)


def chain(length):
    return [copy(f"Step {n}", f"Step {n - 1}" * bool(n)) for n in range(length)]


@pytest.fixture
def long_proof(tmp_path):
    """A loop at the far end of a drawing fails, a row of steps is skipped, and the handler after them hides it."""
    loop = for_each("Each", "@range(0, 3)", [copy("Load")], "Step 11")
    later = [copy(f"Later {n}", f"Later {n - 1}" if n else "Each") for n in range(8)]
    root = save_factory(tmp_path / "factory", pipeline(*chain(12), loop, *later, copy("Log", "Later 7:K")))
    return root, finding_in(root, "swallowed-failure")


@pytest.fixture
def nested_proof(tmp_path):
    inner = for_each("Each", "@pipeline().parameters.tables", [copy("Load")])
    child = pipeline(inner, name="Child", parameters={"tables": "Array"})
    root = save_factory(tmp_path / "factory", pipeline(call("Run", "Child")), child)
    return root, finding_in(root, "missing-argument")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("proof", ["long_proof", "nested_proof"])
def test_next_stays_under_the_pointer(visit, request, proof, size):
    root, finding = request.getfixturevalue(proof)
    page = visit(root, f"#finding={finding['fingerprint']}", viewport=size)
    button = page.get_by_role("button", name="Step through").bounding_box()
    for step in finding["proof"]["steps"]:
        page.mouse.click(button["x"] + button["width"] - 4, button["y"] + 4)
        expect(page.locator("[aria-current=step] b")).to_have_text(step["subject"])
        expect(page.locator("[aria-current=step]")).to_be_in_viewport()
        expect(page.locator(".face[aria-current=true]")).to_be_in_viewport()


@pytest.mark.parametrize("size", SIZES)
def test_link_to_the_last_step_opens_where_the_run_got_to(visit, long_proof, size):
    root, finding = long_proof
    page = visit(root, f"#finding={finding['fingerprint']}&step=99", viewport=size)
    expect(page.locator(".face[aria-current=true]", has_text="Log")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("[aria-current=step]")).to_be_in_viewport(ratio=0.9)


def test_arrow_keys_step_at_once_and_a_child_leads_back_to_its_parent(visit, nested_proof):
    root, finding = nested_proof
    page = visit(root, f"#finding={finding['fingerprint']}")
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1:visible")).to_have_text("Child")
    page.locator(".trail").get_by_role("link", name="Main").click()
    expect(page.locator("h1:visible")).to_have_text("Main")
    expect(page.locator(".face[aria-current=true] .title")).to_have_text("Run")
    expect(page.locator(".stepping")).to_contain_text("Step 1 of")
    page = visit(root, "#pipeline=Child&activity=Load")
    page.locator(".trail").get_by_role("link", name="Main").click()
    expect(page.locator(".panel h2")).to_have_text("If “Run” fails")


def test_steps_that_end_at_one_moment_are_told_in_order(tmp_path):
    compose = set_variable("Compose", "body", """@concat('{"text": "', pipeline().parameters.text, '"}')""")
    post = web("Post", "Compose", body=expr("@json(variables('body'))"))
    child = pipeline(compose, post, name="Tell", parameters={"text": "String"}, variables={"body": "String"})
    main = pipeline(copy("Load"), call("Alert", "Tell", "Load:F", text="@activity('Load').Error.Message"))
    finding = finding_in(save_factory(tmp_path, main, child), "unescaped-error-text")
    subjects = [step["subject"] for step in finding["proof"]["steps"]]
    assert subjects == ["Load", "Alert/Compose", "Alert/Post", "Alert", "Run"]


def test_finding_lists_its_copies_and_a_copy_leads_back_to_it(visit, tmp_path):
    for name in ("east", "west"):
        save_factory(tmp_path / "all" / name, pipeline(copy("Load"), copy("Log", "Load:F")))
    finding = finding_in(tmp_path / "all", "swallowed-failure")
    page = visit(tmp_path / "all", "#view=findings")
    expect(page.locator("#view tbody tr")).to_contain_text(["east/Mainand 1 copy"])
    page = visit(tmp_path / "all", f"#finding={finding['copies'][0]['fingerprint']}")
    copies = page.locator(".panel section", has_text="Copies with the same fault")
    expect(copies).to_contain_text("west/pipeline/Main.json")
    copies.get_by_role("link").click()
    page.locator(".panel section", has_text="copy of a finding in east/Main").get_by_role("link").click()
    expect(page.locator("h1:visible")).to_have_text("east/Main")


def test_drawing_can_be_searched(visit, tmp_path):
    page = visit(save_factory(tmp_path / "factory", pipeline(*chain(30))), "#pipeline=Main")
    page.keyboard.press("/")
    page.keyboard.type("step 9")
    for position, name in enumerate(["Step 9", "Step 19", "Step 29"], 1):
        expect(page.locator(".finder")).to_contain_text(f"{position} of 3")
        expect(page.locator(".sought", has_text=name)).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("Enter")
    page.keyboard.type("x")
    expect(page.locator(".finder")).to_contain_text("No match")
    expect(page.locator(".found")).to_have_count(0)


def test_zoom_keeps_the_chosen_box(visit, tmp_path):
    page = visit(save_factory(tmp_path / "factory", pipeline(*chain(30))), "#pipeline=Main&activity=Step+27")
    for name in ["Fit the whole drawing", *["Zoom in"] * 10, *["Zoom out"] * 3]:
        page.get_by_role("button", name=name).click()
        expect(page.locator(".face[aria-current=true]")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_faded_boxes_can_be_read(visit, long_proof, scheme):
    root, finding = long_proof
    page = visit(root, f"#finding={finding['fingerprint']}&step=1", color_scheme=scheme)
    faded = page.locator(".box.faded").last

    def style(element, name):
        return element.evaluate("(one, name) => getComputedStyle(one)[name]", name)

    def luminance(colour):
        parts = [((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    dark, light = sorted(map(luminance, [style(faded.locator(".title"), "color"), style(faded, "backgroundColor")]))
    assert light / dark >= 4.5
    assert style(faded.locator(".face"), "opacity") == "1"


def test_like_runs_are_folded_and_come_after_what_is_skipped(visit, tmp_path):
    parents = [pipeline(call("Run", "Main"), name=f"Parent {n}") for n in range(40)]
    root = save_factory(tmp_path / "factory", pipeline(*chain(2)), *parents)
    page = visit(root, "#pipeline=Main&activity=Step+0")
    expect(page.locator(".panel h3")).to_contain_text(["Skipped", "Runs at the top 40"])
    expect(page.locator(".alike > b")).to_have_text(["40 runs end Failed"])
    expect(page.locator(".alike li:visible")).to_have_count(2)
    page.locator(".alike").get_by_text("38 more").click()
    expect(page.locator(".alike li:visible")).to_have_count(40)


def test_call_graph_says_what_starts_the_pipeline_in_focus(visit, shared_child):
    page = visit(shared_child, "#view=calls&pipeline=pl_shared_load_of_customer_orders")
    expect(page.locator(".focus section", has_text="Started by")).to_contain_text("Hides › Run")
    expect(page.locator(".focus section", has_text="Triggers above")).to_contain_text("tr_excused stopped")
    page.locator(".picker").get_by_role("link", name="Archived").click()
    expect(page.locator(".focus")).to_contain_text("No trigger or caller")


def copied_run(page):
    """The result of the command that the Copy button gives."""
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".actions")).to_contain_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert len(command) <= 300
    return json.loads(run(*shlex.split(command)[1:], "--format", "json").stdout)


def test_replay_command_is_copied_and_says_where_to_run(visit, long_proof, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = visit("factory", f"#finding={long_proof[1]['fingerprint']}", permissions=CLIPBOARD)
    expect(page.locator(".panel")).to_contain_text(f"Run this in …/{tmp_path.parent.name}/{tmp_path.name}, the")
    assert copied_run(page)["status"] == "Succeeded"


def test_failure_panel_says_what_it_assumed_and_replays(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    choice = if_("Full", "@equals(pipeline().parameters.mode, 'full')", [copy("Load")])
    save_factory(tmp_path / "factory", pipeline(choice, parameters={"mode": "String"}))
    page = visit("factory", "#pipeline=Main&activity=Load", permissions=CLIPBOARD)
    expect(page.locator(".panel section", has_text="also assumes")).to_contain_text("the parameter mode is 'full'")
    expect(page.locator(".verdict .status")).to_have_text("Failed")
    assert copied_run(page)["status"] == "Failed"


def test_failure_panel_says_what_the_end_depends_on(visit, tmp_path):
    gate = if_("Any left", "@greater(activity('Count').output.firstRow.n, 0)", [fail("Stop")], after="Count")
    root = save_factory(tmp_path / "factory", pipeline(copy("Load"), lookup("Count", "Load:C"), gate))
    page = visit(root, "#pipeline=Main&activity=Load")
    expect(page.locator(".panel section", has_text="could end otherwise")).to_contain_text('"Any left"')


def test_failure_panel_gives_the_reason_where_there_is_no_run(visit, tmp_path):
    dead = pipeline(copy("Load"), web("Never", "Load:S; Load:F"))
    root = save_factory(tmp_path / "factory", dead, pipeline(copy("Load", "Gone"), name="Refused"))
    rows = json.loads(run("report", root, "--format", "json").stdout)["failures"]
    rows = [row for row in rows if row["reason"]]
    assert {row["status"] for row in rows} == {"Unreached", "Rejected"}
    for row in rows:
        verdict = visit(root, f"#pipeline={row['pipeline']}&activity={row['activity']}").locator(".verdict")
        expect(verdict.locator(".reason")).to_have_text(f"Reason: {row['reason']}")
        expect(verdict).to_contain_text("refuses this pipeline" if row["status"] == "Rejected" else "No run gets to")
    expect(visit(root, "#view=failures&resource=Refused").locator("#view .status")).to_have_text(["Rejected"])


def test_command_is_selected_where_there_is_no_clipboard(visit, long_proof):
    page = visit(long_proof[0], f"#finding={long_proof[1]['fingerprint']}")
    page.evaluate("delete Navigator.prototype.clipboard")
    page.get_by_role("button", name="Copy").click()
    expect(page.locator(".actions")).to_contain_text("Press Ctrl+C")
    assert page.evaluate("String(getSelection())").startswith("adflint simulate")


def test_long_command_gives_way_to_a_scenario_file(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    choice = if_(
        "Only then", f"@equals(pipeline().parameters.mode, '{'é' * 400}')", [copy("Load"), copy("Log", "Load:F")]
    )
    root = save_factory(tmp_path / "factory", pipeline(choice, parameters={"mode": "String"}))
    page = visit("factory", f"#finding={finding_in(root, 'swallowed-failure')['fingerprint']}", permissions=CLIPBOARD)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save the scenario").click()
    saved.value.save_as(tmp_path / saved.value.suggested_filename)
    result = copied_run(page)
    assert result["status"] == "Succeeded"
    assert '"Failed"' in json.dumps(result)
