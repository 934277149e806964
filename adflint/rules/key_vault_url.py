"""A Web activity's Key Vault URL that has no API version, or that pins a version of the secret."""

import re
from collections.abc import Iterator

from adflint.analysis.vaults import vault_entries
from adflint.expressions.json_text import HOLE
from adflint.model.findings import NOTE, STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import SECRETS, rule
from adflint.rules._context import Context


@rule(SECRETS, WARNING, "A Key Vault URL has no api-version, or names one version of the secret")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for web in pipeline.of_kind("webactivity"):
        entries = vault_entries(web, False)
        if not entries:
            continue
        place = web.place(*web.setting_pointer("url"))
        # What is filled in at the end of the URL may bring the query with it.
        tails = [entry.string[entry.start() :].lower() for entry in entries]
        if all("api-version" not in tail and HOLE not in tail for tail in tails):
            yield Fault(
                WARNING,
                f'Key Vault refuses the request of "{web.name}": its URL has no api-version',
                "Add ?api-version=7.4 to the end of the URL.",
                STATIC,
                web,
                place,
                "no api-version",
                key="api-version",
            )
        if all(re.fullmatch("[0-9a-fA-F]{32}", entry["version"] or "") for entry in entries):
            yield Fault(
                NOTE,
                f'"{web.name}" keeps reading the old secret after a rotation: its URL names one version',
                "Remove the version that follows the secret's name in the URL.",
                STATIC,
                web,
                place,
                "pinned to one version",
                key="version",
            )
