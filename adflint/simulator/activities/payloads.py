"""Inputs that the other end refuses, whatever the scenario says."""

from adflint.expressions import json_text, sql_text
from adflint.model.activities import Activity
from adflint.model.documents import Pointer
from adflint.simulator.inputs import StepFailed
from adflint.simulator.trace import Failure, Step

JSON, SQL = "JSON", "SQL"
BROKEN = {JSON: "broken-json", SQL: "broken-sql"}

_SENDS_A_BODY = frozenset({"webactivity", "webhook", "azurefunctionactivity"})
_QUERIES = frozenset({"sqlReaderQuery", "oracleReaderQuery", "query", "preCopyScript"})


def language_at(activity: Activity, pointer: Pointer) -> str | None:
    """JSON or SQL, if the string at the pointer is sent as a whole to be read as such."""
    path = pointer[1:-1] if pointer[-1] == "value" else pointer[1:]
    if path == ("body",):
        return JSON if activity.kind in _SENDS_A_BODY else None
    is_query = len(path) == 2 and path[0] in ("source", "sink") and path[1] in _QUERIES
    return SQL if is_query or (len(path) == 3 and path[::2] == ("scripts", "text")) else None


def is_broken(language: str, value: object) -> bool:
    return (json_text if language == JSON else sql_text).broken_by_quote(value) is True


def payloads(activity: Activity) -> list[tuple[Pointer, str]]:
    """Only what expressions have built is judged."""
    return [(pointer, language) for pointer, _ in activity.sites if (language := language_at(activity, pointer))]


def check_payloads(step: Step, sent: list[tuple[Pointer, str]]) -> None:
    for pointer, language in sent:
        if is_broken(language, step.values.get(pointer)):
            message = f"The text that it sends is not valid {language}: a quote ends a value early"
            raise StepFailed(Failure(BROKEN[language], message, reported=True))
