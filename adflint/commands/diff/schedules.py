"""How two versions of a trigger differ in when they fire."""

from collections.abc import Iterator

from adflint.commands.diff.changes import Change, Rank, effect
from adflint.model.resources import Resource
from adflint.model.schedules import EVEN_UNITS, first_difference
from adflint.model.triggers import RELEASED, end_of, is_stopped, schedule_of, state_of, when


def times_in_words(trigger: Resource) -> str:
    """With the number of runs and a start in the future, which are easily overlooked."""
    schedule = schedule_of(trigger)
    if schedule is None:
        return when(trigger)
    runs = schedule.unit in EVEN_UNITS and schedule.runs_a_day
    start = f", from {schedule.local(schedule.start).date()}" * (schedule.start > RELEASED)
    return schedule.words + (f" ({runs:,} times a day)" if runs and runs > 2 else "") + start


def start_in_words(trigger: Resource) -> str:
    """What follows "runs": its times, its end and its state."""
    end = end_of(trigger)
    until = f", until {end.date()}" + ", which has passed" * (end < RELEASED) if end else ""
    return times_in_words(trigger) + until + ", but is stopped" * is_stopped(trigger)


def time_changes(old: Resource, new: Resource) -> Iterator[Change]:
    was, now = times_in_words(old), times_in_words(new)
    before, after = schedule_of(old), schedule_of(new)
    verb = "when started, it runs" if is_stopped(new) else "it runs"
    if before and after:
        # An end is told by itself. A start in the future is a difference in the times.
        if found := first_difference([before], [after], RELEASED):
            moment, is_new = found
            example = f"{'now' if is_new else 'no longer'} on {after.shown(moment)}"
            text = (
                f"{verb} {now}, was {was}" if was != now else f"{verb} {now} as before, but at other times: {example}"
            )
            yield effect(text, Rank.START)
    elif was != now:
        yield effect(f"{verb} {now}, was {was}", Rank.START)
    first, last = end_of(old), end_of(new)
    if first != last and (first and first.date()) != (last and last.date()):
        ends = f"now ends on {last.date()}" if last else "no longer ends"
        passed = ", which has passed" * (state_of(new) == "ended")
        yield effect(f"it {ends}{passed}" + (f", was {first.date()}" if first else ""), Rank.START)
