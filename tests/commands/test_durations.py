"""How long real runs took, and which overlapped."""

import pytest

from adflint.commands.history.durations import durations
from adflint.commands.history.frequency import history_for
from adflint.model.history import Export
from adflint.sources.discovery.load import load
from builders import copy, pipeline, save_factory
from exports import FORMS, export, json_lines, real_run, row, run_id

HOUR = 3600


@pytest.fixture
def measure(tmp_path):
    """Run number n starts n hours after the first."""

    def measured(*runs, form=json_lines):
        loaded = load([str(save_factory(tmp_path / "factory", pipeline(copy("Load"))))])
        folder = export(tmp_path / "runs", [record for one in runs for record in one], form)
        history, _ = history_for(Export([str(folder)]), loaded)
        return next(iter(durations(history, loaded).values()), None)

    return measured


def lasting(number, seconds, status="Succeeded", start=0, **more):
    return real_run(number, status, row("Load", status, start, seconds), **more)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_length(measure, form):
    assert measure(lasting(1, 125), form=form) == (1, 125, 125, [])


def test_failures_and_reruns_count_for_the_longest_but_are_not_typical(measure):
    good = [lasting(number, seconds) for number, seconds in enumerate((100, 120, 500))]
    odd = [lasting(3, 2, "Failed"), lasting(4, 900, "Cancelled"), lasting(5, 1, runGroupId=run_id(3))]
    assert measure(*good, *odd) == (6, 120, 900, [])


def test_pipeline_that_only_failed_has_a_typical_length(measure):
    assert measure(lasting(1, 30, "Failed")).typical == 30


def test_children_and_unfinished_runs_do_not_count(measure):
    child = lasting(1, 30, invokedBy={"pipelineRunId": run_id(9)})
    assert measure(child, real_run(2, "InProgress", row("Load")), real_run(3, "Succeeded")) is None


def test_long_run_overlaps_each_that_begins_before_its_end(measure):
    found = measure(lasting(0, 2 * HOUR + 20), lasting(1, 60), lasting(2, HOUR), lasting(3, 60)).overlaps
    assert [(one.later.run.id, one.earlier.run.id, one.seconds) for one in found] == [
        (run_id(1), run_id(0), 60),
        (run_id(2), run_id(0), 20),
    ]


def test_wait_in_the_queue_is_no_overlap(measure):
    assert measure(lasting(0, HOUR + 60), lasting(1, 30, start=60)).overlaps == []
