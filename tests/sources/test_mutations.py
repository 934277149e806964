"""No command crashes on a definition in which values are deleted, misplaced or have another type.

Set ADFLINT_MUTATIONS for a longer search.
"""

import json
import os
import tempfile
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import forms
from adflint.reports import FORMATS
from adflint.sources.discovery.load import load
from builders import call, for_each, lookup, pipeline, procedure, resource, save, save_factory, wait
from helpers import DEMO, ROOT, run

EXAMPLES = sorted([DEMO, *ROOT.glob("rules/*/bad/*")])
DELETE = object()
UNKNOWN = "[parameters('factoryName')]"
PARTLY_KNOWN = "[concat('a', parameters('factoryName'))]"
OTHER_VALUES = [
    DELETE,
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "text",
    "@",
    "@item()",
    [],
    [None],
    [[]],
    [{}],
    {},
    {"value": []},
]
OTHER_VALUES += [{"type": "Expression", "value": value} for value in (None, 7, "@pipeline().RunId")]


def resources_of(example):
    loaded = load([str(example)])
    return [(one.kind, {"name": one.name, "properties": one.properties}) for one in loaded.targets[0].resources]


def write(form, root, resources):
    pipelines = [one for kind, one in resources if kind == "pipeline"]
    if form is forms.arm:
        entries = [forms.arm_resource(one, f"{kind}s") for kind, one in resources]
        save(root / "ARMTemplateForFactory.json", forms.template(entries))
    elif form is forms.git or not pipelines:
        for kind, one in resources:
            save(root / kind / f"{one['name']}.json", one)
    else:
        form(root, *pipelines)


def slots(holder):
    """Every object or list in a value, with each of its keys."""
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from slots(holder[key])


def mutate(root, values, random):
    files = {file: [json.loads(file.read_bytes())] for file in sorted(root.rglob("*")) if file.is_file()}
    written = [holder[key] for whole in files.values() for holder, key in slots(whole)]
    # One of its own expressions reads something that exists, and so gets further than any other.
    expressions = [one for one in written if isinstance(one, str) and one.startswith("@")]
    for _ in range(random.choice([1, 1, 2, 4])):
        holder, key = random.choice([slot for whole in files.values() for slot in slots(whole)])
        value = random.choice(expressions if expressions and random.random() < 0.3 else values)
        if value is not DELETE:
            holder[key] = json.loads(json.dumps(value))
        elif not any(holder is whole for whole in files.values()):
            del holder[key]
    for file, (content,) in files.items():
        save(file, content)


def commands(before, after, name, random):
    yield "check", after, "--select", "all", "--format", random.choice(FORMATS), "--verbose"
    yield "simulate", after, "--pipeline", name, "--format", random.choice(["text", "json"])
    yield "eval", "@pipeline()", "--from", after, "--pipeline", name
    test = {"factory": "after", "pipeline": name, "expect": {"status": "Succeeded"}}
    yield "test", save(after.with_name("run.test.json"), test)
    yield "report", after, "--verbose", "--format", random.choice(["html", "text", "json", "csv"])
    yield "lineage", after, "--format", random.choice(["text", "json"])
    yield "impact", name, after
    yield "diff", *random.sample([before, after], 2), "--format", random.choice(["text", "markdown", "json"])
    yield "check", after, "--select", "all", "--fix", "--unsafe-fixes"


@pytest.mark.parametrize("form", [forms.git, forms.arm, forms.bicep, forms.fabric, forms.rest, forms.sdk])
@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("ADFLINT_MUTATIONS", 40)),
    suppress_health_check=list(HealthCheck),
    # A smaller seed is no simpler a case.
    phases=[Phase.generate],
)
@given(seed=st.integers())
def test_no_command_crashes(form, seed):
    random = Random(seed)
    resources = resources_of(random.choice(EXAMPLES))
    name = random.choice([one["name"] for kind, one in resources if kind == "pipeline"] or ["Main"])
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before"), Path(folder, "after")
        write(form, before, resources)
        write(form, after, resources)
        mutate(after, OTHER_VALUES + [UNKNOWN, PARTLY_KNOWN] * 8 * (form in (forms.arm, forms.bicep)), random)
        for command in commands(before, after, name, random):
            result = run(*command)
            assert result.exit_code in (0, 1, 2)
            assert "Usage:" not in result.stderr


NUMBER, ROWS = "@pipeline().parameters.n", "@activity('List').output.value"
LIST = lookup("List", first_row_only=False, query="SELECT Code FROM s")


@pytest.mark.parametrize(
    "steps",
    [
        [call("Run", "Other") | {"linkedServiceName": NUMBER}],
        [procedure("Run") | {"typeProperties": {"storedProcedureName": "p", "storedProcedureParameters": NUMBER}}],
        [wait("Pause") | {"referenceName": NUMBER}],
        [LIST, for_each("Each", ROWS, [wait("Pause")], "List") | {"userProperties": ROWS}],
        [lookup("Ask", query="@activity('Ask').output.firstRow.query")],
    ],
)
def test_expression_in_an_odd_place_is_no_crash(tmp_path, steps):
    child = pipeline(*steps, name="Child", parameters={"n": "int"})
    file = resource("File", "DelimitedText", linkedServiceName="@dataset().service")
    save_factory(tmp_path, pipeline(call("Run", "Child")), child, pipeline(name="Other"), dataset=[file])
    assert run("check", tmp_path, "--select", "all").exit_code == 1
    assert run("lineage", tmp_path).exit_code == 0
