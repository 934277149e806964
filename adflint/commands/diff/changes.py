"""A change in words, with the values and lines that it shows."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum, StrEnum, auto
from itertools import takewhile, zip_longest
from operator import eq
from typing import NamedTuple

from adflint.languages.expressions.values import Unknown
from adflint.model.documents import Json
from adflint.model.wording import count
from adflint.secrets.code import Code
from adflint.secrets.patterns import is_ordinary
from adflint.secrets.redaction import HIDDEN, Redactor, Stretch, merged
from adflint.secrets.scan import Scan

_WIDTH = 140
_MOST_LINES = 40
# difflib is not linear, so longer stretches are compared without regard to order.
_MOST_ALIGNED = 300
_TOKEN = re.compile(r"[A-Za-z0-9+/=_~-]{20,}")
_RUN = re.compile(r"[A-Za-z0-9]{16,}")


class About(StrEnum):
    """What a change is about."""

    FAILURE = "failure"
    CALLER = "caller"
    EFFECT = "effect"
    DEFINITION = "definition"


class ChangeScope(IntEnum):
    """What a change of a pipeline may affect, from the least."""

    NAME = auto()
    # Only its arrows, whose effect is known without a search.
    ARROWS = auto()
    STEP = auto()
    CONTROL = auto()


class Rank(IntEnum):
    """The order in which the changes of a definition are told."""

    # That it is new, removed or renamed.
    HEADLINE = auto()
    # Work that no longer happens.
    WORK = auto()
    DATA = auto()
    FAILURE = auto()
    # Values that mean something else.
    MEANING = auto()
    START = auto()
    # Retries, limits and secure flags.
    POLICY = auto()
    EDIT = auto()


class Change(NamedTuple):
    """Each of `lines` starts with - or +, but for a last one that counts the rest.

    `subject` names the activity that it is about. An edit of a setting has its `path`, and its old and new `values`.
    """

    text: str
    lines: tuple[str, ...] = ()
    about: About = About.DEFINITION
    scope: ChangeScope = ChangeScope.CONTROL
    rank: Rank = Rank.EDIT
    subject: str = ""
    path: str = ""
    values: tuple[Json, ...] = ()


def effect(text: str, rank: Rank = Rank.DATA, subject: str = "", about: About = About.EFFECT) -> Change:
    return Change(text, (), about, ChangeScope.NAME, rank, subject)


def headline(text: str, lines: tuple[str, ...] = ()) -> Change:
    return Change(text, lines, scope=ChangeScope.NAME, rank=Rank.HEADLINE)


class Viewer:
    """Shows users' text. Secrets are hidden before it is cut, since a part of one may not be recognised."""

    def __init__(self, *redactors: Redactor) -> None:
        self._redactors = redactors

    def knowing(self, content: Json) -> "Viewer":
        """One that also hides the secrets of something that is no resource."""
        return Viewer(*self._redactors, Redactor([], content))

    def reading(self, code: Code, *texts: str) -> "Viewer":
        """One that also hides the credentials in some code."""
        found = Scan(None)
        for text in texts:
            found.add_code(text, code)
        return self.knowing([{"type": "SecureString", "value": secret.value} for secret in found.secrets])

    def text(self, text: str) -> str:
        """Whole, and with as many lines."""
        known = (span for redactor in self._redactors for span in redactor.spans(text))
        parts, at = [], 0
        for start, end in merged([*known, *_random_parts(text)]):
            parts += [text[at:start], HIDDEN, "\n" * text.count("\n", start, end)]
            at = end
        return "".join([*parts, text[at:]])

    def value(self, value: Json) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(self.value, value))}]"
        if isinstance(value, Unknown):
            return "set at deployment"
        return f'"{self.text(value)}"' if isinstance(value, str) else json.dumps(value, default=str)

    def lines(self, old: str, new: str, numbered: bool = True) -> tuple[str, ...]:
        """Those that differ by more than their spacing, with their numbers if there are several."""
        written = [[" ".join(line.split()) for line in text.split("\n")] for text in (old, new)]
        shown = [self.text(text).split("\n") for text in (old, new)]
        numbered = numbered and max(map(len, written)) > 1
        found = []
        for block in _blocks(*written):
            was, now = ([shown[side][at].strip() for at in block[side]] for side in (0, 1))
            for sign, places, own, other in (("-", block[0], was, now), ("+", block[1], now, was)):
                found += [
                    f"{sign} {f'{at + 1}: ' * numbered}{_around_change(line, twin or '')}"
                    for at, line, twin in zip_longest(places, own, other[: len(own)])
                ]
        return first_lines(found)


def _random_parts(text: str) -> Iterator[Stretch]:
    """Of a path, the folders that are plain words or short numbers stay."""
    for token in (one for one in _TOKEN.finditer(text) if _is_random(one[0])):
        for part in re.compile(r"[^/]+").finditer(text, *token.span()):
            if not (part[0].islower() and is_ordinary(part[0])) and not (part[0].isdigit() and len(part[0]) < 5):
                yield part.span()


def _is_random(token: str) -> bool:
    """A key may stand where no name gives it away, and no word changes between letters and digits so often."""
    return any(len(re.findall(r"\d+", run)) > 2 for run in _RUN.findall(token)) or (
        len(token) > 40 and token.endswith("=")
    )


def _blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[list[int], list[int]]]:
    """The positions of the lines that go and come. Blank ones do not count."""
    places = [[at for at, line in enumerate(side) if line] for side in (old, new)]
    before, after = ([line for line in side if line] for side in (old, new))
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    gone, come = (side[start : len(side) - end] for side in places)
    before, after = [old[at] for at in gone], [new[at] for at in come]
    if max(len(before), len(after)) <= _MOST_ALIGNED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        yield from ((gone[a:b], come[c:d]) for tag, a, b, c, d in steps if tag != "equal")
        return
    lost, gained = Counter(before) - Counter(after), Counter(after) - Counter(before)
    if lost or gained:
        gone, come = [at for at in gone if old[at] in lost], [at for at in come if new[at] in gained]
    yield gone, come


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _around_change(line: str, twin: str) -> str:
    start = max(_shared(line, twin) - _WIDTH // 3, 0) if len(line) > _WIDTH and line != twin else 0
    return "..." * bool(start) + clipped(line[start:])


def first_lines(lines: Sequence[str], most: int = _MOST_LINES) -> tuple[str, ...]:
    """Both versions get their share of the room."""
    if len(lines) <= most:
        return tuple(lines)
    share = most // len({line[0] for line in lines})
    seen: Counter[str] = Counter()
    kept = []
    for line in lines:
        seen[line[0]] += 1
        kept += [line] if seen[line[0]] <= share else []
    return *kept, f"and {count(len(lines) - len(kept), 'more line')}"


def clipped(text: str, width: int = _WIDTH) -> str:
    text = re.sub(r"\s*[\r\n]\s*|\t+", " ", text[: 4 * width])
    return text if len(text) <= width else f"{text[:width]}..."
