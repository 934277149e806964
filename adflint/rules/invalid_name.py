"""A name with characters that the service forbids."""

from collections.abc import Iterator

from adflint.analysis.links import KIND_NAMES, is_generated
from adflint.model.activities import Activity
from adflint.model.factories import ADF, FABRIC
from adflint.model.findings import STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_object, as_text
from adflint.model.resources import Resource
from adflint.model.wording import quoted
from adflint.rules._catalogue import REFUSED, rule
from adflint.rules._context import Context

_FORBIDDEN = frozenset(".+?/<>*%&:\\")
_KINDS = ("pipeline", "dataset", "linkedService", "dataflow", "trigger")


@rule(REFUSED, WARNING, "A name has characters that the service forbids", kinds=_KINDS)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    factory = context.factory
    # A Fabric pipeline is a workspace item, and those have naming rules of their own.
    if factory.service != FABRIC and not is_generated(resource.name):
        # Synapse writes dashes into these names itself. With no pipelines, they may be from Synapse or version 1.
        dashless = resource.kind in ("dataset", "linkedService") and factory.service == ADF and factory.pipelines
        forbidden = _FORBIDDEN | {"-"} if dashless else _FORBIDDEN
        yield from _characters(resource.name, KIND_NAMES[resource.kind], forbidden, None)
    for activity in resource.active if isinstance(resource, Pipeline) else ():
        yield from _characters(activity.name, "activity", _FORBIDDEN, activity)
        if activity.kind == "executedataflow":
            yield from _dashed_data_flow(activity)


def _characters(name: str, what: str, forbidden: frozenset[str], activity: Activity | None) -> Iterator[Fault]:
    if not forbidden.isdisjoint(name):
        cause = f"contain {quoted(sorted(forbidden.intersection(name)), 'or')}"
    elif name and not (name[0].isalnum() or name[0] in "_‹"):
        cause = f'start with "{name[0]}"'
    else:
        return
    message = f'the service may refuse the {what} "{name}": such a name cannot {cause}'
    remedy = f"Rename the {what}, with letters, digits and underscores."
    yield Fault(WARNING, message, remedy, STATIC, activity, label=f"cannot {cause}")


def _dashed_data_flow(activity: Activity) -> Iterator[Fault]:
    """Dashes are forbidden in every data flow's name, but are only reported to do harm with dataset parameters."""
    name = as_text(activity.setting("dataflow", "referenceName"))
    if "-" in name and any(as_object(activity.setting("dataflow", "datasetParameters")).values()):
        yield Fault(
            WARNING,
            f'"{activity.name}" passes dataset parameters to the data flow "{name}", '
            "which is reported to fail when the name has a dash",
            f'Rename the data flow to "{name.replace("-", "_")}".',
            STATIC,
            activity,
            activity.place("typeProperties", "dataflow", "referenceName"),
            "a dash in a data flow's name",
            key="data flow",
        )
