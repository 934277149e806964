"""JUnit XML, as CI services read it. Any text may go in."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from adflint.reports.terminal import safe


class Problem(NamedTuple):
    """A "failure" is a check that did not hold, and an "error" one that could not be made. `details` are lines."""

    kind: Literal["failure", "error"]
    message: str
    details: Sequence[str] = ()
    type: str = ""


class Case(NamedTuple):
    """It passed unless it has a `problem`."""

    name: str
    problem: Problem | None = None
    file: str = ""
    line: int | None = None


class Suite(NamedTuple):
    name: str
    cases: Sequence[Case]


def junit_xml(name: str, suites: Sequence[Suite]) -> str:
    """No times are written, so that the same input gives the same bytes."""
    root = Element("testsuites", _attributes(name=name, **_totals([case for one in suites for case in one.cases])))
    for suite in suites:
        parent = SubElement(root, "testsuite", _attributes(name=suite.name, **_totals(suite.cases)))
        for case in suite.cases:
            attributes = _attributes(name=case.name, classname=suite.name, file=case.file, line=case.line)
            element = SubElement(parent, "testcase", attributes)
            if problem := case.problem:
                child = SubElement(element, problem.kind, _attributes(message=problem.message, type=problem.type))
                # GitLab shows the text and not the message.
                child.text = "\n".join(map(safe, problem.details or [problem.message]))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'


def _totals(cases: Sequence[Case]) -> dict[str, int]:
    kinds = [case.problem.kind for case in cases if case.problem]
    return {"tests": len(cases), "failures": kinds.count("failure"), "errors": kinds.count("error")}


def _attributes(**values: str | int | None) -> dict[str, str]:
    """Every character that XML forbids is also one that `safe` spells out."""
    return {key: safe(str(value)) for key, value in values.items() if value not in ("", None)}
