"""What several test modules share."""

import shutil
from pathlib import Path

from click.testing import CliRunner

import adflint
from adflint.cli import cli

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
DEMO = FIXTURES / "demo"


def run(*args, stdin=None):
    """The command line, in this process. A crash is raised, not turned into an exit code."""
    return CliRunner().invoke(cli, [str(arg) for arg in args], input=stdin, catch_exceptions=False)


def alone(example, folder):
    """A copy of an example. Where it lies, the SQL of every other example in the repository would count as its own."""
    return (shutil.copytree if example.is_dir() else shutil.copy)(example, folder / example.name)


def findings(path, *rules):
    """Those of the named rules, or of the default ones. Every proof among them is replayed."""
    report = adflint.check(path, select=rules)
    assert report["errors"] == []
    # No search may give up. A template's open settings and a procedure's versions are beyond any search.
    assert [gap for gap in report["gaps"] if gap["rule"] and "only some versions" not in gap["message"]] == []
    for finding in report["findings"]:
        assert_replays(finding)
    return report["findings"]


def assert_meets(result, expect):
    assert result["status"] == expect["status"]
    for part in ("activities", "executions", "variables"):
        missing = 0 if part == "executions" else None
        assert {name: result[part].get(name, missing) for name in expect.get(part, {})} == expect.get(part, {})


def assert_replays(finding):
    proof = finding["proof"]
    if proof["kind"] != "static":
        assert proof["steps"]
        assert_meets(adflint.simulate(finding["path"], proof["pipeline"], proof["scenario"]), proof["expect"])


def told(answer):
    return [line for one in answer["changes"] for line in (one["text"], *one["lines"])]


def effects(answer):
    return [one["text"] for one in answer["changes"] if one["about"] == "effect"]
