"""Why an output cannot be there, and what to do about it."""

from typing import NamedTuple

from adflint.analysis.reads import Read, absent_on_failure, absent_on_success, may_be
from adflint.model.activities import CALLS, Activity
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_list, as_text, dig
from adflint.model.statuses import SUCCEEDED
from adflint.model.wording import did_you_mean, quoted
from adflint.proofs.goals import Goal


class Gap(NamedTuple):
    """The key at `position` of a read is not there; `goal` shows it. With `after_failure`, only for that reason."""

    position: int
    goal: Goal
    cause: str
    remedy: str
    after_failure: bool = False


def gap_in(read: Read, factory: Factory) -> Gap | None:
    target = read.target
    if target.inactive:
        if read.keys[0] not in ("output", "error") or not read.demands(0):
            return None
        remedy = f'Set the Activity state of "{target.name}" to Activated, or deactivate what reads it too.'
        return Gap(0, read.fails_at(0), "it is deactivated, and so has none", remedy)
    if read.keys[0] != "output":
        return None
    if target.kind in CALLS and read.keys[1:2] == ("pipelinereturnvalue",):
        return _return_gap(read, factory)
    if position := absent_on_success(read):
        return Gap(position, read.fails_at(position), *_never_given(target, read.spelling(position)))
    if (position := absent_on_failure(read)) and not may_be(read, SUCCEEDED):
        goal = read.fails_at(position)._replace(fail=[target])
        cause = "on this path it has failed, and its output has no such property then"
        name = target.name.replace("'", "''")
        return Gap(position, goal, cause, f"For the error text, read activity('{name}').error.message.", True)
    return None


def _never_given(target: Activity, written: str) -> tuple[str, str]:
    key, name = written.lower(), f'"{target.name}"'
    if target.kind == "lookup":
        if key == "firstrow":
            return "First row only is off", f"Tick First row only on {name}, or read output.value[0]."
        if key == "resultsets":
            return "only a Script activity gives that", "Read output.firstRow, or output.value for all rows."
        return "First row only is on", f"Clear First row only on {name}, or read output.firstRow."
    if target.kind == "getmetadata" and key != "firstrow":
        return "that is not in its field list", f"Add {written} to the Field list of {name}."
    if target.kind == "script":
        return "a Script gives result sets", "Read output.resultSets[0].rows, or use a Lookup."
    if target.kind == "databrickssparkjar":
        return "a Jar activity returns no value", "Have the job store its result, and read that with a Lookup."
    if target.kind.endswith("storedprocedure"):
        return "a Stored procedure activity returns no rows", "Run the procedure from a Lookup activity instead."
    return f"a {target.type} activity returns no rows", "Read the rows with a Lookup activity."


def _return_gap(read: Read, factory: Factory) -> Gap | None:
    call, child = read.target, factory.child(read.target)
    if factory.awaits(call) is False:
        remedy = f'Tick Wait on completion on "{call.name}".'
        return Gap(1, read.fails_at(1), "it does not wait for its child", remedy) if read.demands(1) else None
    keys = _returned_keys(child) if child else None
    if child is None or keys is None:
        return None
    position = 2 if keys else 1
    if not read.demands(position) or (keys and read.keys[2] in [key.lower() for key in keys]):
        return None
    goal = read.fails_at(position)._replace(follow=[call])
    if not keys:
        remedy = f'Add a Set variable activity to "{child.name}", with the variable type Pipeline return value.'
        return Gap(1, goal, f'"{child.name}" sets no return value', remedy)
    remedy = f'Read one of those keys, or add this one to the Pipeline return value of "{child.name}".'
    return Gap(2, goal, f'"{child.name}" returns only {quoted(keys)}', remedy + did_you_mean(read.spelling(2), keys))


def _returned_keys(pipeline: Pipeline) -> list[str] | None:
    """Every key that it can return. None if some are not written out."""
    values = [one.setting("value") for one in pipeline.active if one.sets_return_value]
    keys = {as_text(dig(entry, "key")) for entries in values for entry in as_list(entries)}
    written_out = all(map(as_list, values)) and all(key and "@" not in key for key in keys)
    return sorted(keys) if written_out else None
