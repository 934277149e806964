"""Whether a failure is reported later is decided by a run, and the finding names the true cause."""

import pytest

from builders import (
    append_variable,
    copy,
    fail,
    for_each,
    if_,
    inactive,
    lookup,
    pipeline,
    procedure,
    return_values,
    save,
    set_variable,
    wait,
    web,
)
from fix_checks import assert_fixed
from helpers import findings

RULE = "swallowed-failure"
DECLARED = {"variables": {"failed": ("Boolean", False), "errors": "Array", "v": "String"}, "parameters": {"t": "array"}}


def found(folder, *activities):
    return findings(save(folder / "Main.json", pipeline(*activities, **DECLARED)), RULE)


def flagged(*body, then=(), condition="@variables('failed')"):
    loop = for_each("Each", "@pipeline().parameters.t", [copy("Load"), *body], isSequential=True)
    return loop, if_("Any failed", condition, then or [fail("Stop")], after="Each")


REMEMBER = set_variable("Remember", "failed", True, "Load:F")


@pytest.mark.parametrize(
    "activities",
    [
        flagged(REMEMBER),
        flagged(REMEMBER, then=[return_values("Tell caller", failed="@variables('failed')")]),
        flagged(append_variable("Keep", "errors", "x", "Load:F"), condition="@not(empty(variables('errors')))"),
    ],
)
def test_failure_that_a_run_shows_being_reported_is_left_alone(tmp_path, activities):
    assert found(tmp_path, *activities) == []


@pytest.mark.parametrize(
    ("activities", "cause"),
    [
        (flagged(set_variable("Remember", "failed", False, "Load:F")), 'ends in "Remember"'),
        (flagged(REMEMBER, condition="@not(variables('failed'))"), 'ends in "Remember"'),
        (
            flagged(REMEMBER, then=[inactive(fail("Stop"))]),
            'Fail activity "Stop", which would report it, is deactivated',
        ),
        (flagged(REMEMBER, then=[inactive(return_values("Tell", a="@1"))]), 'the return value "Tell"'),
        (
            flagged(REMEMBER, set_variable("Reset", "failed", False, "Load"), wait("Join", "Reset:K")),
            '"Reset" overwrites the variable "failed"',
        ),
    ],
)
def test_failure_that_no_run_reports_names_its_cause(tmp_path, activities, cause):
    (finding,) = found(tmp_path, *activities)
    assert cause in finding["message"]


def test_flag_that_only_another_failure_sets_is_no_excuse(tmp_path):
    wrong = set_variable("Remember", "failed", False, "Load:F")
    (finding,) = found(tmp_path, *flagged(wrong, copy("Other"), set_variable("Right", "failed", True, "Other:F")))
    assert finding["related"] == ["Load"]


def test_fail_that_only_fails_its_container_is_an_error(tmp_path):
    loop = for_each("Each", "@pipeline().parameters.t", [copy("Load"), fail("Stop", "Load:F")])
    (finding,) = found(tmp_path, loop, web("Write log", "Each:C"))
    assert finding["level"] == "error"
    assert '"Stop" only fails "Each"' in finding["message"]


@pytest.mark.parametrize(
    ("activities", "levels"),
    [
        ([copy("Load"), wait("Optional", "Load:C")], ["note"]),
        ([copy("Load"), copy("Next", "Load"), web("Log", "Load:F"), wait("Dummy", "Next:K")], ["note"]),
        ([copy("Load"), copy("Next", "Load"), web("Log", "Next:K")], ["warning"]),
        ([copy("Sign out"), procedure("Audit", "Sign out:C")], []),
    ],
)
def test_idioms_that_show_intent_are_no_warnings(tmp_path, activities, levels):
    assert [one["level"] for one in found(tmp_path, *activities)] == levels


def test_deactivated_fail_is_switched_back_on(tmp_path):
    def with_last(last):
        return pipeline(copy("Load"), web("Send alert", "Load:F"), last)

    stop = fail("Stop", "Send alert:C")
    assert_fixed(tmp_path, RULE, with_last(inactive(stop)), with_last(stop))


@pytest.mark.parametrize(
    ("sql", "raises"),
    [
        ("RAISERROR('Stopped', 16, 1)", True),
        ("RAISERROR('Stopped', @severity, 1)", True),
        ("RAISERROR('Noted', 10, 1); THROW 50000, 'Stopped', 1", True),
        ("EXEC('THROW 50000, ''Stopped'', 1')", True),
        ("@concat('RAISERROR(''', pipeline().RunId, ''', 16, 1)')", True),
        ("DO $$ BEGIN RAISE EXCEPTION 'Stopped'; END $$", True),
        (r"SELECT 'it\'s'; THROW", True),
        ("SELECT 1 AS n -- THROW 50000, 'Stopped', 1", False),
        ("/* RAISERROR('Stopped', 16, 1) */ SELECT 1 AS n", False),
        ("RAISERROR('Noted, and on we go', 0, 1) WITH NOWAIT; SELECT 1 AS n", False),
    ],
)
def test_sql_on_the_failure_path_passes_the_failure_on_only_if_it_raises(tmp_path, sql, raises):
    assert len(found(tmp_path, copy("Load"), lookup("Log error", "Load:F", query=sql))) == (not raises)
