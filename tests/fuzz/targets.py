"""What the fuzzer feeds, and what must hold. Each target takes bytes, and raises only if adflint is at fault."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from adflint.accesses.notebooks import notebook_accesses
from adflint.commands.diff.spelling import Speller
from adflint.languages.columns import Relation
from adflint.languages.data_flows.script import read_script
from adflint.languages.data_flows.streams import Streams
from adflint.languages.data_flows.syntax import NodeKind, ScriptError, doubled_quotes, why_no_expression
from adflint.languages.errors import NotUnderstood
from adflint.languages.expressions.context import Context
from adflint.languages.expressions.date_formats import format_timestamp, tokens
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.errors import ExpressionError, Undocumented
from adflint.languages.expressions.evaluator import evaluate
from adflint.languages.expressions.inference import infer_type
from adflint.languages.expressions.parser import parse
from adflint.languages.expressions.timestamps import Timestamp
from adflint.languages.expressions.values import Input, is_known, plain, term_of
from adflint.languages.sql.balance import imbalance
from adflint.languages.sql.columns import ColumnReader
from adflint.languages.sql.keys import unique_keys
from adflint.languages.sql.lexer import grouped, in_any_dialect, read_name, statements_before_doubt
from adflint.languages.sql.lexer import tokens as sql_tokens
from adflint.languages.sql.objects import read_objects
from adflint.languages.sql.procedures import read_procedures
from adflint.languages.sql.statements import may_raise_an_error, read_batch
from adflint.languages.sql.tables import tables_in
from adflint.model.deployment import follow
from adflint.model.documents import Document, Place, ReadError, UsageError
from adflint.model.factories import Factory
from adflint.model.gaps import Gaps
from adflint.model.history import Export
from adflint.model.json import as_object
from adflint.model.resources import Resource
from adflint.model.triggers import RELEASED, next_runs, state_of, when
from adflint.service.activity_types import SYNAPSE_NOTEBOOK
from adflint.service.products import ResourceKind
from adflint.sources.arm.expressions import Scope
from adflint.sources.code.notebooks import Notebook, databricks_cells
from adflint.sources.deployment.stages import read_csv, read_json
from adflint.sources.files.json import parse_document, without_comments
from adflint.sources.files.positions import locate, locator
from adflint.sources.history import read_history

PARAMETERS = {"s": "a,b", "n": -3, "f": 1.5, "a": [1, "x", None, [2]], "o": {"k": {"K": True}}, "u": Input("u")}
TEMPLATE = {
    "parameters": {"s": {"defaultValue": "x"}, "open": {}, "o": {"defaultValue": {"k": [1, "[variables('v')]"]}}},
    "variables": {"v": "[concat(parameters('s'), 'y')]", "loop": "[variables('loop')]", "n": 2},
}


def expressions(data):
    text = data.decode(errors="replace")
    expression = parse.__wrapped__(text)
    try:
        value = evaluate(expression, Context(PARAMETERS, {"v": "2026-01-31T06:00:00Z"}))
    except ExpressionError as error:
        assert 0 <= error.offset <= len(text)
    else:
        json.dumps(plain(value), allow_nan=False)
        term_of(value)
    if expression.root:
        infer_type(expression.root)


def arm_strings(data):
    json.dumps(plain(Scope(TEMPLATE).resolve(data.decode(errors="replace"))))


def date_formats(data):
    stamp, _, pattern = data.decode(errors="replace").partition("|")
    with suppress(Undocumented, ExpressionError):
        assert [token.start for token in tokens(pattern)] == sorted({token.start for token in tokens(pattern)})
        timestamp = Timestamp.read(stamp)
        assert Timestamp.read(timestamp.text) == timestamp
        format_timestamp(timestamp, pattern)


def positions(data):
    text = data.decode(errors="replace")
    document = Document("fuzz.json", text, json_text=without_comments(text))
    assert len(document.json_text) == len(text)
    try:
        pending = [((), parse_document(document, multiline=True))]
    except ReadError as error:
        assert error.line is None or min(error.line, error.column) >= 1
        return
    for pointer, value in pending:
        _, start, end = locator(document).extent(pointer)
        assert json.loads(document.json_text[start:end], strict=False) == value
        for place in (
            Place(document, pointer),
            Place(document, (*pointer, "x", 9), True),
            Place(document, pointer, offset=2),
        ):
            line, column, last = locate(place)
            first, following = locator(document).line(line)
            assert 1 <= column < last
            assert first + column - 1 < following
        if isinstance(value, (dict, list)):
            entries = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [((*pointer, key), item) for key, item in entries]


def data_flows(data):
    text = data.decode(errors="replace")
    why_no_expression(text)
    try:
        script = read_script(text)
    except ScriptError as error:
        assert 0 <= error.start < len(text)
    except NotUnderstood:
        pass
    else:
        assert all(name == name.lower() for name in script.used_parameters)
        for statement in script.statements:
            named = (statement.name, *statement.caches(), *(one.name for one in statement.inputs))
            for node in (*named, *statement.nodes(NodeKind.TEXT), *statement.nodes(NodeKind.PARAMETER)):
                assert text[node.start : node.end] == node.text
            assert all(text[at : at + 2] == "''" for item in statement.items for at in doubled_quotes(item))
            assert all(name in text for name in (*statement.options, *dict(statement.calls)))


def sql(data):
    text = data.decode(errors="replace").replace("?", HOLE)
    read_name(text)
    may_raise_an_error(text)
    assert [one.key for one in statements_before_doubt(text)[-1:]] in ([], [";"])
    with suppress(NotUnderstood):
        for procedure in read_procedures(text, "fuzz.sql"):
            assert not (procedure.doubt and (procedure.parameters or procedure.body.columns))
    for tsql in (True, False):
        with suppress(NotUnderstood):
            fault = imbalance(text, tsql)
            assert fault is None or text.startswith(fault.mark, fault.offset)
            batch = read_batch(grouped(sql_tokens(text, tsql)), tsql)
            assert fault is None, "what was read balances"
            assert not any(HOLE in column.name for column in batch.columns or ())
            assert all(call.procedure.is_fixed for call in batch.calls)


def sql_tables(data):
    text = data.decode(errors="replace").replace("?", HOLE)
    for tsql in (True, False):
        assert all(table for names in tables_in(text, tsql)[:2] for table in names)
        with suppress(NotUnderstood):
            for found in read_objects(text, tsql):
                assert all(found.tables.reads)
                unique_keys(found.body, found.name)


def notebooks(data):
    cells = databricks_cells(data.decode(errors="replace").replace("\n#\n", "\n# COMMAND ----------\n"))
    notebook = Notebook(SYNAPSE_NOTEBOOK, "fuzz", "fuzz", cells)
    for access in notebook_accesses(notebook, {"a": "b"}, Factory(str(Path(__file__).parent), [])).found:
        assert HOLE not in "".join(access.location.shown)


def columns(data):
    text = data.decode(errors="replace")
    with suppress(ScriptError, NotUnderstood):
        statements = read_script(text).statements
        for _, term, given in Streams(statements, {"s": Relation.of("file")}).missing:
            assert given.listed(term.name) is None
            assert text[term.node.start : term.node.end] == term.node.text
    for tsql in (True, False):
        ColumnReader(lambda parts: (parts, Relation.of(parts)), tsql).read(in_any_dialect(text))


def history(data):
    """JSON and CSV are told apart by the file's ending."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "runs.json" if data.lstrip()[:1] in b"[{" else "runs.csv")
        file.write_bytes(data)
        with suppress(UsageError):
            for run in read_history(Export((str(file),)), Gaps()).runs.values():
                assert all(activity.name for activity in run.activities)


