import pytest

import builders as b
from helpers import findings

GIVEN = "@pipeline().parameters.one"
OTHER = "@pipeline().parameters.other"


def is_reported(root, source, sink, read, written):
    def dataset(name, kind, settings, keys):
        service = b.reference("Store", "LinkedService", host="@dataset().host")
        parameters = dict.fromkeys((*keys, "host"), ("string", ""))
        return b.resource(name, kind, settings, parameters, linkedServiceName=service)

    location = {"folderPath": b.expr("@dataset().folder"), "fileName": b.expr("@dataset().file"), "container": "lake"}
    datasets = [
        dataset("Files", "Binary", {"location": location}, ("folder", "file")),
        dataset("Zips", "Binary", {"location": location, "compression": {"type": "ZipDeflate"}}, ("folder", "file")),
        dataset("Table", "AzureSqlTable", {"schema": "dbo", "table": b.expr("@dataset().table")}, ("table",)),
    ]
    copy = b.external("Step", "Copy", "", {"source": source, "sink": sink}, inputs=[read], outputs=[written])
    b.save_factory(root, b.pipeline(copy, parameters={"one": "string", "other": "string"}), dataset=datasets)
    return bool(findings(root, "copy-onto-itself"))


def files(name="Files", **arguments):
    return b.reference(name, **{"folder": "in", **arguments})


@pytest.mark.parametrize(
    ("reading", "writing", "read", "written", "lost"),
    [
        ({}, {}, files(), files(folder="/in/"), True),
        ({"wildcardFileName": "*.pdf"}, {}, files(folder=GIVEN), files(folder=GIVEN), True),
        ({}, {}, files(file="a.pdf"), files(), True),
        ({}, {}, files(file=GIVEN), files(file=GIVEN), True),
        ({"deleteFilesAfterCompletion": False}, {}, files(), files(), False),
        ({}, {}, files(folder=GIVEN), files(folder=OTHER), False),
        ({}, {}, files(file="a.pdf"), files(file="b.pdf"), False),
        ({}, {}, files(host="east"), files(host="west"), False),
        ({}, {}, files("Zips"), files(), False),
        ({"wildcardFolderPath": "new/*"}, {}, files(), files(), False),
        ({}, {"copyBehavior": "FlattenHierarchy"}, files(), files(), False),
    ],
)
def test_move(tmp_path, reading, writing, read, written, lost):
    source = {"storeSettings": {"deleteFilesAfterCompletion": True, **reading}}
    assert is_reported(tmp_path, source, {"storeSettings": writing}, read, written) == lost


@pytest.mark.parametrize(
    ("query", "table", "script", "host", "lost"),
    [
        (None, "Sales", "TRUNCATE TABLE [dbo].[sales];", "", True),
        (None, GIVEN, "delete from dbo.@{pipeline().parameters.one}", "", True),
        ("SELECT DISTINCT * FROM Sales s", "Other", "truncate table dbo.Sales", "", True),
        (None, "Sales", "truncate table dbo.Sales", "west", False),
        (None, "Sales", "truncate table stage.Sales", "", False),
        (None, "Sales", "delete from Sales where Day < '2020-01-01'", "", False),
        (None, GIVEN, "delete from dbo.@{pipeline().parameters.other}", "", False),
        (None, "Sales", "-- Start afresh\ndrop table if exists Sales", "", True),
        ("SELECT Id /* from Old */ FROM Sales", "Other", "truncate table Sales", "", True),
        ("SELECT Id -- from Sales\nFROM Staged", "Sales", "truncate table Sales", "", False),
        ("SELECT 'taken from Sales' AS Origin FROM Staged", "Sales", "truncate table Sales", "", False),
        (None, "Sales", "-- truncate table Sales", "", False),
        ("SELECT * FROM SalesView", "Sales", "truncate table Sales", "", False),
    ],
)
def test_reload(tmp_path, query, table, script, host, lost):
    source = {"sqlReaderQuery": query} if query else {}
    read, written = b.reference("Table", table=table), b.reference("Table", table=table, host=host)
    assert is_reported(tmp_path, source, {"preCopyScript": b.expr(script)}, read, written) == lost


@pytest.mark.parametrize(("connection", "lost"), [("east", True), ("west", False)])
def test_inline_datasets(tmp_path, connection, lost):
    def inline(name):
        location = {"location": {"folderPath": "in"}}
        return {"type": "Binary", "typeProperties": location, "externalReferences": {"connection": name}}

    source = {"storeSettings": {"deleteFilesAfterCompletion": True}, "datasetSettings": inline("east")}
    copy = b.external("Step", "Copy", "", {"source": source, "sink": {"datasetSettings": inline(connection)}})
    assert bool(findings(b.save(tmp_path / "Main.json", b.pipeline(copy)), "copy-onto-itself")) == lost
