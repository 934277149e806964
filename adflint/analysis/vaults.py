"""The activities that fetch a secret: from a Key Vault, or as a token."""

import re
from functools import lru_cache
from typing import NamedTuple

from adflint.analysis.literals import sketches
from adflint.analysis.roles import words
from adflint.expressions.json_text import HOLE
from adflint.model.activities import Activity
from adflint.model.properties import as_text

_VAULT = r"(?i)\bvault\.(?:azure\.(?:net|cn)|usgovcloudapi\.net)\b"
_ENTRY = r"(?i)/secrets/+(?P<name>[^/?]+)(?:/(?P<version>[^/?]*))?"
_TOKEN_URL = r"(?i)/oauth2?/(?:[^?]{0,100}/)?(?:access_?)?token\b|/tokens/oauth/|/connect/token\b"
_TOKEN_KEYS = frozenset({"access_token", "accesstoken", "refresh_token", "id_token", "token"})
_IDENTIFIES = frozenset(
    {"id", "clientid", "tenantid", "appid", "tenant", "user", "username", "name", "group", "subscription"}
    | {"environment", "region", "server", "host", "database", "workspace"}
)
_PROTECTS = frozenset(
    {"secret", "password", "pwd", "pass", "token", "key", "sas", "connection", "string", "url", "webhook", "credential"}
)


class Fetch(NamedTuple):
    """`keys` are the fields of the output that hold the secret. A `minor` one is named as if it only identified."""

    what: str
    keys: frozenset[str]
    minor: bool = False


def vault_entries(activity: Activity, defaults: bool) -> list[re.Match[str]]:
    """The entry in each URL that a Web activity may use to read a Key Vault secret."""
    if activity.kind != "webactivity" or as_text(activity.setting("method")).upper() != "GET":
        return []
    audience = re.search(_VAULT, as_text(activity.setting("authentication", "resource")))
    urls = sketches(activity.pipeline, activity.setting("url"), defaults)
    entries = [re.search(_ENTRY, url) for url in urls if audience or re.search(_VAULT, url)]
    return [entry for entry in entries if entry and (entry["version"] or "").lower() != "versions"]


@lru_cache(maxsize=1024)
def fetch_of(activity: Activity) -> Fetch | None:
    if activity.kind != "webactivity":
        return None
    entries = vault_entries(activity, True)
    if entries or _takes_a_secret_url(activity):
        names = [entry["name"] for entry in entries if HOLE not in entry["name"]] or [activity.name]
        return Fetch("Key Vault secret", frozenset({"value"}), all(map(_only_identifies, names)))
    url, body = (" ".join(sketches(activity.pipeline, activity.setting(key), True)) for key in ("url", "body"))
    return Fetch("access token", _TOKEN_KEYS) if re.search(_TOKEN_URL, url) or "grant_type=" in body else None


def _takes_a_secret_url(activity: Activity) -> bool:
    """Whether it reads from a vault at a URL that a parameter or variable gives, named as a secret's."""
    return (
        as_text(activity.setting("method")).upper() == "GET"
        and bool(re.search(_VAULT, as_text(activity.setting("authentication", "resource"))))
        and all(url.startswith(HOLE) and "/" not in url for url in _urls(activity))
        and any("secret" in read.name.lower() for read in activity.references() if read.kind != "activity")
    )


def _urls(activity: Activity) -> list[str]:
    return sketches(activity.pipeline, activity.setting("url"), True)


def _only_identifies(name: str) -> bool:
    said = set(words(re.sub(r"(?i)key ?vault", " ", name)))
    return bool(said & _IDENTIFIES) and not any(word.endswith(tuple(_PROTECTS)) for word in said)
