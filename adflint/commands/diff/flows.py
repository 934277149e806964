"""How two versions of a data flow differ, step by step."""

from collections.abc import Hashable, Iterator, Mapping

from adflint.commands.diff.changes import Change, Viewer
from adflint.commands.diff.pairs import paired
from adflint.commands.diff.setting_words import setting_changes, setting_lines
from adflint.commands.diff.settings import Names, leaves, notable, own_settings
from adflint.languages.data_flows.script import FlowStatement
from adflint.languages.data_flows.syntax import FlowNode, NodeKind
from adflint.model.documents import Json
from adflint.model.json import as_list, as_object, as_text
from adflint.model.wording import quoted
from adflint.secrets.code import Code
from adflint.sources.code.data_flows import DataFlow

_STEP_LISTS = ("sources", "sinks", "transformations")


def flow_changes(old: DataFlow, new: DataFlow, names: Names, viewer: Viewer) -> Iterator[Change]:
    """Both have a script that was read."""
    viewer = viewer.reading(Code.DATA_FLOW, old.text, new.text)
    before, after = ({one.name.text: one for one in side.statements} for side in (old, new))
    steps = {name: flow_statement for name, flow_statement in after.items() if name not in before} | {
        name: flow_statement for name, flow_statement in before.items() if name not in after
    }
    blank = dict.fromkeys(steps, "")
    renamed = paired(
        (name for name in before if name in steps),
        (name for name in after if name in steps),
        lambda name: (_work(steps[name], blank), tuple(_inputs(steps[name], blank))),
        lambda name: _work(steps[name], blank),
    )
    headers = [side.script.header if side.script else None for side in (old, new)]
    if len({flow_node and _shape(flow_node, {}) for flow_node in headers}) > 1:
        yield Change("its parameters changed", viewer.lines(_text(old, headers[0]), _text(new, headers[1]), False))
    earlier = {renamed.get(name, name): flow_statement for name, flow_statement in before.items()}
    for name, step in after.items():
        title, inputs = f'the {step.operation} step "{name}"', _inputs(step, {})
        if not (twin := earlier.get(name)):
            yield _new_step(new, step, viewer)
            continue
        if twin.name.text != name:
            yield Change(f'the {step.operation} step "{twin.name.text}" is renamed to "{name}"')
        if _inputs(twin, renamed) != inputs:
            yield Change(
                f"{title} now follows {quoted(inputs) or 'nothing'}, was {quoted(_inputs(twin, {})) or 'nothing'}"
            )
        if _work(twin, renamed) != _work(step, {}):
            yield Change(f"{title} changed", viewer.lines(_code(old, twin), _code(new, step), False))
    gone = (flow_statement for name, flow_statement in earlier.items() if name not in after)
    yield from (Change(f'the {one.operation} step "{one.name.text}" is removed') for one in gone)
    yield from setting_changes(leaves(_settings(old, renamed), names), leaves(_settings(new, {}), {}), viewer)


def new_flow(flow: DataFlow, viewer: Viewer) -> Iterator[Change]:
    viewer = viewer.reading(Code.DATA_FLOW, flow.text)
    if lines := setting_lines(notable(leaves(_settings(flow, {}), {})), viewer):
        yield Change("its sources and sinks", lines)
    if flow.script and flow.script.header:
        yield Change("its parameters", viewer.lines("", _text(flow, flow.script.header), False))
    yield from (_new_step(flow, step, viewer) for step in flow.statements)


def _new_step(flow: DataFlow, step: FlowStatement, viewer: Viewer) -> Change:
    after = f", after {quoted(inputs)}" if (inputs := _inputs(step, {})) else ""
    return Change(
        f'the {step.operation} step "{step.name.text}" is new{after}', viewer.lines("", _code(flow, step), False)
    )


def _shape(node: FlowNode, renamed: Mapping[str, str]) -> Hashable:
    text = renamed.get(node.text, node.text) if node.kind is NodeKind.WORD else node.text
    return (text, *(tuple(_shape(one, renamed) for one in item) for item in node.items)) if node.items else text


def _work(step: FlowStatement, renamed: Mapping[str, str]) -> Hashable:
    """A word is taken for a step's name only if the step is one that it could read from."""
    mentions = any(node.text in ("@", "#") for node in step.nodes(NodeKind.SIGN)) if renamed else False
    return step.operation, _shape(step.body, renamed if mentions else {}), step.outputs


def _inputs(step: FlowStatement, renamed: Mapping[str, str]) -> list[str]:
    return [renamed.get(name.text, name.text) + (f"@{output.text}" if output else "") for name, output in step.inputs]


def _text(flow: DataFlow, node: FlowNode | None) -> str:
    return flow.text[node.start : node.end] if node else ""


def _code(flow: DataFlow, step: FlowStatement) -> str:
    return step.operation + _text(flow, step.body) + f" @({', '.join(step.outputs)})" * bool(step.outputs)


def _settings(flow: DataFlow, renamed: Mapping[str, str]) -> dict[str, Json]:
    """Beside the script, each step has an entry that holds its dataset, linked service or flowlet."""
    settings = {key: one for key, one in flow.resource.settings.items() if key not in ("script", "scriptLines")}
    for key in _STEP_LISTS:
        entries = ((as_text(one.get("name")), own_settings(one)) for one in map(as_object, as_list(settings.get(key))))
        settings[key] = {renamed.get(name, name): entry for name, entry in entries}
    return own_settings(flow.resource.properties) | {"typeProperties": settings}
