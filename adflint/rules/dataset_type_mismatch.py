"""A Copy or Lookup whose source or sink is for another type of store than its dataset."""

from collections.abc import Iterator

from adflint.model.findings import STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_text
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context
from adflint.simulator.inputs import dataset_references

_FORMATS = frozenset({"delimitedtext", "parquet", "json", "avro", "orc", "xml", "excel", "binary"})
# These take each other's sources and sinks.
_SQL = frozenset({"sql", "azuresql", "sqlserver", "sqlmi", "azuresqlmi", "sqldw", "azuresqldw"})


@rule(HOUSE, WARNING, "A source or sink does not fit the type of its dataset", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for activity in pipeline.of_kind("copy", "lookup"):
        for pointer, name in dataset_references(activity):
            side = "sink" if pointer[0] == "outputs" else "source"
            dataset = context.factory.find("dataset", name) if pointer[1] in (0, "dataset") else None
            written = as_text(activity.setting(side, "type"))
            if dataset and len({_family(written, side), _family(dataset.type, "table")} - {None}) == 2:
                message = f'The {side} of "{activity.name}" is a {written}, but "{name}" is of type {dataset.type}'
                remedy = f"Choose the dataset again on the {side.title()} tab, so that Studio rewrites the settings."
                place = activity.place("typeProperties", side, "type")
                yield Fault(WARNING, message, remedy, STATIC, activity, place, key=side)


def _family(type_name: str, suffix: str) -> str | None:
    """None for the many types whose pairings are not listed here."""
    stem = type_name.lower().removesuffix(suffix)
    return stem if stem in _FORMATS else "sql" if stem in _SQL else None
