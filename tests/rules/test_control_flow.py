"""What the examples of the control flow and refusal rules cannot show: large inputs, counts and wording."""

import pytest

import adflint
from builders import (
    call,
    copy,
    for_each,
    pipeline,
    procedure,
    reference,
    resource,
    save,
    save_factory,
    set_variable,
    switch,
    wait,
)
from helpers import ROOT, findings


def check(tmp_path, rule, *activities, **declared):
    return findings(save(tmp_path / "main.json", pipeline(*activities, **declared)), rule)


def calling(root, children):
    """A factory in which each pipeline calls those that are listed for it."""
    made = [pipeline(*(call(f"Run {one}", one) for one in called), name=name) for name, called in children.items()]
    return save_factory(root, *made)


def test_chain_deeper_than_the_python_stack_is_no_cycle(tmp_path):
    chain = {f"p{n}": [f"p{n + 1}"] for n in range(1500)} | {"p1500": []}
    assert findings(calling(tmp_path, chain), "recursive-pipeline") == []


def test_shared_children_are_no_cycle(tmp_path):
    layers = {f"{side}{n}": [f"a{n + 1}", f"b{n + 1}"] for n in range(40) for side in "ab"}
    assert findings(calling(tmp_path, layers), "recursive-pipeline") == []


def test_each_cycle_is_reported_once_and_its_callers_are_not(tmp_path):
    children = {"a": ["d"], "b": ["c"], "c": ["d", "e"], "d": ["b"], "e": ["f"], "f": ["e"]}
    found = findings(calling(tmp_path, children), "recursive-pipeline")
    assert [(one["resource"], one["activity"]) for one in found] == [("b", "Run c"), ("e", "Run f")]
    assert findings(tmp_path / "pipeline/b.json", "recursive-pipeline")[0]["message"] == found[0]["message"]


def test_long_cycle_is_proved(tmp_path):
    ring = {f"p{n:03}": [f"p{(n + 1) % 100:03}"] for n in range(100)}
    assert [one["resource"] for one in findings(calling(tmp_path, ring), "recursive-pipeline")] == ["p000"]


def sized(what, size):
    if what == "activities":
        return [wait(f"Pause {n}") for n in range(size)], {}
    if what == "parameters":
        return [wait("Pause")], {"parameters": {f"p{n}": "string" for n in range(size)}}
    if what == "cases":
        return [switch("By feed", "@pipeline().RunId", {f"feed {n}": [] for n in range(size)})], {}
    if what == "items":
        loop = for_each("For each", "@pipeline().parameters.ids", [wait("Pause")])
        return [loop], {"parameters": {"ids": ("array", [0] * size)}}
    return [set_variable("Set text", "text", f"@trim('{'a' * (size - 9)}')")], {"variables": {"text": "String"}}


@pytest.mark.parametrize(
    ("what", "limit"),
    [("activities", 120), ("parameters", 50), ("cases", 25), ("items", 100_000), ("characters", 8192)],
)
def test_limit_is_allowed_and_one_more_is_not(tmp_path, what, limit):
    activities, declared = sized(what, limit)
    assert check(tmp_path, "service-limit", *activities, **declared) == []
    activities, declared = sized(what, limit + 1)
    (found,) = check(tmp_path, "service-limit", *activities, **declared)
    assert f"{limit + 1:,} {what}" in found["message"]


def test_removed_activity_is_one_finding_for_all_its_arrows(tmp_path):
    (found,) = check(tmp_path, "broken-dependency", wait("First", "Gone"), wait("Second", "gone"))
    assert (found["activity"], found["related"]) == ("First", ["Second"])


def test_missing_dataset_is_one_finding_in_a_pipeline(tmp_path):
    datasets = [resource("ds_sql", "AzureSqlTable"), resource("ds_lake", "Parquet")]
    copies = [copy(name, outputs=[reference("ds_lakes")]) for name in ("Copy sales", "Copy stock")]
    (found,) = findings(save_factory(tmp_path, pipeline(*copies), dataset=datasets), "dangling-reference")
    assert found["related"] == ["Copy stock"]
    assert '"ds_lake"' in found["remedy"]


def test_unreadable_file_is_not_taken_for_a_missing_resource(tmp_path):
    save_factory(tmp_path, pipeline(call("Stage sales", "Stage")))
    (tmp_path / "pipeline/Stage.json").write_text("{")
    assert adflint.check(tmp_path, select=["dangling-reference"])["findings"] == []


def test_dead_join_after_a_fallback_is_one_finding(tmp_path):
    activities = copy("Primary"), copy("Replica", "Primary:F"), procedure("Merge", "Primary;Replica")
    found = findings(save(tmp_path / "main.json", pipeline(*activities)), "default")
    assert [one["rule"] for one in found if one["activity"] == "Merge"] == ["fallback-never-rejoins"]


def test_endless_loop_is_said_to_have_no_pause():
    (found,) = findings(ROOT / "rules/endless-until/bad/warning-failure-skips-flag.json", "endless-until")
    assert "timeout of 1 hour, with no pause" in found["message"]
