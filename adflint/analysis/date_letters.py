"""Letters in a date format that mean something else in .NET than where their author learnt them."""

from functools import lru_cache
from typing import NamedTuple

from adflint.expressions.date_formats import Token, tokens
from adflint.expressions.errors import Undocumented

_FIELDS = frozenset("yMdHhmsfFt")
_LITERAL = {"YYYY": "yyyy", "YY": "yy", "DD": "dd", "SS": "ss", "SSS": "fff"}


class Slip(NamedTuple):
    """`certain` is false for a 12-hour clock without AM or PM, which may be meant."""

    token: Token
    meant: str
    why: str
    certain: bool = True


@lru_cache(maxsize=1024)
def slips(pattern: str) -> list[Slip]:
    """In the order written."""
    try:
        pieces = tokens(pattern) if len(pattern) > 1 else []
    except Undocumented:
        return []
    fields = [one for one in pieces if not one.quoted and (one.text[0] in _FIELDS or _is_lost_field(one, pattern))]
    letters = " " + "".join(_LITERAL.get(one.text, one.text)[0] for one in fields) + " "
    around = [(one, letters[at], letters[at + 2]) for at, one in enumerate(fields)]
    minutes = [one for one, before, after in around if one.text in ("M", "MM") and before in "Hh" and after not in "dy"]
    has_month = letters.count("M") > len(minutes)
    found = []
    for token, before, after in around:
        text = token.text
        if text in _LITERAL and (text[0] != "S" or before in "mMs"):
            found.append(Slip(token, _LITERAL[text], f"{text} is printed as it stands"))
        elif token in minutes and pattern[token.start + len(text) :][:1] != "I":
            found.append(Slip(token, text.lower(), f"{text} is the month, not the minutes"))
        elif text[0] == "m" and not has_month and {before, after} & set("yd") and before not in "Hh" and after != "s":
            found.append(Slip(token, text.upper(), f"{text} is the minutes, not the month"))
        elif text[0] == "h" and not set(letters) & set("tH") and (len(text) == 2 or after in "mM"):
            found.append(
                Slip(token, text.upper(), f"{text} is the 12-hour clock, and there is no tt for AM or PM", False)
            )
    return found


def _is_lost_field(token: Token, pattern: str) -> bool:
    """Whether it is a field in another language's capitals, and not part of a word such as ADDRESS."""
    end = token.start + len(token.text)
    neighbours = pattern[max(token.start - 1, 0) : token.start] + pattern[end : end + 1]
    return token.text in _LITERAL and not any(one.isalpha() and one not in "YMDHSTZymdhsf" for one in neighbours)


def corrected(pattern: str, found: list[Slip]) -> str:
    for token, meant, _, _ in found:
        start = pattern.index(token.text, token.start)
        pattern = pattern[:start] + meant + pattern[start + len(meant) :]
    return pattern
