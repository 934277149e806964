"""The exact result of each fix to settings and arrows."""

import pytest

import builders as b
from builders import (
    activity,
    call,
    copy,
    external,
    fail,
    for_each,
    if_,
    metadata,
    pipeline,
    procedure,
    resource,
    save,
    save_factory,
    set_variable,
    until,
    validation,
    wait,
    web,
)
from fix_checks import assert_fixed, assert_left
from helpers import run

EXISTS = "@activity('Check file').output.exists"


def poll(*body, timeout="0.01:00:00"):
    return pipeline(until("Poll", EXISTS, [metadata("Check file"), *body], timeout=timeout))


@pytest.mark.parametrize("timeout", [None, "7.00:00:00", "0.12:00:00"])
def test_wait_gets_a_timeout(tmp_path, timeout):
    bad, good = (poll(wait("Pause", "Check file"), timeout=one) for one in (timeout, "0.02:00:00"))
    assert "holds the run for 2 hours" in assert_fixed(tmp_path, "missing-timeout", bad, good)
    bad, good = (pipeline(validation("Await file", timeout=one)) for one in (timeout, "0.02:00:00"))
    assert_fixed(tmp_path, "missing-timeout", bad, good)


def test_timeout_shorter_than_one_pause_is_not_written(tmp_path):
    bad = poll(wait("Pause", "Check file", 3 * 3600), timeout=None)
    assert_left(tmp_path, "missing-timeout", bad, "during its first pause")


def test_validation_without_settings_is_left(tmp_path):
    bad = pipeline({"name": "Await file", "type": "Validation"})
    assert_left(tmp_path, "missing-timeout", bad, "does not say what it waits for")


def test_wait_stands_beside_a_check_whose_failure_it_would_hide(tmp_path):
    assert_fixed(tmp_path, "until-without-wait", poll(), poll(wait("Wait between checks", "", 30)))


def test_wait_follows_a_check_that_has_a_next_step(tmp_path):
    def flagged(*extra):
        body = [metadata("Check file"), set_variable("Note", "found", EXISTS, "Check file"), *extra]
        return pipeline(until("Poll", "@variables('found')", body), variables={"found": "Boolean"})

    assert_fixed(tmp_path, "until-without-wait", flagged(), flagged(wait("Wait between checks", "Check file:C", 30)))


def test_no_wait_is_added_to_a_poll_of_seconds(tmp_path):
    assert_left(tmp_path, "until-without-wait", poll(timeout="0.00:00:45"), "leaves no time")


@pytest.mark.parametrize("written", [False, None])
def test_child_is_awaited(tmp_path, written):
    save_factory(tmp_path, pipeline(copy("Copy sales"), name="Stage"))
    bad, good = (pipeline(call("Stage", "Stage", wait=one), copy("Merge", "Stage")) for one in (written, True))
    assert_fixed(tmp_path / "pipeline", "unawaited-child", bad, good)


def test_handler_reads_the_error_that_led_to_it(tmp_path):
    def handled(name):
        log = procedure("Log", "Merge:F", error=f"@activity('{name}').error.message")
        return pipeline(copy("Copy"), copy("Merge", "Copy"), log, fail("Stop", "Log:C"))

    assert_fixed(tmp_path, "error-not-set", handled("Copy"), handled("Merge"))


def logged(text):
    log = procedure("Log", "Copy:C; Merge:C", error=text)
    return pipeline(copy("Copy"), copy("Merge"), log, copy("Publish", "Copy; Merge"))


def test_every_read_of_an_error_that_may_be_null_gets_a_fallback(tmp_path):
    bad = logged("@{activity('Copy').error.message} @{activity('Merge').Error.Message}")
    good = logged(
        "@{coalesce(activity('Copy')?.error?.message, '')} @{coalesce(activity('Merge')?.Error?.Message, '')}"
    )
    assert_fixed(tmp_path, "error-not-set", bad, good)


def test_read_that_is_only_tested_needs_no_fallback(tmp_path):
    text = "@{activity('Copy').error.message} @{empty(activity('Merge').error.message)}"
    good = "@{coalesce(activity('Copy')?.error?.message, '')} @{empty(activity('Merge')?.error?.message)}"
    assert_fixed(tmp_path, "error-not-set", logged(text), logged(good))


def test_fallback_is_the_error_that_led_to_the_handler(tmp_path):
    def handled(text):
        branch = if_("Load", "@equals(1, 1)", [copy("Copy"), copy("Merge", "Copy")])
        return pipeline(branch, fail("Stop", "Load:F", "The load failed"), procedure("Log", "Load:F", error=text))

    good = handled("@coalesce(activity('Copy')?.error?.message, activity('Load')?.error?.message, '')")
    assert_fixed(tmp_path, "error-not-set", handled("@activity('Copy').error.message"), good)


def test_fallback_is_not_given_to_a_function_that_fails_on_it(tmp_path):
    assert_left(tmp_path, "error-not-set", logged("@substring(activity('Copy').error.message, 0, 9)"), "substring()")


def test_fallback_may_not_turn_a_failed_run_green(tmp_path):
    log = procedure("Log", "Merge:FK", error="@activity('Merge').error.message")
    assert_left(
        tmp_path, "error-not-set", pipeline(copy("Copy"), copy("Merge", "Copy"), log), "would then end Succeeded"
    )


