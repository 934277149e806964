"""Deals with unknown values in the places where the model needs known ones."""

from adflint.expressions.values import Unknown, Value
from adflint.model.activities import CONTAINERS, INNER_LISTS
from adflint.model.documents import Document
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_list, as_object, as_text, dig
from adflint.sources.arm.functions import as_name


def settle_activities(properties: Value) -> bool:
    """Gives placeholders to names that are not known. False if too little is known to say how the pipeline runs."""
    renamed: list[str] = []
    if not _settle_lists(properties, renamed):
        return False
    if not renamed:
        return True
    # A name that matches nothing now may match once both are worked out.
    pipeline = Pipeline("pipeline", "", properties, Document("", ""))
    reads = [read for activity in pipeline.activities for read in activity.references("activity")]
    return all(scope.sound for scope in pipeline.scopes) and all(
        pipeline.find(read.name) for read in reads if read.name
    )


def _settle_lists(holder: Value, renamed: list[str]) -> bool:
    lists = [value for key, value in as_object(holder).items() if key in INNER_LISTS]
    for member in (member for value in lists for member in (value, *as_list(value))):
        if isinstance(member, Unknown):
            return False
        activity = as_object(member)
        edges = [activity.get("dependsOn"), *as_list(activity.get("dependsOn"))]
        conditions = [as_object(edge).get("dependencyConditions") for edge in edges]
        parts = [activity.get("type"), dig(activity, "typeProperties", "variableName"), *edges, *conditions]
        if any(isinstance(part, Unknown) for part in (*parts, *(one for some in conditions for one in as_list(some)))):
            return False
        for owner, key in ((activity, "name"), *((as_object(edge), "activity") for edge in edges)):
            if isinstance(owner.get(key), Unknown):
                owner[key] = as_name(owner[key])
                renamed.append(owner[key])
        # A member without a type is a case of a Switch.
        inner = activity.get("typeProperties") if as_text(activity.get("type")).lower() in CONTAINERS else None
        if isinstance(inner, Unknown) or not _settle_lists(inner if "type" in activity else activity, renamed):
            return False
    return True


def settle_references(value: Value, names: set[str]) -> None:
    """A reference that is built just as a resource's name is, names that resource."""
    if isinstance(value, dict) and isinstance(target := value.get("referenceName"), Unknown):
        value["referenceName"] = as_name(target) if as_name(target) in names else target
    for item in value.values() if isinstance(value, dict) else as_list(value):
        settle_references(item, names)
