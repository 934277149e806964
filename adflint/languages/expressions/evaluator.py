"""Works out the value of a parsed expression."""

from adflint.languages.expressions.context import Context
from adflint.languages.expressions.errors import ErrorKind, ExpressionError, LimitError
from adflint.languages.expressions.functions import FUNCTIONS, LOGIC_APPS_FUNCTIONS
from adflint.languages.expressions.functions.table import Function, apply
from adflint.languages.expressions.parser import Expression
from adflint.languages.expressions.selectors import select
from adflint.languages.expressions.syntax import Call, Literal, Node
from adflint.languages.expressions.values import FAILING, UNPARSED, Unknown, Value, undocumented

_LARGE = 200
_FAILED = undocumented(FAILING)
_LAZY = frozenset({"if", "and", "or", "coalesce"})
_NAMED = frozenset({"variables", "activity"})


def evaluate(expression: Expression, context: Context) -> Value:
    """The expression's value, which may be or hold an `Unknown`. Raises what the service would fail on."""
    if error := expression.error:
        # The parse is cached by its text. Its own error must get no traceback, which would keep a factory alive.
        fresh = ExpressionError.__new__(type(error), *error.args)
        vars(fresh).update(vars(error))
        raise fresh
    if expression.root is None:
        return undocumented(UNPARSED)
    try:
        return value_of(expression.root, context)
    except ExpressionError as error:
        error.text = expression.text
        raise


def value_of(node: Node, context: Context) -> Value:
    if not isinstance(node, Call):
        if isinstance(node, Literal):
            return node.value
        return apply(FUNCTIONS["concat"], [_as_text(value_of(part, context), context) for part in node.parts], context)
    at = node.start
    try:
        value = _call(node, context)
        for selector in node.selectors:
            key = selector.key
            if type(key) is Literal:
                name: Value = key.value
                at = key.start
            else:
                name, at = value_of(key, context), node.start
            value = select(value, name, selector.safe, context.facts)
    except ExpressionError as error:
        if error.offset is None:
            error.offset = at
        raise
    return value


def _as_text(value: Value, context: Context) -> Value:
    return value if isinstance(value, (str, Unknown)) else apply(FUNCTIONS["string"], [value], context)


def _call(node: Call, context: Context) -> Value:
    name, given = node.function, node.args
    # The reads are the commonest calls of all, and need no checks.
    if not given:
        if name == "pipeline":
            return context.pipeline()
        if name == "item":
            return context.item()
    elif name in _NAMED and len(given) == 1 and type(only := given[0]) is Literal and type(only.value) is str:
        return context.variable(only.value) if name == "variables" else context.activity(only.value)
    function = FUNCTIONS.get(name)
    if function is None:
        if name in LOGIC_APPS_FUNCTIONS:
            return undocumented(node.spelling, *[_leniently(arg, context) for arg in given])
        raise ExpressionError(
            ErrorKind.UNKNOWN_FUNCTION, f"there is no function named '{node.spelling}'", node.spelling
        )
    if not function.least <= len(given) <= function.most:
        raise function.wrong_count(len(given))
    if name in _LAZY:
        return (_choose if name == "if" else _short_circuit)(function, node, context)
    args = []
    for arg in given:
        args.append(arg.value if type(arg) is Literal else value_of(arg, context))
    value = apply(function, args, context)
    if (type(value) is str or type(value) is list) and not function.contextual and len(value) > _LARGE:
        context.spend(len(value))
    return value


def _choose(function: Function, node: Call, context: Context) -> Value:
    """if() evaluates only the chosen arm. When the choice is unknown, an arm that fails cannot fail the whole."""
    test = value_of(node.args[0], context)
    if isinstance(test, bool):
        return value_of(node.args[1 if test else 2], context)
    function.check_types([test])
    return apply(function, [test, _leniently(node.args[1], context), _leniently(node.args[2], context)], context)


def _short_circuit(function: Function, node: Call, context: Context) -> Value:
    """Whether an argument is evaluated once the result is settled is undocumented, so its failure gives unknown."""
    args: list[Value] = []
    certain = True
    for arg in node.args:
        value = value_of(arg, context) if certain else _leniently(arg, context)
        args.append(value)
        undecided = None if function.name == "coalesce" else function.name == "and"
        certain = certain and value is undecided
        if value is _FAILED and not any(isinstance(earlier, Unknown) for earlier in args[:-1]):
            return undocumented(f"{function.name}() with an argument that fails", *args, type=function.returns)
    return apply(function, args, context)


def _leniently(node: Node, context: Context) -> Value:
    try:
        return value_of(node, context)
    except LimitError:
        raise
    except ExpressionError:
        return _FAILED
