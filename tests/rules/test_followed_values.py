"""Secrets and error text are followed however far they go."""

import pytest

import builders as b
from helpers import findings

VAULT = "https://shop.vault.azure.net"
ENTRY = f"{VAULT}/secrets/db-password?api-version=7.4"
SECRET = "activity('Get').output.value"
ADDRESS = "pipeline().parameters.address"
FORM = "grant_type=client_credentials&client_id=shop"


def get(url, name="Get", after="", resource=None, hidden=False):
    step = b.web(name, after, url, None, "GET", policy={"secureOutput": hidden})
    if resource:
        step["typeProperties"]["authentication"] = {"type": "MSI", "resource": b.expr(resource)}
    return step


def logged(folder, *steps, variables=None, **others):
    main = b.pipeline(*steps, parameters={"address": "string"}, variables=variables)
    found = findings(b.save_factory(folder, main, **others), "secret-in-log")
    return [f"{one['level']}: {one['activity']}" for one in found]


def with_globals(**values):
    declared = {name: {"type": "string", "value": value} for name, value in values.items()}
    return [{"name": "shop", "properties": {"globalParameters": declared}}]


def test_a_url_is_followed_through_a_global_parameter_and_many_variables(tmp_path):
    steps = [b.set_variable("S0", "v0", "@concat(pipeline().globalParameters.Vault, '/secrets/db-password')")]
    steps += [b.set_variable(f"S{n}", f"v{n}", f"@variables('v{n - 1}')", f"S{n - 1}") for n in range(1, 30)]
    variables = {f"v{n}": "String" for n in range(30)}
    fetch = get("@variables('v29')", after="S29")
    assert logged(tmp_path, *steps, fetch, variables=variables, factory=with_globals(Vault=VAULT)) == ["warning: Get"]


@pytest.mark.parametrize(
    ("url", "is_secret"),
    [
        (f"@{ADDRESS}", True),
        (f"@{{{ADDRESS}}}?api-version=7.4", True),
        (f"@concat({ADDRESS}, 'secrets/', {ADDRESS})", True),
        (f"@concat({ADDRESS}, 'hook-', {ADDRESS})", True),
        (f"{VAULT}/@{{{ADDRESS}}}", True),
        (f"@concat({ADDRESS}, '/secrets?api-version=7.4')", False),
        (f"@concat({ADDRESS}, 'secrets?api-version=7.4')", False),
        (f"@concat({ADDRESS}, '/keys/', {ADDRESS})", False),
        (f"@concat({ADDRESS}, '/secrets/a/versions')", False),
        (f"https://example.com/@{{{ADDRESS}}}", False),
    ],
)
@pytest.mark.parametrize("resource", ["https://vault.azure.net", "@pipeline().globalParameters.Audience"])
def test_the_audience_tells_a_vault_where_the_url_does_not(tmp_path, url, is_secret, resource):
    factory = with_globals(Audience="https://vault.azure.net")
    assert logged(tmp_path, get(url, resource=resource), factory=factory) == ["warning: Get"] * is_secret


def test_a_request_to_the_url_that_a_vault_holds_is_no_second_fetch(tmp_path):
    call = get(f"@{SECRET}", "Call", "Get", "https://vault.azure.net")
    call["policy"]["secureInput"] = True
    assert logged(tmp_path, get(ENTRY, hidden=True), call) == []


def test_a_reply_that_is_looped_over_is_a_list(tmp_path):
    loop = b.for_each("Each", f"@{SECRET}", [b.wait("Pause")], "Get")
    assert logged(tmp_path, get(f"@{ADDRESS}", resource="https://vault.azure.net"), loop) == []


@pytest.mark.parametrize(
    ("read", "shown"), [("first({}.value)", True), ("{}.value[0]", True), ("{}.FilteredItemsCount", False)]
)
def test_a_secret_is_followed_through_filters(tmp_path, read, shown):
    def keep(name, items, after):
        return b.activity(name, "Filter", after, {"items": items, "condition": "@contains(item(), '=')"})

    filters = keep("A", f"@split({SECRET}, ';')", "Get"), keep("B", "@activity('A').output.value", "A")
    use = b.web("Use", "B", body="@" + read.format("activity('B').output"))
    assert logged(tmp_path, get(ENTRY, hidden=True), *filters, use) == ["warning: Use"] * shown


