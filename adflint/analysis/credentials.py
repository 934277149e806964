"""What a credential looks like: by its name, by the text around it, and by its own shape."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from adflint.expressions.json_text import HOLE

PASSWORD = "password"

_KEYS = (
    *("api", "app", "access", "account", "principal", "function", "functions", "subscription", "shared", "private"),
    *("secret", "master", "auth", "sas"),
)
_NAME = rf"(?:password|passwd|pwd|secret|token|(?:{'|'.join(_KEYS)})[_-]?key)"
_VALUE = rf"""(?P<value>[^\s"'&;,<>\\{HOLE}]+|{HOLE})"""
_PATTERNS = {
    ("signed URL", "sig"): rf"(?:^|[?&;])(?:sig|signature|x-amz-signature|x-goog-signature)={_VALUE}",
    ("function key", "code="): rf"(?:azurewebsites\.net|/api)/[^\s?]{{0,200}}\?(?:[^\s?]{{0,400}}&)?code={_VALUE}",
    ("webhook URL", "hook"): (
        r"(?:\.office(?:365)?\.com/webhook\w{0,4}/|hooks\.slack\.com/(?:services|workflows|triggers)/"
        rf"|discord(?:app)?\.com/api/webhooks/|azure-automation\.net/webhooks\?token=){_VALUE}"
    ),
    ("key", "key="): rf"https?://[^\s?]{{1,300}}\?(?:[^\s?]{{0,400}}&)?key=(?=[a-z0-9_]{{20}}){_VALUE}",
    ("token", "bearer "): rf"\bbearer +{_VALUE}",
    ("token", "basic "): rf"(?:^|[\"':] ?)basic +{_VALUE}(?=$|[\"'\\\r\n])",
    (PASSWORD, "://"): rf"://[^\s/:@\"']{{1,100}}:(?P<value>[^\s/@\"'{HOLE}]{{1,200}}|{HOLE})@",
}
# As in a query string, a connection string, JSON, SQL or a header.
_ASSIGNED = (
    rf"""{_NAME}(?:\\?["'])?(?:\s{{0,9}}[=:]\s{{0,9}}N?\\?(?P<quote>["'])"""
    rf"""(?P<quoted>(?:(?!\\?(?P=quote))[^\r\n]){{1,4000}})"""
    rf"""|(?:=|: )(?P<bare>[^\s"'&;\\{HOLE}]+|{HOLE}))"""
)
# Every name and pattern above holds one of these words. Common ones count only if their own pattern matches too.
_CLUES = {
    **dict.fromkeys(("passw", "pwd", "passphrase", "token", "authoriz", "bearer", "code=", "dcredential"), ""),
    "secure": "securestring",
    "secret": r"secret\b(?<!keyvaultsecret)",
    "key": "key\\b(?:(?<=[?&]key)|" + "|".join(f"(?<={one}key)|(?<={one}[_-]key)" for one in _KEYS) + ")",
    "sig": r"sig(?:nature)?\b",
    "sas": r"sas\b",
    "hook": r"hook(?:s\.slack|\w*/)",
    "basic ": "",
    "://": r"://[^\s/:\0]{1,100}:[^\s/\0]{1,200}@",
}
_PAGING = r"(?:page|next|continuation|skip|delta|sync|cursor|paging|change|cancellation|resume|start|end)[_-]?token$"
_TEMPLATE = (
    r"^(?:<.*>|\{.*\}|\[.*\]|\$\(.*\)|\$\{.*\}|#\{.*|__.*__|%\w+%|##?\w+##?|\$[A-Za-z_]+|[@:][A-Za-z_]+|@\w+\(.*)$"
    r"|^[<{‹]|\*\*\*|x{5}|\.\.\.|^@\{|^your"
)
_STAND_INS = frozenset(
    {"your", "my", "example", "sample", "dummy", "placeholder", "redacted", "removed", "masked", "hidden", "here"}
    | {"todo", "tbd", "change", "changeme", "replace", "replaceme", "insert", "enter", "xxx", "xxxx", "sanitized"}
)
_LABELS = frozenset(
    {"password", "pwd", "pass", "secret", "token", "key", "apikey", "signature", "sas", "string", "value", "bearer"}
    | {"none", "null", "true", "false", "empty", "default", "unused", "not", "anonymous", "basic", "test"}
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


@lru_cache(maxsize=8192)
def kind_named(name: str) -> str:
    """The kind of credential that a property, header or parameter of this name would hold, if any."""
    name = name.lower()
    if name.endswith(("authorization", "token")):
        return "" if _compiled(_PAGING).search(name) else "token"
    if name.endswith(("password", "passwd", "pwd", "passphrase")):
        return PASSWORD
    if name.endswith(("secret", "encryptedcredential")) or name in ("sig", "sas"):
        return "secret"
    return "key" if name.endswith("key") and _compiled(_NAME + "$").search(name) else ""


def has_clue(text: str) -> bool:
    """A quick test that passes all that may name or hold a credential. Several texts may be joined by NULs."""
    lower = text.lower()
    return any(clue in lower and (not test or re.search(test, lower)) for clue, test in _CLUES.items())


def credentials_in(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each stretch that stands where a credential would. It may be a `HOLE`."""
    lower = text.lower()
    for (kind, clue), pattern in _PATTERNS.items():
        if clue in lower and (clue != "://" or "@" in text):
            yield from ((kind, *found.span("value")) for found in _compiled(pattern).finditer(text))
    if any(clue in lower for clue in ("key", "passw", "pwd", "secret", "token")):
        for found in _compiled(_ASSIGNED).finditer(text):
            name = re.split(r"[^\w-]", text[max(found.start() - 14, 0) : found.start()])[-1]
            if kind := kind_named(name + re.split(r"[^\w-]", found[0])[0]):
                yield kind, *found.span("quoted" if found["quote"] else "bare")


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def is_ordinary(text: str) -> bool:
    """Whether it reads as words or as a name, such as `sql-admin` or `PageSize`, rather than as random characters."""
    if not re.fullmatch(r"[A-Za-z_ .,:/()\[\]-]*", text):
        return False
    words = _words(text)
    odd = [word for word in words if len(word) > 14 or len(word) < 2 or re.search("[^aeiouy]{5}", word)]
    return len(odd) * 4 <= len(words) and len(text) >= 3 * len(words)


def is_placeholder(text: str) -> bool:
    """Whether it only marks where a credential goes."""
    if len(set(text.lower()) - set("-_/@ ")) < 3 or _compiled(_TEMPLATE).search(text):
        return True
    if any(re.search(r"\d\D+\d", run) and len(set(run)) > 7 for run in re.findall(r"[A-Za-z0-9]{12,}", text)):
        return False
    words = set(_words(text))
    return bool(words & (_STAND_INS - {"my"})) or (is_ordinary(text) and bool(words) and words <= _LABELS | {"my"})


def is_convincing(kind: str, text: str) -> bool:
    """Whether a value that is no placeholder has the shape of that kind of credential."""
    if is_ordinary(text) or re.fullmatch(r"\w+(?:\.\w+)*\(.*|\$\..*|[A-Za-z]\w{0,20}\.[A-Za-z_]+\W*", text):
        # People do choose words as passwords, but "sql-password" names one, and "s.Password" is a column.
        return kind == PASSWORD and text.isalpha() and len(text) > 5 and not set(_words(text)) & _LABELS
    # A name may have a number in it, as in "old_pwd2" and "Level-2".
    is_name = is_ordinary(re.sub(r"v?\d\d?", " ", text, count=1))
    if kind == PASSWORD:
        return len(text) > 5 and not (is_name and set(_words(text)) & _LABELS)
    if is_name:
        return False
    return len(text) > 11 and " " not in text and "://" not in text and not text.isdigit()
