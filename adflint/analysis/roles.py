"""What an activity is for, judged by its type and its names. Names mislead, so the log words can be configured."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate
from functools import lru_cache

from adflint.expressions.inference import infer_type
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Call, Literal
from adflint.model.activities import CALLS, INTERNAL, Activity
from adflint.model.factories import Factory
from adflint.model.memory import remembered
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_flag, as_integer, as_text, strings_in
from adflint.model.resources import Declaration

_NOTIFY_WORDS = ("notif*", "alert*", "mail", "email*", "sendmail", "sendemail", "teams", "slack", "sms")
LOG_WORDS = (
    *("log", "logs", "logg*", "logerr*", "errorlog", "etllog", "audit*", "telemetry", "appins*", "monitor*"),
    *_NOTIFY_WORDS,
)
_STATUS_WORDS = ("error*", "fail*", "exception*", "status", "mark", "record", "end", "finish*", "complet*", "close")
_CLEAN_UP_WORDS = ("delete*", "clean*", "purge", "drop", "remove", "pause", "shutdown", "unlock", "teardown")
_UNDO_WORDS = ("restore", "rollback", "roll", "revert", "undo", "cancel*", "abort")
_RAISE_WORDS = ("raise*", "raiserror", "throw*", "rethrow*")

MESSAGES = frozenset({"office365outlook", "office365email", "email", "teams", "microsoftteams"})
MOVES_DATA = frozenset({"copy", "executedataflow", "executewranglingdataflow", "refreshdataflow", "invokecopyjob"})
CHECKS = frozenset({"getmetadata", "validation", "lookup"})
REQUESTS = frozenset({"webactivity", "webhook", "azurefunctionactivity", "azurefunction"})
RUNS_SQL = frozenset({"sqlserverstoredprocedure", "sqlpoolstoredprocedure", "script", "lookup"})

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SQL_RAISE = re.compile(r"\b(?:raiserror|throw|raise\s+exception)\b", re.IGNORECASE)
_TARGETS = (("storedProcedureName",), ("source", "sqlReaderStoredProcedureName"), ("notebook", "referenceName"))


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in lower case: usp_LogETLError gives usp, log, etl and error."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=64)
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(pattern.lower()) for pattern in patterns) or "(?!)")


def has_word(found: Iterable[str], patterns: Sequence[str]) -> bool:
    return any(map(_matcher(tuple(patterns)).match, found))


class Roles:
    def __init__(self, factory: Factory, log_words: Sequence[str] = LOG_WORDS) -> None:
        self._factory = factory
        self._log_words = tuple(log_words)
        self._raising: dict[Activity, bool] = {}
        self._reporters: dict[Pipeline, list[Activity]] = {}
        self._logging: dict[Activity, bool] = {}

    def _words(self, activity: Activity) -> tuple[str, ...]:
        """Those of its name and of what it runs. "Copy audit table" moves data, so there only the verb counts."""
        if activity.kind in MOVES_DATA:
            return words(activity.name)[:1]
        child = self._factory.child(activity)
        targets = [as_text(activity.setting(*pointer)).rpartition(".")[2] for pointer in _TARGETS]
        names = [activity.name, child.name if child else activity.callee, *targets]
        return tuple(word for name in names if name and not name.startswith("@") for word in words(name))

    def logs(self, activity: Activity) -> bool:
        """Whether it only logs or notifies, by itself or through a child."""
        if activity not in self._logging:
            self._logging[activity] = self._logs(activity)
        return self._logging[activity]

    def _logs(self, activity: Activity) -> bool:
        if activity.kind in INTERNAL:
            return False
        if activity.kind in MESSAGES or has_word(self._words(activity), self._log_words):
            return True
        child = self._factory.child(activity)
        steps = [one for one in child.active if one.kind not in INTERNAL] if child else []
        return bool(steps) and all(one.kind in MESSAGES or has_word(self._words(one), self._log_words) for one in steps)

    def notifies(self, activity: Activity) -> bool:
        """Whether it tells somebody, by itself or in a child that only logs and notifies."""
        child = self._factory.child(activity)
        steps = [one for one in (activity, *(child.active if child else ())) if one.kind not in INTERNAL]
        telling = any(one.kind in MESSAGES or has_word(self._words(one), _NOTIFY_WORDS) for one in steps)
        return telling and self.logs(activity)

    def keeps_books(self, activity: Activity) -> bool:
        """Whether it logs, or is named as if it recorded how things went. Only a hint, for steps after a failure."""
        named = words(activity.name) if activity.kind in MOVES_DATA else self._words(activity)
        return self.logs(activity) or has_word(named, _STATUS_WORDS + self._log_words)

    def cleans_up(self, activity: Activity) -> bool:
        return activity.kind == "delete" or has_word(self._words(activity), _CLEAN_UP_WORDS)

    def undoes(self, activity: Activity) -> bool:
        return has_word(self._words(activity), _UNDO_WORDS)

    def works(self, activity: Activity) -> bool:
        """Whether it does real work: something outside, other than logging and cleaning up."""
        return activity.kind not in INTERNAL and not self.logs(activity) and not self.cleans_up(activity)

    def may_raise(self, activity: Activity) -> bool:
        """Whether it may fail on purpose, by itself or in an awaited child. Procedures are taken not to."""
        if activity not in self._raising:
            inside = activity.kind in CALLS and any(map(_holds_a_raiser, self.awaited_children(activity)))
            self._raising[activity] = inside or _raises(activity)
        return self._raising[activity]

    def reporters(self, pipeline: Pipeline) -> list[Activity]:
        """The activities that can pass bad news to a caller, by raising or returning it."""
        if pipeline not in self._reporters:
            self._reporters[pipeline] = [one for one in pipeline.active if one.sets_return_value or self.may_raise(one)]
        return self._reporters[pipeline]

    def awaited_children(self, call: Activity, depth: int = 4) -> list[Pipeline]:
        """The pipelines that a call waits for, a few levels down."""
        found: dict[Pipeline, None] = {}
        calls = [call]
        for _ in range(depth):
            children = [self._factory.child(one) for one in calls if self._factory.awaits(one) is not False]
            new = [child for child in dict.fromkeys(children) if child and child not in found]
            found |= dict.fromkeys(new)
            calls = [one for child in new for one in child.of_kind(*CALLS)]
        return list(found)


@remembered
def _holds_a_raiser(pipeline: Pipeline) -> bool:
    return bool(pipeline.of_kind("fail")) or any(map(_raises, pipeline.active))


def _raises(activity: Activity) -> bool:
    if activity.kind == "fail":
        return True
    if activity.branches:
        return False
    names = f"{activity.name} {as_text(activity.setting('storedProcedureName'))}"
    if ("raise" in names.lower() or "throw" in names.lower()) and has_word(words(names), _RAISE_WORDS):
        return True
    if activity.kind in RUNS_SQL:
        return any(_SQL_RAISE.search(text) for _, text in strings_in(activity.settings))
    # Before there was a Fail activity, people forced a failure with a Set Variable of the wrong type.
    variable = activity.pipeline.variables.get(activity.variable.lower()) if activity.kind == "setvariable" else None
    return variable is not None and _is_mistyped(activity, variable)


def _is_mistyped(setter: Activity, variable: Declaration) -> bool:
    value = setter.setting("value")
    root = parse(value).root if isinstance(value, str) else None
    if root is None:
        return False
    reads_error = any(read.keys[:2] == ("error", "message") for read in setter.references("activity"))
    if isinstance(root, Call) and root.function == "int" and reads_error:
        return True
    found = "string" if reads_error and isinstance(root, Call) and root.function == "activity" else infer_type(root)
    # Studio saves true and numbers as text too.
    plausible = isinstance(root, Literal) and (as_flag(value) is not None or as_integer(value) is not None)
    return found is not None and found != variable.type and not plausible
