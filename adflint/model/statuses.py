"""Activity statuses as bits, so that a set of them is one number.

A dependency is the set of statuses that meet it. An activity whose status is uncertain has several bits.
"""

SUCCEEDED = 1
FAILED = 2
SKIPPED = 4
COMPLETED = SUCCEEDED | FAILED
ANY = COMPLETED | SKIPPED

BY_NAME = {"succeeded": SUCCEEDED, "failed": FAILED, "skipped": SKIPPED, "completed": COMPLETED}
_NAMES = {SUCCEEDED: "Succeeded", FAILED: "Failed", SKIPPED: "Skipped"}


def status_name(status: int) -> str:
    return _NAMES.get(status, "Unknown")


def arrow_name(conditions: int) -> str:
    """A dependency as Studio labels its arrows."""
    names = {SUCCEEDED: ["On success"], FAILED: ["On fail"], COMPLETED: ["On completion"]}
    return " or ".join(names.get(conditions & COMPLETED, []) + ["On skip"] * bool(conditions & SKIPPED))
