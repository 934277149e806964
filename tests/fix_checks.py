"""Runs the fix of one rule on a definition, and compares the whole result."""

import json

from builders import save
from helpers import run

UNSAFE = ("--fix", "--unsafe-fixes")


def _fix(path, rule, *flags):
    output = run("check", path, "--select", rule, *flags).stdout
    return path.read_text("utf-8"), output


def assert_fixed(folder, rule, bad, good, safe=False):
    """Gives the command's output. An unsafe fix must wait for its flag."""
    path = save(folder / f"{bad['name']}.json", bad)
    original = path.read_text("utf-8")
    if not safe:
        text, output = _fix(path, rule, "--fix")
        assert text == original
        assert "add --unsafe-fixes" in output
    text, output = _fix(path, rule, *(("--fix",) if safe else UNSAFE))
    assert text == json.dumps(good, indent="\t", ensure_ascii=False), output
    return output


def assert_left(folder, rule, bad, reason):
    path = save(folder / f"{bad['name']}.json", bad)
    original = path.read_text("utf-8")
    text, output = _fix(path, rule, *UNSAFE)
    assert text == original
    assert reason in " ".join(output.partition("Not fixed: ")[2].split()), output
