"""Functions of data flows and SQL that pipelines have under another name."""

from adflint.expressions.functions import FUNCTIONS
from adflint.expressions.syntax import Call

RENAMED = {
    "tostring": "string",
    "tointeger": "int",
    "toint": "int",
    "toboolean": "bool",
    "tofloat": "float",
    "iif": "if",
    "iifnull": "coalesce",
    "ifnull": "coalesce",
    "upper": "toUpper",
    "lower": "toLower",
    "left": "take",
    "size": "length",
    "len": "length",
    "newguid": "guid",
    "newid": "guid",
    "variable": "variables",
    "minus": "sub",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    **dict.fromkeys(("currenttimestamp", "currentutc", "getdate", "getutcdate", "now"), "utcNow"),
}
# div() drops the remainder, bool() takes fewer words, and utcNow() is not local time.
NOT_QUITE_THE_SAME = frozenset({"divide", "toboolean", "currenttimestamp", "getdate", "now"})


def new_name(call: Call) -> str | None:
    """The function that takes the same arguments. That of currentUTC() is a time zone, not a format."""
    name = RENAMED.get(call.function)
    if name is None or (call.args and name in ("utcNow", "guid")):
        return None
    function = FUNCTIONS[name.lower()]
    return name if function.least <= len(call.args) <= function.most else None