def test_variable_is_worked_out_from_a_copy(tmp_path):
    variables = {"n": "Integer", "n_previous": "String"}
    bad = pipeline(
        copy("Copy"), set_variable("Double", "n", "@add(variables('n'), variables('N'))", "Copy"), variables=variables
    )
    settings = {"variableName": "n_previous2", "value": "@variables('n')"}
    good = pipeline(
        copy("Copy"),
        set_variable("Double", "n", "@add(variables('n_previous2'), variables('n_previous2'))", "Remember n"),
        activity("Remember n", "SetVariable", "Copy", settings, policy={"secureOutput": False, "secureInput": False}),
        variables=variables | {"n_previous2": "Integer"},
    )
    assert_fixed(tmp_path, "self-referencing-variable", bad, good)


def test_counter_in_a_parallel_loop_is_left(tmp_path):
    loop = for_each("Each", "@range(0, 3)", [set_variable("Count", "n", "@add(variables('n'), 1)")])
    assert_left(tmp_path, "self-referencing-variable", pipeline(loop, variables={"n": "Integer"}), "parallel loop")


def test_batch_count_is_lowered(tmp_path):
    bad, good = (pipeline(for_each("Each", "@range(0, 99)", [copy("Copy")], batchCount=count)) for count in (80, 50))
    assert_fixed(tmp_path, "service-limit", bad, good)


def test_fail_goes_after_the_steps_that_waited_for_it(tmp_path):
    bad = pipeline(copy("Copy"), fail("Stop", "Copy:F"), procedure("Log", "Stop"), web("Alert", "Log"))
    good = pipeline(copy("Copy"), fail("Stop", "Alert:C"), procedure("Log", "Copy:F"), web("Alert", "Log"))
    assert_fixed(tmp_path, "unreachable-activity", bad, good)


def test_step_that_reads_the_fail_stays_after_it(tmp_path):
    log = procedure("Log", "Stop", error="@activity('Stop').output.message")
    assert_left(
        tmp_path, "unreachable-activity", pipeline(copy("Copy"), fail("Stop", "Copy:F"), log), "cannot come first"
    )


@pytest.mark.parametrize("arrows", ["Primary; Standby", "Primary; Standby:SK"])
def test_fallback_rejoins(tmp_path, arrows):
    bad, good = (
        pipeline(copy("Primary"), copy("Standby", "Primary:F"), copy("Merge", one))
        for one in (arrows, "Primary:C; Standby:SK")
    )
    assert_fixed(tmp_path, "fallback-never-rejoins", bad, good)


def test_longer_fallback_is_left(tmp_path):
    steps = copy("Primary"), copy("Standby", "Primary:F"), copy("Clean", "Standby"), copy("Merge", "Primary; Clean")
    assert_left(tmp_path, "fallback-never-rejoins", pipeline(*steps), "on a longer path")


def test_cancel_request_gets_plain_dashes_and_post(tmp_path):
    def cancelling(dash, **sending):
        url = "https://management.azure.com/@{variables('a\u2013b')}/pipelineruns/@{pipeline().RunId}/cancel"
        settings = {**sending, "url": f"{url}?api{dash}version=2018{dash}06{dash}01", "authentication": {"type": "MSI"}}
        request = external("Cancel", "WebActivity", "Copy:F", settings)
        return pipeline(copy("Copy"), request, variables={"a\u2013b": ("String", "factories/sales")})

    bad, good = cancelling("\u2011", method="GET"), cancelling("-", method="POST", body="{}")
    assert_fixed(tmp_path, "broken-self-cancel", bad, good)


def test_times_in_utc_get_their_z(tmp_path):
    def trigger(z):
        times = {"startTime": f"2025-03-01T02:00:00{z}", "endTime": f"2035-03-01T02:00:00{z}"}
        recurrence = {"frequency": "Day", "interval": 1, **times, "timeZone": "UTC"}
        return resource("Nightly", "ScheduleTrigger", {"recurrence": recurrence})

    assert_fixed(tmp_path / "trigger", "invalid-trigger", trigger(""), trigger("Z"))


def test_event_path_gets_its_blobs_segment(tmp_path):
    def trigger(path):
        settings = {"blobPathBeginsWith": path, "scope": "/lake", "events": ["Microsoft.Storage.BlobCreated"]}
        return resource("Dropped", "BlobEventsTrigger", settings)

    save(tmp_path / "dataset/Lake.json", resource("Lake", "Binary", {"location": {"container": "data"}}))
    assert_fixed(tmp_path / "trigger", "invalid-trigger", trigger("/data/inbox/"), trigger("/data/blobs/inbox/"))
    assert_left(tmp_path / "trigger", "invalid-trigger", trigger("/data/blob/inbox/"), "only its author knows")


@pytest.mark.parametrize(("query", "added"), [("", "?api-version=7.4"), ("?x=1", "&api-version=7.4")])
def test_advice_for_a_vault_url_fits_its_query(query, added, tmp_path):
    fetch = b.web("Fetch", url=f"https://kv.vault.azure.net/secrets/db{query}", method="GET", body=None)
    assert (
        f"Add {added} to"
        in run("check", b.save_factory(tmp_path, b.pipeline(fetch)), "--select", "key-vault-url").stdout
    )
