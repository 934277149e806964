"""Generated factories: a typical one, and the shapes that are worst for adflint."""

import json
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import builders as b
from exports import real_run, row

DATASETS = [
    b.resource("ds_sql", "AzureSqlTable"),
    b.resource("ds_lake", "Parquet", {"location": {"type": "AzureBlobFSLocation", "fileSystem": "raw"}}),
]
LOGGER = b.pipeline(
    b.web("Post", body="@concat('{\"stage\": \"', pipeline().parameters.stage, '\"}')"),
    name="pl_log",
    parameters={"stage": "string", "run": "string"},
)


def _log(name, after):
    return b.call(name, "pl_log", after, stage=name, run="@concat(pipeline().Pipeline, '/', pipeline().RunId)")


def _typical_pipeline(number, chance):
    """About one in five has a fault, as in the real factories that we have seen."""
    steps, last = [_log("Log start", "")], "Log start"
    for position in range(chance.randint(1, 5)):
        name = f"Copy {position}"
        query = f"SELECT * FROM t{number}_{position} WHERE day = '@{{formatDateTime(utcNow(), 'yyyy-MM-dd')}}'"
        steps.append(b.copy(name, last, query))
        last = name
    body = [
        b.set_variable("Set table", "table", "@item().name"),
        b.copy("Copy table", "Set table", "@variables('table')"),
    ]
    if chance.random() < 0.25:
        loop = b.for_each("Each", "@activity('List').output.value", body, "List", isSequential=chance.random() > 0.2)
        steps += [b.lookup("List", last, first_row_only=False), loop]
        last = "Each"
    if number and chance.random() < 0.3:
        child = b.call("Run child", f"pl_{chance.randrange(number)}", full=True)
        steps.append(b.if_("If full", "@pipeline().parameters.full", [child], after=last))
        last = "If full"
    steps.append(_log("Log failure", f"{last}:FK"))
    if chance.random() > 0.15:
        steps.append(b.fail("Fail run", "Log failure:C"))
    return b.pipeline(*steps, name=f"pl_{number}", parameters={"full": "bool"}, variables={"table": "String"})


def typical(root, size):
    chance = random.Random(0)
    return b.save_factory(
        root, LOGGER, *(_typical_pipeline(number, chance) for number in range(size)), dataset=DATASETS
    )


def dense(root, size):
    """Each activity depends on all before it, so the file grows with the square of `size`."""
    chance = random.Random(0)
    arrows = [";".join(f"Step {m}:{chance.choice(['CK', 'CK', 'SK', 'C'])}" for m in range(n)) for n in range(size)]
    return b.save_factory(root, b.pipeline(*(b.copy(f"Step {n}", after) for n, after in enumerate(arrows))))


def chain(root, size):
    """Each pipeline calls the next, and hides its failure."""
    links = [
        b.pipeline(b.call("Next", f"pl_{n + 1}"), b.procedure("Log error", "Next:F"), name=f"pl_{n}")
        for n in range(size)
    ]
    return b.save_factory(root, *links, b.pipeline(b.copy("Copy"), name=f"pl_{size}"))


def template(root, size):
    chance = random.Random(0)
    pipelines = [LOGGER, *(_typical_pipeline(number, chance) for number in range(size))]
    resources = [
        {
            "name": f"[concat(parameters('factoryName'), '/{one['name']}')]",
            "type": "Microsoft.DataFactory/factories/pipelines",
            "properties": one["properties"],
        }
        for one in pipelines
    ]
    return b.save(root / "template.json", {"parameters": {"factoryName": {"type": "string"}}, "resources": resources})


def history(root, size, as_list, pipelines=1):
    """An export of so many activity runs, in runs of 20 with a parallel loop, and the factory that it is from."""
    load = b.copy("Load", query="@concat('SELECT * FROM ', item().name)")
    steps = [
        b.lookup("List", first_row_only=False),
        b.for_each("Each", "@activity('List').output.value", [load, b.procedure("Log", "Load:C")], "List"),
        b.procedure("Merge", "Each"),
        b.web("Tell", "Merge"),
    ]
    tables = {"count": 8, "value": [{"name": f"sales.Table{number}", "mode": "full"} for number in range(8)]}
    copied = {f"counter{number}": 123456 for number in range(12)} | {"details": [{"source": "x" * 200}]}
    root.mkdir(exist_ok=True)
    with open(exported := root / "export.json", "w", encoding="utf-8") as file:
        for number in range(size // 20):
            statuses = ["Failed" if (number, item) == (number // 10 * 10, 3) else "Succeeded" for item in range(8)]
            rows = [row("List", kind="Lookup", output=tables), row("Each", seconds=40, kind="ForEach")]
            rows += [row("Load", status, 6, 10 + item, output=copied) for item, status in enumerate(statuses)]
            rows += [row("Log", start=17 + item, kind="SqlServerStoredProcedure", output=copied) for item in range(8)]
            rows += [row("Merge", start=46, kind="SqlServerStoredProcedure"), row("Tell", kind="WebActivity")]
            lines = map(json.dumps, real_run(number, "Succeeded", *rows, pipeline=f"pl_{number % pipelines}"))
            file.write(("," if number else "[") * as_list + (",\n" if as_list else "\n").join(lines) + "\n")
        file.write("]" * as_list)
    copies = (b.pipeline(*steps, name=f"pl_{number}") for number in range(pipelines))
    return exported, b.save_factory(root / "factory", *copies, dataset=DATASETS)
