"""Each form of credential stays out of every output. All the values are made up."""

import pytest

import adflint
import builders as b
from helpers import findings, run

S = "k7Rw2mQx9Tz4Hb6Nc3Vd8Jf5"
# It gives a finding and a fix on the secret's line.
SLIP = " @{formatDateTime(utcNow(),'YYYY')}"
PASSWORDS = [
    *(f"Password=Ab1&{S};", f"Password=Summer24&{S};", f"Password=Ab1 {S};", f"Password = {S};", f"Pwd={{a;{S}}};"),
    *(f'Password="a;b""{S}";', f"Password='a b;{S}';", f"PWD=Test\\{S}<;", f"Password=Change#{S};Encrypt=True;"),
]
TEXTS = [
    *(f"<Password>{S}</Password>", f'<wsse:Password Type="text">{S}</wsse:Password>', f"<ApiKey>{S}</ApiKey>"),
    *(f'<add key="DbPassword" value="{S}"/>', f'[{{"name": "clientSecret", "value": "{S}"}}]'),
    f"-----BEGIN RSA PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n{S}\n-----END RSA PRIVATE KEY-----",
    *(f"Cookie: a=1; session={S}", f"run.sh --password {S}", f"run.sh --api-key={S}", f'x -ClientSecret "a {S}"'),
    *(f"sqlcmd -U etl -P {S}", f"curl -u etl:{S} x", f"mysql -u etl -p{S}", f"ALTER USER a IDENTIFIED BY {S}"),
    *(f"ConvertTo-SecureString '{S}' -AsPlainText", f"sftp://etl:a@b{S}@host/x", f'{{"passwordProd": "{S}"}}'),
    f'spark.conf.set("fs.azure.account.key.a.dfs.core.windows.net", "{S}")',
    *(f"x eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.{S}", f"x ghp_{S}abcdefABCDEF", f"x abc8Q~{S}abcdefghij"),
]
NAMES = [
    "PasswordProd",
    "db_password_2",
    "ApiKeyDev",
    "PasswordForSales",
    "fs.azure.sas.raw.lake.blob.core.windows.net",
]


def showing(folder, secret=S):
    commands = [["check", "-v"], ["check", "--format", "json"], ["check", "--format", "sarif"], ["check", "--diff"]]
    commands += [["report", "--format", "html"], ["simulate", "--pipeline", "Main", "--inputs"]]
    results = [(one, run(*one, folder)) for one in commands]
    assert all(result.exit_code < 2 for _, result in results)
    return [one for one, result in results if secret in result.output]


@pytest.mark.parametrize("setting", PASSWORDS)
def test_connection_string_is_read_by_its_grammar(setting, tmp_path):
    text = f"Server=db;User ID=etl;{setting}"
    service = b.resource("db", "SqlServer", {"connectionString": text})
    b.save_factory(tmp_path, b.pipeline(b.web("Call", body=text + SLIP)), linkedService=[service])
    assert showing(tmp_path) == []
    assert len(findings(tmp_path / "linkedService", "hard-coded-secret")) == 1


@pytest.mark.parametrize("text", TEXTS)
def test_secret_in_a_text(text, tmp_path):
    assert showing(b.save_factory(tmp_path, b.pipeline(b.web("Call", body=text + SLIP)))) == []


@pytest.mark.parametrize("name", NAMES)
def test_secret_under_a_name(name, tmp_path):
    step = b.web("Call", body=f"@pipeline().parameters['{name}']")
    assert showing(b.save_factory(tmp_path, b.pipeline(step, parameters={name: ("string", S)}))) == []


def test_secret_after_its_option_in_a_list(tmp_path):
    step = b.external("Run", "DatabricksSparkJar", settings={"parameters": ["--db-password", S]})
    assert showing(b.save_factory(tmp_path, b.pipeline(step))) == []


@pytest.mark.parametrize("name", ["api.key", "Client key", "SasProd", "sig_2", "SasForSales"])
def test_name_that_is_the_only_sign_of_a_secret(name, tmp_path):
    step = b.web("Call")
    step["typeProperties"]["headers"] = {name: S}
    assert showing(b.save_factory(tmp_path, b.pipeline(step))) == []


def test_short_password(tmp_path):
    step = b.web("Call", body="@pipeline().parameters.password")
    b.save_factory(tmp_path, b.pipeline(step, parameters={"password": ("securestring", "q7!")}))
    assert showing(tmp_path, "q7!") == []


@pytest.mark.parametrize("read", ["pipeline().parameters.code", "toLower(variables('copy'))"])
def test_what_a_secure_value_is_compared_with(read, tmp_path):
    body = [b.web("Load"), b.web("Log error", "Load:F")]
    steps = (
        b.set_variable("Keep", "copy", "@pipeline().parameters.code"),
        b.if_("If", f"@equals({read},'{S}')", body, after="Keep"),
    )
    b.save_factory(tmp_path, b.pipeline(*steps, parameters={"code": "securestring"}, variables={"copy": "String"}))
    assert showing(tmp_path) == []
    assert len(findings(tmp_path, "swallowed-failure")) == 1


@pytest.mark.parametrize(("type_", "is_shown"), [("securestring", False), ("string", True)])
def test_what_an_argument_is_compared_with_is_hidden_if_a_caller_passes_a_secret(type_, is_shown, tmp_path):
    body = [b.web("Load"), b.web("Log error", "Load:F")]
    child = b.pipeline(
        b.if_("If", f"@equals(pipeline().parameters.word,'{S}')", body), name="Child", parameters={"word": "string"}
    )
    caller = b.pipeline(b.call("Run", "Child", word="@pipeline().parameters.code"), parameters={"code": type_})
    b.save_factory(tmp_path, caller, child)
    output = run("check", tmp_path / "pipeline/Child.json", "--format", "json").stdout
    assert "swallowed-failure" in output
    assert (S in output) == is_shown


@pytest.mark.parametrize(("type_", "default"), [("secureString", S), ("secureObject", {"a": S})])
def test_secure_parameter_of_a_template(type_, default, tmp_path):
    pipeline = b.pipeline(b.web("Call", body="[parameters('admin')]"), name="f/Main")
    template = {"parameters": {"admin": {"type": type_, "defaultValue": default}}}
    template["resources"] = [{"type": "Microsoft.DataFactory/factories/pipelines", **pipeline}]
    assert showing(b.save(tmp_path / "template.json", template)) == []


@pytest.mark.parametrize("name", ["SecretName", "PasswordSecretName", "TokenUrl", "SecretScope"])
def test_name_of_a_secret_is_shown(name, tmp_path):
    step = b.web("Call", body=f"@pipeline().parameters.{name}")
    b.save_factory(tmp_path, b.pipeline(step, parameters={name: ("string", "sales-db-2")}))
    assert adflint.simulate(tmp_path, inputs=True)["inputs"]["Call"]["body"] == "sales-db-2"
