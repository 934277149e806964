"""Worker processes change nothing but the time that a command takes."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from adflint.commands import audit, workers
from adflint.commands.workers import Workers, spare_cores
from adflint.linter.workspace import silently
from adflint.model.documents import ReadError
from adflint.model.gaps import Gap, GapKind
from adflint.reports import sarif
from builders import copy, pipeline
from generated import in_memory
from helpers import DEMO, ROOT, run

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers"),
    # Other tests may have left a thread behind.
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
HERE = os.getpid()


@pytest.fixture
def factory(monkeypatch):
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    return in_memory(pipeline(copy("Load")))[0]


def left_to_the_workers(items, label):
    """As `Progress`, it keeps this process from taking a share."""
    return ()


def results(factory, work, count, progress=left_to_the_workers):
    with Workers(work, [(factory, number) for number in range(count)], 2) as started:
        return started.results(progress, "")


@pytest.mark.parametrize("count", [0, 1, 255, 256, 700])
@pytest.mark.parametrize("progress", [silently, left_to_the_workers])
def test_results_come_in_order(factory, count, progress):
    assert results(factory, lambda _, number: number, count, progress) == list(range(count))


def test_parts_of_the_factory_come_back_as_themselves(factory):
    load = factory.pipelines[0].activities[0]
    for worker, activity, place in results(factory, lambda *_: (os.getpid(), load, load.place()), 5):
        assert worker != HERE
        assert activity is load
        assert place.document is load.pipeline.document


@pytest.mark.parametrize("progress", [silently, left_to_the_workers])
def test_gaps_and_errors_are_kept_in_order(factory, progress):
    gaps = factory.gaps

    def work(factory, number):
        factory.gaps.add(Gap(GapKind.SQL, "a.sql", str(number)))
        gaps.errors.append(ReadError("a.json", str(number)))

    results(factory, work, 50, progress)
    assert [gap.reason for gap in gaps] == [str(number) for number in range(50)] * 2


def test_work_of_a_dead_worker_is_done_here(factory, capfd):
    def work(_, number):
        if number == 3 and os.getpid() != HERE:
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert results(factory, work, 9) == list(range(9))
    assert capfd.readouterr() == ("", "")


def test_error_in_a_worker_is_raised_here(factory, capfd):
    with pytest.raises(ZeroDivisionError):
        results(factory, lambda _, number: 1 / number, 9)
    assert capfd.readouterr() == ("", "")


def test_work_is_done_here_if_there_are_no_more_processes(factory, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert results(factory, lambda *_: os.getpid(), 3, silently) == [HERE] * 3


def test_no_worker_where_a_fork_is_unsafe_or_useless(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    stop = threading.Event()
    thread = threading.Thread(target=stop.wait)
    thread.start()
    beside_a_thread = spare_cores()
    stop.set()
    thread.join()
    assert beside_a_thread == 0
    monkeypatch.setattr(os, "listdir", lambda _: ["1"])
    assert spare_cores() == 1
    for platform, cores in (("darwin", {0, 1}), ("win32", {0, 1}), ("linux", {0})):
        monkeypatch.setattr(sys, "platform", platform)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: cores)
        assert spare_cores() == 0


@pytest.mark.parametrize(
    "command", ["report -v", *(f"report --format {one}" for one in ("html", "json", "csv")), "check --format sarif"]
)
def test_same_bytes_with_and_without_workers(monkeypatch, command):
    serial, forks, fork = run(*command.split(), DEMO), [], os.fork
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    monkeypatch.setattr(audit, "ACTIVITIES_PER_WORKER", 1)
    monkeypatch.setattr(sarif, "FINDINGS_PER_WORKER", 1)
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())
    shared = run(*command.split(), DEMO)
    assert len(forks) == 2
    assert (shared.exit_code, shared.stdout, shared.stderr) == (serial.exit_code, serial.stdout, serial.stderr)


SLOW_REPORT = """
import os, time
from adflint.analysis.failure_table import FailureTable
from adflint.cli import main
from adflint.commands import audit, workers

audit.ACTIVITIES_PER_WORKER, workers.spare_cores = 1, lambda: 1
FailureTable.detached = lambda *_: os.write(1, b".") and time.sleep(60)
main()
"""


def test_ctrl_c_ends_the_workers_too():
    command = [sys.executable, "-c", SLOW_REPORT, "report", str(DEMO)]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A test that runs in the background ignores it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as report:
        assert report.stdout.read(2) == b".."
        os.killpg(report.pid, signal.SIGINT)
        assert report.communicate(timeout=30) == (b"", b"")
    assert report.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(report.pid, 0)
