"""What a rule asks the prover to show."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from adflint.model.activities import Activity
from adflint.model.pipelines import Pipeline
from adflint.simulator.scenario import Answer, Outcome, Scenario
from adflint.simulator.trace import Step, Trace

NO_LINES = Scenario()


class Remark(NamedTuple):
    """A step of the proof with something that the harm test saw in it, such as the value that it read."""

    step: Step
    text: str


# Looks at a trace, and gives the steps that show the harm, or nothing if it is not there.
Harm = Callable[[Trace], Sequence[Step | Remark] | None]


class Goal(NamedTuple):
    """The prover finds the outcomes, values and branches that make each of `reach` run, and each of `fail` fail.

    `outcomes` and `answers` are scripted as given, and their activities are reached too. `follow` lists calls whose
    child must really run, outermost first; activities of those children may then be named in the other fields.
    `base` holds any other scenario lines; its outcomes are never shrunk away.
    With `explore`, other branches are tried too if the harm does not show.
    `searched` is for a claim that something never happens: what the complete search covered.
    """

    pipeline: Pipeline
    harm: Harm
    reach: Sequence[Activity] = ()
    fail: Sequence[Activity] = ()
    outcomes: Mapping[Activity, tuple[Outcome, ...]] = {}
    answers: Mapping[Activity, tuple[Answer, ...]] = {}
    follow: Sequence[Activity] = ()
    base: Scenario = NO_LINES
    explore: bool = False
    searched: str = ""


class Undecided(Exception):
    """A search ran out of budget."""
