"""Inputs that the other end refuses, whatever the scenario says."""

from adflint.expressions.json_text import broken_by_quote
from adflint.simulator.inputs import StepFailed, setting
from adflint.simulator.trace import Failure, Step

SENDS_A_BODY = frozenset({"webactivity", "webhook", "azurefunctionactivity"})


def check_payload(step: Step) -> None:
    if step.activity.kind in SENDS_A_BODY and broken_by_quote(setting(step, "body")):
        raise StepFailed(
            Failure("broken-json", "The body is not valid JSON: a quote ends a value early", reported=True)
        )
