"""What a scenario says about values that would otherwise be unknown."""

import re
from collections.abc import Mapping
from functools import lru_cache

from adflint.languages.expressions.values import Derived, Unknown, Value

_EXECUTION = re.compile(r"(?<=\))#\d+")
_FEW = 20
_SIZES = ("length(", "contains(")


@lru_cache(maxsize=4096)
def any_execution(term: str) -> str:
    """The term without its execution numbers: `activity('A')#2.output` becomes `activity('A').output`."""
    return _EXECUTION.sub("", term)


class Facts(dict[str, Value]):
    """Values by lower-case term. One given for an activity's first execution also holds for the later ones."""

    @classmethod
    def of(cls, values: Mapping[str, Value]) -> "Facts":
        return cls({term.lower(): value for term, value in values.items()})

    def about(self, term: str, otherwise: Value = None) -> Value:
        term = term.lower()
        if term in self:
            return self[term]
        return self.get(any_execution(term), otherwise) if "#" in term else otherwise

    def value_of(self, unknown: Unknown) -> Value:
        if not self:
            return unknown
        term = unknown.term.lower()
        return self.about(term, unknown) if "#" in term else self.get(term, unknown)

    def result_of(self, call: Derived) -> Value:
        """Like `value_of`, but a call's term is slow to write, and few facts are about calls."""
        if not self:
            return call
        opening = "‹" if call.function == "unknown" else f"{call.function.lower()}("
        if len(self) < _FEW and opening not in "".join(self):
            return call
        return self.value_of(call)

    def say_missing(self) -> bool:
        """Whether any says that something is empty or lacks a key. Few say that anything is false or zero."""
        return 0 in self.values() and any(term.startswith(_SIZES) and value == 0 for term, value in self.items())

    def mention(self, unknown: Unknown) -> bool:
        """Whether any fact is about this value or a part of it."""
        term, facts = unknown.term.lower(), ")\0".join([*self, ""])
        return term in facts and any(term + end in facts for end in ".[,)›")


def length_term(unknown: Unknown) -> str:
    return f"length({unknown.term})"


def has_term(unknown: Unknown, key: str) -> str:
    quoted = key.replace("'", "''")
    return f"contains({unknown.term}, '{quoted}')"
