"""A child pipeline or a dataset needs a parameter that has no default, and is given no value."""

from collections.abc import Iterator

from adflint.analysis.omissions import harm_of
from adflint.analysis.passing import passings
from adflint.model.findings import ERROR, WARNING, Fault, Label
from adflint.model.resources import Resource
from adflint.model.wording import nearest
from adflint.rules._catalogue import OUTPUTS, rule
from adflint.rules._context import Context


@rule(OUTPUTS, ERROR, "A parameter that is needed has no default and is given no value", kinds=("pipeline", "trigger"))
def check(caller: Resource, context: Context) -> Iterator[Fault]:
    for passing in passings(caller, context.factory):
        for parameter in passing.omitted():
            if omission := harm_of(passing, parameter, context.prover):
                callee, name, user = passing.callee, parameter.name, omission.user
                effect = f'"{user.name}" fails without it' if user else "the dataset needs it"
                tab = "Dataset properties" if callee.kind == "dataset" else "Parameters"
                remedy = f'Give "{name}" a value under {tab}, or a default value in "{callee.name}".'
                if misspelt := nearest(name, passing.undeclared()):
                    remedy += f' It passes "{misspelt}", which is not declared: was that meant?'
                yield Fault(
                    ERROR if user and not omission.conditional else WARNING,
                    f'{passing.who} gives "{callee.name}" no value for "{name}", which has no default, and {effect}',
                    remedy,
                    omission.evidence,
                    passing.activity,
                    None if passing.activity else passing.place("pipelineReference", "referenceName"),
                    f'"{name}" is not passed',
                    labels=(Label(omission.place, "needed here"),),
                    key=f"{passing.key}/{name.lower()}",
                )
