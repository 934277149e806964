"""Fabric's variable libraries, and the names under which a pipeline reads their variables."""

from functools import cached_property
from typing import NamedTuple

from adflint.model.deployment import has_token
from adflint.model.documents import Document, Json, Place, Pointer
from adflint.model.factories import Factory
from adflint.model.json import as_object, as_text, dig, lowered
from adflint.model.memory import memoized
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind

# The name of no value set.
DEFAULTS = ""
# By a variable's type in lower case: the type that a pipeline must bind it as, and that of its value.
VARIABLE_TYPES: dict[str, tuple[str, type]] = {
    **dict.fromkeys(("string", "guid", "datetime"), ("String", str)),
    "integer": ("Int", int),
    "boolean": ("Bool", bool),
    "itemreference": ("Object", dict),
}


class Library(Resource):
    """Its properties have `variables` by name, and `valueSets` by name, each with the `variables` that it overrides.

    `entries` has the place of each of those variables in its file. `active` is the value set that the user named.
    """

    entries: dict[Pointer, Place]
    documents: list[Document]
    active: str | None = None

    def place(self, *pointer: str | int) -> Place:
        own = 4 if pointer[:1] == ("valueSets",) else 2
        entry = self.entries.get(pointer[:own], Place(self.document, ("variables",)))
        return entry._replace(pointer=(*entry.pointer, *(pointer[own:] or ["name"])))

    @cached_property
    def variables(self) -> dict[str, Json]:
        """By lower-case name."""
        return lowered(self.properties["variables"])

    @cached_property
    def _overrides(self) -> dict[str, dict[str, Json]]:
        return {name: lowered(entry["variables"]) for name, entry in self.properties["valueSets"].items()}

    def values(self, variable: str) -> dict[str, Json]:
        """By value set, the defaults first. Empty if it has no such variable."""
        key = variable.lower()
        sets = {DEFAULTS: {}, **self._overrides} if key in self.variables else {}
        return {name: (own.get(key) or self.variables[key])["value"] for name, own in sets.items()}

    def known_value(self, variable: str) -> Json:
        """None unless the files settle it. Which value set is active is not in git."""
        values = self.values(variable)
        if values and self.active is not None:
            values = {DEFAULTS: lowered(values).get(self.active.lower(), values[DEFAULTS])}
        value = values.get(DEFAULTS)
        _, wanted = VARIABLE_TYPES.get(as_text(dig(self.variables, variable.lower(), "type")).lower(), ("", None))
        # Installers fill in the values that are left blank.
        is_filled = type(value) is wanted and value != "" and not has_token(as_text(value))
        return value if is_filled and all(other == value for other in values.values()) else None


class Binding(NamedTuple):
    """The pipeline reads it as `pipeline().libraryVariables.<alias>`."""

    alias: str
    library: str
    variable: str
    type: str

    def library_in(self, factory: Factory) -> Library | None:
        found = factory.find(ResourceKind.VARIABLE_LIBRARY, self.library)
        return found if isinstance(found, Library) else None

    def values_in(self, factory: Factory) -> dict[str, Json]:
        return library.values(self.variable) if (library := self.library_in(factory)) else {}

    def value_in(self, factory: Factory) -> Json:
        return library.known_value(self.variable) if (library := self.library_in(factory)) else None


@memoized
def bindings(pipeline: Resource) -> list[Binding]:
    return [
        Binding(alias, *(as_text(lowered(entry).get(key)) for key in ("libraryname", "variablename", "type")))
        for alias, entry in as_object(pipeline.properties.get("libraryVariables")).items()
    ]
