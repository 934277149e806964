"""Write the letters that .NET has for what was meant."""

from adflint.analysis.date_letters import slips
from adflint.analysis.survey import Topic, uses
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import result_of_call
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace_hidden, text_at, use_replacement, where
from adflint.model.findings import Fault
from adflint.model.pipelines import Pipeline
from adflint.rules._context import Context


def correct_letters(draft: Draft, fault: Fault, context: Context) -> Repair:
    pointer, _ = text_at(draft.resource, fault)
    if pointer[0] == "parameters" and fault.activity and _has_other_uses(fault.activity.pipeline, str(pointer[1])):
        raise NoFix(f'the parameter "{pointer[1]}" is also used where its letters may be right')
    old, new = use_replacement(draft, fault, "it is not clear which format was meant")
    if len(old) == 1:
        draft.later(lambda: replace_hidden(draft, fault, Topic.FORMAT, old, new))
    # A 12-hour clock may be meant, and a single letter may be a slip for a longer field.
    unsafe = len(old) == 1 or (old.count("h") != new.count("h") and any(not one.certain for one in slips(old)))
    return Repair(f"Changed the format '{old}' to '{new}' in {where(draft, fault)}", unsafe, result_of_call(fault))


def _has_other_uses(pipeline: Pipeline, parameter: str) -> bool:
    """Whether it is read as anything but a format of this language, such as one for Oracle."""
    formats = [use.argument for use in uses(pipeline, Topic.FORMAT)]
    reads = (read for one in pipeline.active for read in one.references("parameter"))
    return any(read.name.lower() == parameter.lower() and read.call not in formats for read in reads)


REPAIRS = (correct_letters,)
