"""What to fix first."""

from itertools import product

import pytest

import adflint
from adflint.linter.priorities import advice_for
from adflint.linter.registry import builtin_rules
from adflint.model.findings import ERROR, WARNING
from builders import (
    call,
    copy,
    inactive,
    pipeline,
    procedure,
    reference,
    resource,
    save_factory,
    validation,
    wait,
    web,
)
from helpers import DEMO, run

SECRETS = ("zq7Xmade9Kup3Vfor5Jtests", "an0Ther4Made8Qup2Wvalue", "th1Rd7Made6Yup9Zvalue")


def hides(name, work=None):
    return pipeline(work or copy("Load"), procedure("Log error", "Load:F"), name=name)


def broken(name):
    return pipeline(web("Send", url="@concat('a' 'b')"), name=name)


def signed(name, *secrets):
    urls = (f"https://flows.example.com/invoke?sv=1&sig={secret}" for secret in secrets)
    return pipeline(*(web(f"Send {number}", url=url) for number, url in enumerate(urls)), name=name)


def schedule(name, *pipelines, state="Started"):
    targets = [{"pipelineReference": reference(one, "Pipeline")} for one in pipelines]
    recurrence = {"frequency": "Day", "interval": 1, "startTime": "2024-01-01T00:00:00Z", "timeZone": "UTC"}
    return resource(name, "ScheduleTrigger", {"recurrence": recurrence}, pipelines=targets, runtimeState=state)


def tasks(root, *pipelines, triggers=()):
    """Each with the names of its findings' resources."""
    report = adflint.check(save_factory(root, *pipelines, trigger=triggers))
    names = {one["fingerprint"]: one["resource"] for one in report["findings"]}
    return [one | {"in": [names[mark] for mark in one["fingerprints"]]} for one in report["priorities"]]


def test_what_a_started_trigger_reaches_comes_before_a_graver_fault_that_nothing_starts(tmp_path):
    parent = pipeline(call("Run", "Child"), inactive(call("Run old", "Old")), name="Parent")
    triggers = [schedule("Nightly", "Parent"), schedule("Paused", "Parent", "Resting", state="Stopped")]
    found = tasks(tmp_path, parent, broken("Child"), hides("Old"), hides("Resting"), triggers=triggers)
    assert [(one["in"], one["reach"], one["triggers"]) for one in found] == [
        (["Child"], "started", ["Nightly"]),
        (["Resting", "Old"], "stopped", ["Paused"]),
    ]


def test_harm_decides_among_what_runs_alike(tmp_path):
    slow = pipeline(validation("Await", timeout="7.00:00:00"), name="A")
    dated = pipeline(web("Send", url="@formatDateTime(utcNow(), 'yyyy-mm-dd')"), name="E")
    pipelines = [slow, broken("B"), hides("C"), signed("D", SECRETS[0]), dated]
    found = tasks(tmp_path, *pipelines, triggers=[schedule("Nightly", *"ABCDE")])
    assert [one["impact"] for one in found] == ["credential", "failure", "data", "silence", "waste"]


def test_credentials_are_one_thing_to_do_and_are_urgent_where_nothing_runs(tmp_path):
    same = [signed(f"Old {number}", SECRETS[0]) for number in range(3)]
    found = tasks(tmp_path, *same, signed("Other", SECRETS[1]), hides("Live"), triggers=[schedule("Nightly", "Live")])
    assert [one["in"] for one in found] == [["Old 0", "Old 1", "Old 2", "Other"], ["Live"]]
    assert found[0]["title"] == "Replace the credential in 4 pipelines"
    for name in ("text", "markdown", "json"):
        assert SECRETS[0] not in run("check", tmp_path, "--format", name).output


def test_a_hidden_call_hides_the_failures_of_its_child(tmp_path):
    child = pipeline(copy("One"), procedure("Two", "One"), copy("Three", "Two"), wait("Rest", "Three"), name="Child")
    (only,) = tasks(tmp_path, hides("Parent", call("Load", "Child")), child, hides("Plain"))
    assert (only["hides"], only["reach"]) == (4, "unknown")


def test_calls_in_a_circle_end(tmp_path):
    pipelines = [hides("A", call("Load", "B")), pipeline(call("Back", "A"), name="B")]
    found = tasks(tmp_path, *pipelines, triggers=[schedule("Nightly", "B")])
    assert {one["reach"] for one in found} == {"started"}


def test_one_file_is_ranked_by_the_triggers_of_its_factory(tmp_path):
    parent = pipeline(call("Run", "Child"), name="Parent")
    save_factory(tmp_path, parent, hides("Child"), trigger=[schedule("Nightly", "Parent")])
    (only,) = adflint.check(tmp_path / "pipeline/Child.json")["priorities"]
    assert only["triggers"] == ["Nightly"]


def test_each_error_and_warning_is_in_one_priority():
    report = adflint.check(DEMO, select=["all"])
    listed = [mark for one in report["priorities"] for mark in one["fingerprints"]]
    assert listed
    assert sorted(listed) == sorted(one["fingerprint"] for one in report["findings"] if one["level"] != "note")


@pytest.mark.parametrize("level", [ERROR, WARNING])
def test_every_rule_says_what_to_do_and_why_in_one_sentence(level):
    for rule in builtin_rules().values():
        _, title, why = advice_for(rule, level)
        assert title.count("{where}") == 1, rule.name
        assert why.endswith("."), rule.name
        assert ". " not in why, rule.name


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_a_report_ends_with_the_top_five(tmp_path, name):
    slow = pipeline(validation("Await", timeout="7.00:00:00"), name="Slow")
    dated = pipeline(web("Send", url="@formatDateTime(utcNow(), 'yyyy-mm-dd')"), name="Dated")
    pipelines = [signed("Signed", *SECRETS), broken("Broken"), slow, dated, hides("Load 4"), hides("Load 5")]
    save_factory(tmp_path, *pipelines, trigger=[schedule("Nightly", "Load 4")])
    output = run("check", tmp_path, "--format", name).stdout
    ending = output[output.index("What to fix first (5 of 6)") :]
    assert len(ending.splitlines()) < 45
    assert '2. Correct the expressions in "Broken"' in ending
    assert '3. Make "Load 4" fail when the work fails' in ending
    assert 'Under the trigger "Nightly", which runs every day at' in ending
    assert '5. Make "Load 5" fail' in ending
    assert "6. " not in ending
    assert "6. " in run("check", tmp_path, "--verbose").stdout


def test_a_lone_finding_is_not_said_twice(tmp_path):
    assert "fix first" not in run("check", save_factory(tmp_path, hides("Load"))).stdout


def test_markdown_keeps_its_ending_when_findings_are_left_out(tmp_path):
    names = ["".join(letters) for letters in product("abcdef", repeat=3)][:200]
    steps = ([copy(name), procedure("Log error", f"{name}:F")] for name in names)
    save_factory(tmp_path, *(pipeline(*pair, name=f"Load [b] {number}") for number, pair in enumerate(steps)))
    output = run("check", tmp_path, "--format", "markdown").stdout
    assert len(output.encode()) < 65_536
    ending = output[output.index("did not fit here") :]
    assert "1. Make 200 pipelines fail" in ending
    assert r"Load \[b\]" in ending
    assert ending.endswith("| warning | `swallowed-failure` | 200 |\n")
