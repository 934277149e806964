"""Small helpers for messages."""

import re
from collections.abc import Iterable, Sequence

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WORD_OR_NUMBER = re.compile(rf"{_WORD.pattern}|\d+|[^\W\d_]+")


def listed(words: Sequence[str], joiner: str = "and") -> str:
    """`A, B and C`"""
    return f" {joiner} ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def quoted(names: Sequence[str], joiner: str = "and", most: int = 4) -> str:
    """`"A", "B" and "C"`; a long list ends in a count."""
    shown = [f'"{name}"' for name in names]
    return listed([*shown[: most - 1], f"{len(shown) - most + 1} more"] if len(shown) > most else shown, joiner)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """A length of time in its two largest units."""
    left = round(seconds)
    parts: list[str] = []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        whole, left = divmod(left, size)
        if whole or parts:
            parts.append(count(whole, unit) if whole else "")
    return " ".join(filter(None, parts[:2])) or "0 seconds"


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    by_lower = {candidate.lower(): candidate for candidate in sorted(known)}
    matches = get_close_matches(name.lower(), by_lower, 1, cutoff)
    return by_lower[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing."""
    match = nearest(name, known, 0.5)
    return f' Did you mean "{match}"?' if match else ""


def has_placeholder(name: str) -> bool:
    """Whether a template leaves a part of the name open until deployment. Such a part stands between ‹ and ›."""
    return "‹" in name


def split_words(name: str, numbers: bool = False) -> list[str]:
    """The words of a name in lower case: usp_LogETLError gives usp, log, etl and error."""
    return list(map(str.lower, (_WORD_OR_NUMBER if numbers else _WORD).findall(name)))