@pytest.mark.parametrize(
    ("name", "level"),
    [("db-uid", "note"), ("smtp-port", "note"), ("uid-and-pw", "warning"), ("server-conn", "warning")],
)
def test_an_entry_that_is_named_as_configuration_is_a_note(tmp_path, name, level):
    assert logged(tmp_path, get(ENTRY.replace("db-password", name))) == [f"{level}: Get"]


@pytest.mark.parametrize(
    ("url", "read", "is_token"),
    [
        ("https://example.com/pools/pause", "id", False),
        ("https://example.com/start", "access_token", True),
        ("https://example.com/api/login", "id", True),
        (f"@{ADDRESS}", "id", True),
    ],
)
def test_a_form_body_asks_for_a_token_only_where_one_may_come(tmp_path, url, read, is_token):
    use = b.web("Use", "Get", body=f"@activity('Get').output.{read}")
    assert logged(tmp_path, b.web("Get", url=url, body=FORM), use) == ["warning: Get"] * is_token


def alert(read, type_="object"):
    return b.pipeline(b.web("Alert", body=f'{{"text": "@{{{read}}}"}}'), name="Tell", parameters={"m": type_})


@pytest.mark.parametrize(
    ("passed", "picked"),
    [
        ("", ".error.message"),
        (".output", ".errors[0].Message"),
        (".output.errors", "[0].Message"),
        (".error", ".message"),
    ],
)
def test_a_child_may_pick_the_error_text_itself(tmp_path, passed, picked):
    main = b.pipeline(b.copy("Load"), b.call("Call", "Tell", "Load:F", m=f"@activity('Load'){passed}"))
    b.save_factory(tmp_path, main, alert(f"pipeline().parameters.m{picked}"))
    assert [one["activity"] for one in findings(tmp_path, "unescaped-error-text")] == ["Alert"]


def test_one_careless_caller_is_found_among_many_careful_ones(tmp_path):
    def caller(name, text):
        keep = b.set_variable("Keep", "why", "@activity('Load').error.message", "Load:F")
        steps = b.web("Load"), keep, b.call("Call", "Tell", "Keep", m=text)
        return b.pipeline(*steps, name=name, variables={"why": "String"})

    careful = [caller(f"A{n}", """@replace(variables('why'), '"', '')""") for n in range(30)]
    b.save_factory(tmp_path, *careful, caller("Z", "@variables('why')"), alert("pipeline().parameters.m", "string"))
    (found,) = findings(tmp_path, "unescaped-error-text")
    assert 'in "Z"' in found["message"]


def test_a_child_may_splice_its_error_into_a_long_text_that_it_returns(tmp_path):
    text = """{"run": "@{pipeline().RunId}", "in": "@{utcNow()}", "why": "@{activity('Load').error.message}"}"""
    child = b.pipeline(b.web("Load"), b.return_values("Return", "Load:F", body=text), name="Work")
    main = b.pipeline(
        b.call("Call", "Work"), b.web("Alert", "Call", body="@activity('Call').output.pipelineReturnValue.body")
    )
    assert [one["activity"] for one in findings(b.save_factory(tmp_path, main, child), "unescaped-error-text")] == [
        "Alert"
    ]


def test_a_secret_that_a_condition_reads_is_still_followed(tmp_path):
    steps = [
        get(ENTRY, hidden=True),
        b.if_("Is key", f"@startsWith({SECRET}, 'key=')", [b.wait("A")], after="Get"),
        b.if_("Here", f"@equals({ADDRESS}, 'here')", [b.wait("B")], after="Is key"),
        b.if_("There", f"@equals({ADDRESS}, 'there')", [b.wait("C")], after="Here"),
        b.set_variable("Keep", "key", f"@{SECRET}", "There"),
    ]
    assert "warning: Keep" in logged(tmp_path, *steps, variables={"key": "String"})
