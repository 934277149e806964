"""What an expression reads from outside itself."""

from collections.abc import Iterable
from dataclasses import dataclass

from adflint.expressions.syntax import Call, Literal, Selector

_NAMED = {"variables": "variable", "activity": "activity"}
_PIPELINE_GROUPS: dict[str | int | None, str] = {
    "parameters": "parameter",
    "globalparameters": "global",
    "libraryvariables": "library",
}
_MEMBERS = {"pipeline": "system", "dataset": "dataset", "linkedservice": "linkedService"}
_WHOLE = {
    "item": "item",
    "trigger": "trigger",
    "triggerbody": "trigger",
    "utcnow": "clock",
    "getfuturetime": "clock",
    "getpasttime": "clock",
    "guid": "random",
    "rand": "random",
}


@dataclass(slots=True, unsafe_hash=True)
class Reference:
    """One read.

    `kind` is parameter, variable, activity, global, library, system, dataset, linkedService, item, trigger, clock
    or random. `name` is as written, and empty if there is none or it is computed. `path` follows the name.
    """

    kind: str
    name: str
    path: tuple[Selector, ...]
    call: Call

    @property
    def keys(self) -> tuple[str | int | None, ...]:
        """The path in lower case, such as `("output", "firstrow", "id")`."""
        return tuple([selector.name for selector in self.path])


def references_in(calls: Iterable[Call]) -> tuple[Reference, ...]:
    found = []
    for call in calls:
        function, path = call.function, call.selectors
        if function in _NAMED:
            found.append(Reference(_NAMED[function], _text(call.args[0]) if call.args else "", path, call))
        elif function in _MEMBERS:
            kind = _MEMBERS[function]
            if function == "pipeline" and path and path[0].name in _PIPELINE_GROUPS:
                kind, path = _PIPELINE_GROUPS[path[0].name], path[1:]
            found.append(Reference(kind, _text(path[0].key) if path else "", path[1:], call))
        elif function in _WHOLE:
            found.append(Reference(_WHOLE[function], "", path, call))
    return tuple(found)


def _text(node: object) -> str:
    return node.value if isinstance(node, Literal) and isinstance(node.value, str) else ""
