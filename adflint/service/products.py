"""The services that run pipelines, and the kinds of resource that they define."""

from enum import StrEnum


class Service(StrEnum):
    ADF = "adf"
    SYNAPSE = "synapse"
    FABRIC = "fabric"


ADF, SYNAPSE, FABRIC = Service
SERVICES_BY_TYPE = {"microsoft.datafactory/factories": ADF, "microsoft.synapse/workspaces": SYNAPSE}


class ResourceKind(StrEnum):
    """Each value is the name of the folder in which Studio keeps that kind."""

    PIPELINE = "pipeline"
    DATASET = "dataset"
    LINKED_SERVICE = "linkedService"
    TRIGGER = "trigger"
    DATA_FLOW = "dataflow"
    FACTORY = "factory"
    NOTEBOOK = "notebook"
    INTEGRATION_RUNTIME = "integrationRuntime"
    VARIABLE_LIBRARY = "variableLibrary"
    # Only their names are read.
    CREDENTIAL = "credential"
    # Fabric keeps these outside the repository, and refers to them by id.
    CONNECTION = "connection"
    # A file that says what a release sets, such as a parameter file.
    DEPLOYMENT = "deployment"

    @property
    def noun(self) -> str:
        """What Studio calls it."""
        return self.name.lower().replace("_", " ")


# The kinds that people draw in Studio, and that are read from a folder of their own.
AUTHORED_KINDS = (
    ResourceKind.PIPELINE,
    ResourceKind.DATASET,
    ResourceKind.LINKED_SERVICE,
    ResourceKind.TRIGGER,
    ResourceKind.DATA_FLOW,
)
EVERY_KIND = (*AUTHORED_KINDS, ResourceKind.FACTORY)


def is_generated(name: str) -> bool:
    """Whether it names a linked service or the credential that Synapse gives every workspace."""
    return "-workspacedefault" in name.lower() or name.lower() == "workspacesystemidentity"
