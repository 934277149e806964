"""What the simulator's tests share."""

from builders import metadata, set_variable, until, wait

CANCEL = (
    "https://management.azure.com/subscriptions/1/resourceGroups/g/providers/Microsoft.DataFactory/factories/"
    "@{pipeline().DataFactory}/pipelineruns/@{pipeline().RunId}/cancel?api-version=2018-06-01"
)
VARIABLES = {"v": "String", "w": "String", "n": "Integer", "m": "Integer", "done": "Boolean", "list": "Array"}
PARAMETERS = {"text": "string", "number": "int", "items": "array"}


def event(result, name):
    return next(one for one in result["events"] if one["activity"] == name)


def poll(condition="@activity('Check').output.exists", *more, **settings):
    return until("Poll", condition, [metadata("Check"), wait("Pause", "Check:C", 50), *more], **settings)


NEVER = {"Check": {"output": {"exists": False}}}
COUNT = [set_variable("Add", "m", "@add(variables('n'), 1)"), set_variable("Keep", "n", "@variables('m')", "Add")]
