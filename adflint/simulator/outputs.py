"""What is documented of each activity type's output. Shapes are open: only the keys in `absent` are never there."""

from adflint.expressions.values import ANYTHING, Shape, Unknown
from adflint.model.activities import CALLS, Activity
from adflint.model.properties import as_flag, as_list

_TEXT, _INTEGER, _BOOLEAN = Shape("string"), Shape("integer"), Shape("boolean")
_OBJECT = Shape("object")
_ROWS = Shape("array", item=_OBJECT)
_NAMED_ITEMS = Shape("array", item=Shape("object", {"name": Shape("string", filled=True), "type": _TEXT}))
_METADATA = {
    **dict.fromkeys(("itemname", "itemtype", "created", "lastmodified"), _TEXT),
    **dict.fromkeys(("size", "columncount"), _INTEGER),
    **dict.fromkeys(("childitems", "structure"), _NAMED_ITEMS),
    "contentmd5": Shape(),
    "exists": _BOOLEAN,
}
_LOOKUP_KEYS = frozenset({"firstrow", "value", "count"})
_SHAPES = {
    "script": Shape(
        "object",
        {"resultsets": Shape("array", item=Shape("object", {"rows": _ROWS, "rowcount": _INTEGER}))},
        _LOOKUP_KEYS,
    ),
    "sqlserverstoredprocedure": Shape("object", absent=_LOOKUP_KEYS),
    "sqlpoolstoredprocedure": Shape("object", absent=_LOOKUP_KEYS),
    "databrickssparkjar": Shape("object", absent=frozenset({"runoutput"})),
    "validation": Shape("object", {"exists": True, "childitems": _NAMED_ITEMS}),
    # Which counters a Copy gives depends on its stores, so none is promised.
    "copy": Shape("object", absent=frozenset({"firstrow"})),
    "filter": Shape("object", {"value": Shape("array"), "itemscount": _INTEGER, "filtereditemscount": _INTEGER}),
}
_NEVER_AFTER_FAILURE = {
    "copy": {"message", "error"},
    "lookup": {"errors", "firstrow", "value"},
    **{kind: {"errors"} for kind in ("sqlserverstoredprocedure", "sqlpoolstoredprocedure", *CALLS)},
}


def first_row_only(lookup: Activity) -> bool | None:
    if isinstance(lookup.raw.get("typeProperties"), Unknown):
        return None
    written = lookup.setting("firstRowOnly")
    return True if written is None else as_flag(written)


def output_shape(activity: Activity) -> Shape:
    """The output of a successful run."""
    if activity.kind == "lookup":
        first = first_row_only(activity)
        if first is None:
            return _OBJECT
        if first:
            return Shape("object", {"firstrow": Shape(hint="object")}, frozenset({"value", "count", "resultsets"}))
        return Shape("object", {"value": _ROWS, "count": _INTEGER}, frozenset({"firstrow", "resultsets"}))
    if activity.kind == "getmetadata":
        fields = as_list(activity.settings.get("fieldList"))
        if not fields or not all(isinstance(field, str) and "@" not in field for field in fields):
            return Shape("object", _METADATA)
        asked = {field.lower() for field in fields}
        shapes = {key: shape for key, shape in _METADATA.items() if key in asked}
        return Shape("object", shapes, frozenset({*_METADATA, "firstrow"} - asked))
    return _SHAPES.get(activity.kind, ANYTHING)


def failed_output_shape(activity: Activity) -> Shape:
    """The output after a failure, which may be partial or missing."""
    fields = {"exists": False} if activity.kind == "validation" else {}
    absent = output_shape(activity).absent.union(_NEVER_AFTER_FAILURE.get(activity.kind, ()))
    if activity.kind == "copy":
        return Shape(None, {"errors": Shape(hint="array", absent=frozenset({"message"}))}, absent)
    return Shape(None, fields, absent)
