"""A headless Chromium. Any console message, script error or request fails the test that caused it."""

import shutil

import pytest

from builders import call, copy, fail, pipeline, reference, resource, save_factory, web
from helpers import DEMO, run

# A Wednesday, in the week before Europe's clocks go forward.
NOW = "2027-03-17T09:30:00Z"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Writes the report of a path, and opens it at a link."""
    contexts, trouble = [], []
    file = tmp_path / "report.html"

    def open_report(path, link="", exit_code=0, arguments=(), **options):
        assert run("report", path, "--output", file, "--now", NOW, *arguments).exit_code == exit_code
        contexts.append(browser.new_context(offline=True, **{"viewport": {"width": 1440, "height": 860}, **options}))
        page = contexts[-1].new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))
        page.goto(file.as_uri() + link)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert trouble == []


def _schedule(name, *pipelines, state="Started"):
    starts = [{"pipelineReference": reference(one, "Pipeline")} for one in pipelines]
    return resource(name, "ScheduleTrigger", pipelines=starts, runtimeState=state)


@pytest.fixture
def shared_child(tmp_path):
    """A factory in which one pipeline's failure ends differently under each trigger."""
    run_it = call("Run", "pl_shared_load_of_customer_orders")
    pipelines = [
        pipeline(copy("Load"), copy("Merge", "Load"), name="pl_shared_load_of_customer_orders"),
        pipeline(run_it, copy("Log error", "Run:F"), name="Hides"),
        pipeline(run_it, web("Send alert", "Run:F"), name="Hides and tells"),
        pipeline(run_it, name="Shows"),
        pipeline(run_it, web("Send mail", "Run:F"), fail("Stop", "Send mail"), name="Shows and tells"),
        pipeline(*(one for n in "ABC" for one in (copy(n), copy(f"Log {n}", f"{n}:F"))), name="Archived"),
    ]
    triggers = [
        _schedule("tr_hidden", "Hides"),
        _schedule("tr_excused", "Hides and tells", state="Stopped"),
        _schedule("tr_plain", "Shows"),
        _schedule("tr_loud", "Shows and tells"),
        _schedule("tr_both", "Hides", "Shows and tells"),
    ]
    return save_factory(tmp_path / "factory", *pipelines, trigger=triggers)


@pytest.fixture
def many_steps(tmp_path):
    pipelines = [pipeline(*(copy(f"Copy {name}{n}") for n in range(35)), name=name) for name in "ABCD"]
    return save_factory(tmp_path / "factory", *pipelines)


@pytest.fixture
def demo(visit):
    return lambda link="", **options: visit(DEMO, link, **options)
