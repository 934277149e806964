"""What an activity is for, judged by its type and its names. Names mislead, so the log words can be configured."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate
from functools import lru_cache

from adflint.graphs.references import reference_graph
from adflint.graphs.traversal import Reachability
from adflint.languages.declarations import Declaration
from adflint.languages.expressions.inference import infer_type
from adflint.languages.expressions.parser import parse
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.syntax import Call, Literal
from adflint.languages.sql.statements import may_raise_an_error
from adflint.model.factories import Factory
from adflint.model.json import as_flag, as_integer, as_text, strings_in
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.wording import split_words
from adflint.service.activity_types import FAIL, SET_VARIABLE

_NOTIFY_WORDS = ("notif*", "alert*", "mail", "email*", "sendmail", "sendemail", "teams", "slack", "sms")
LOG_WORDS = (
    *("log", "logs", "logg*", "logerr*", "errorlog", "etllog", "audit*", "telemetry", "appins*", "monitor*"),
    *_NOTIFY_WORDS,
)
# Studio's own names hold these, and they say nothing of a subject.
GENERIC_WORDS = frozenset(
    {"copy", "data", "pipeline", "dataset", "execute", "set", "variable", "get", "to", "from", "of"}
)
_STATUS_WORDS = ("error*", "fail*", "exception*", "status", "mark", "record", "end", "finish*", "complet*", "close")
_CLEAN_UP_WORDS = ("delete*", "clean*", "purge", "drop", "remove", "pause", "shutdown", "unlock", "teardown")
_UNDO_WORDS = ("restore", "rollback", "roll", "revert", "undo", "cancel*", "abort")
_RAISE_WORDS = ("raise*", "throw*", "rethrow*")
# These say the same only of a step that cannot work.
_FORCE_WORDS = ("fail", "force*", "abort*")
_ASKING_WORDS = ("check*", "poll*", "status", "state")
_ALL_WORDS = ("all", "both", "every*")


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    return tuple(split_words(name))


@lru_cache(maxsize=64)
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(pattern.lower()) for pattern in patterns) or "(?!)")


def has_word(found: Iterable[str], patterns: Sequence[str]) -> bool:
    return any(map(_matcher(tuple(patterns)).match, found))


class Roles:
    def __init__(self, factory: Factory, log_words: Sequence[str] = LOG_WORDS) -> None:
        self._factory = factory
        self._log_words = tuple(log_words)
        self._graph = reference_graph(factory)
        self._raises_below = Reachability(lambda one: self._graph.children(one, True).values(), _holds_a_raiser)

    def _words(self, activity: Activity) -> tuple[str, ...]:
        """Those of its name and of what it runs. "Copy audit table" moves data, so there only the verb counts."""
        if activity.spec.moves_data:
            return words(activity.name)[:1]
        child = self._factory.child(activity)
        targets = [as_text(activity.setting(*pointer)).rpartition(".")[2] for pointer in activity.spec.targets]
        names = [activity.name, child.name if child else activity.callee, *targets]
        return tuple(word for name in names if name and not name.startswith("@") for word in words(name))

    @memoized
    def logs(self, activity: Activity) -> bool:
        """Whether it only logs or notifies, by itself or through a child."""
        if activity.spec.is_control:
            return False
        if activity.spec.sends_message or has_word(self._words(activity), self._log_words):
            return True
        child = self._factory.child(activity)
        steps = [other for other in child.active if not other.spec.is_control] if child else []
        return bool(steps) and all(
            other.spec.sends_message or has_word(self._words(other), self._log_words) for other in steps
        )

    def notifies(self, activity: Activity) -> bool:
        """Whether it tells somebody, by itself or in a child that only logs and notifies."""
        child = self._factory.child(activity)
        steps = [other for other in (activity, *(child.active if child else ())) if not other.spec.is_control]
        telling = any(other.spec.sends_message or has_word(self._words(other), _NOTIFY_WORDS) for other in steps)
        return telling and self.logs(activity)

    def keeps_books(self, activity: Activity) -> bool:
        """Whether it logs, or is named as if it recorded how things went. Only a hint, for steps after a failure."""
        named = words(activity.name) if activity.spec.moves_data else self._words(activity)
        return self.logs(activity) or has_word(named, _STATUS_WORDS + self._log_words)

    def cleans_up(self, activity: Activity) -> bool:
        signs_out = "".join(words(activity.name)[:2]).startswith(("signout", "signoff", "logout", "logoff"))
        return activity.spec.removes_data or signs_out or has_word(self._words(activity), _CLEAN_UP_WORDS)

    def undoes(self, activity: Activity) -> bool:
        return has_word(self._words(activity), _UNDO_WORDS)

    def works(self, activity: Activity) -> bool:
        """Whether it does real work: something outside, other than logging and cleaning up."""
        return not activity.spec.is_control and not self.logs(activity) and not self.cleans_up(activity)

    def may_raise(self, activity: Activity) -> bool:
        """Whether it may fail on purpose, by itself or in an awaited child. Procedures are taken not to."""
        child = self._graph.children(activity.pipeline, True).get(activity)
        return bool(child and self._raises_below(child)) or _raises(activity)

    @memoized
    def reporters(self, pipeline: Pipeline) -> list[Activity]:
        """The activities that can pass bad news to a caller, by raising or returning it."""
        return [activity for activity in pipeline.active if activity.sets_return_value or self.may_raise(activity)]

    def awaited_children(self, call: Activity) -> list[Pipeline]:
        """The pipelines that a call waits for, at any depth."""
        child = self._graph.children(call.pipeline, True).get(call)
        return self._graph.descendants([child], awaited=True) if child else []


@memoized
def _holds_a_raiser(pipeline: Pipeline) -> bool:
    return bool(pipeline.of_type(FAIL)) or any(map(_raises, pipeline.active))


@memoized
def _raises(activity: Activity) -> bool:
    if activity.spec is FAIL:
        return True
    if activity.branches:
        return False
    names = f"{activity.name} {as_text(activity.setting('storedProcedureName'))}"
    if has_word(words(names), _RAISE_WORDS):
        return True
    if activity.spec.runs_sql:
        return any(may_raise_an_error(text) for _, text in strings_in(activity.settings))
    # Before there was a Fail activity, people forced a failure with a Set Variable of the wrong type.
    variable = activity.pipeline.variables.get(activity.variable.lower()) if activity.spec is SET_VARIABLE else None
    return variable is not None and _is_mistyped(activity, variable)


def fails_on_purpose(activity: Activity | None) -> bool:
    """Before there was a Fail activity, a Set Variable that cannot work was the way to raise an error."""
    names = _RAISE_WORDS + _FORCE_WORDS
    return activity is not None and activity.spec is SET_VARIABLE and has_word(words(activity.name), names)


def is_named_as_a_question(activity: Activity) -> bool:
    return has_word(words(activity.name), _ASKING_WORDS)


def is_named_for_all(handler: Activity) -> bool:
    """Whether a name such as "On all failed" says that it is meant to wait for every one of its sources."""
    return has_word(words(handler.name), _ALL_WORDS)


def _is_mistyped(setter: Activity, variable: Declaration) -> bool:
    value = setter.setting("value")
    root = parse(value).root if isinstance(value, str) else None
    if root is None:
        return False
    reads_error = any(read.keys[:2] == ("error", "message") for read in setter.references(ReadKind.ACTIVITY))
    if isinstance(root, Call) and root.function == "int" and reads_error:
        return True
    found = "string" if reads_error and isinstance(root, Call) and root.function == "activity" else infer_type(root)
    # Studio saves true and numbers as text too.
    plausible = isinstance(root, Literal) and (as_flag(value) is not None or as_integer(value) is not None)
    return found is not None and found != variable.type and not plausible