def stages(data):
    document = Document("config-prod.csv", data.decode(errors="replace"))
    with suppress(ReadError):
        is_json = document.text.lstrip().startswith("{")
        config = read_json(document, parse_document(document)) if is_json else read_csv(document)
        assert len(config.rows) == len(config.values)
        for pointer in (*(flaw.pointer for flaw in config.flaws), *(value.pointer for value in config.values)):
            assert min(locate(config.place(*pointer))) >= 1
        for row in config.rows:
            follow(Resource(ResourceKind.DATASET, "d", {"a": [{"name": "b"}]}, document), row.path)


def schedules(data):
    document = Document("trigger.json", data.decode(errors="replace"))
    with suppress(ReadError):
        trigger = Resource(ResourceKind.TRIGGER, "T", as_object(parse_document(document)), document)
        when(trigger), state_of(trigger)
        times = next_runs(trigger, RELEASED, 4)
        assert times == sorted(set(times))
        assert all(moment >= RELEASED for moment in times)


def spellings(data):
    """The one form of a move must keep what an expression gives."""
    text, context = data.decode(errors="replace"), Context(PARAMETERS, {"v": "x"})
    spelt = Speller({}, False).spelt(text)
    with suppress(ExpressionError):
        value = evaluate(parse.__wrapped__(text), context)
        if is_known(value) and not any(word in text.lower() for word in ("guid", "rand", ".0")):
            again = evaluate(parse.__wrapped__(spelt), context) if isinstance(spelt, str) else spelt
            assert again == value or not is_known(again)


PARSERS = (
    *(expressions, arm_strings, date_formats, positions, data_flows, sql, sql_tables, notebooks, columns),
    *(history, stages, schedules, spellings),
)
TARGETS = {target.__name__: target for target in PARSERS}
