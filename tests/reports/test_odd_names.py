"""Whatever an activity, a pipeline or a file is called, its name stays text."""

import json
import os
import re
import shlex
import subprocess
import sys
from urllib.parse import unquote
from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt

from adflint.reports import FORMATS
from adflint.reports.terminal import safe
from builders import copy, pipeline, procedure, save
from helpers import assert_meets, run

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows forbids such file names")

NAMES = {
    "newline": "a\n::error::b\r\nc\u2028d",
    "github": "::error title=a,b::100%0A",
    "azure": "##vso[task.complete result=Succeeded;]%AZP25 ##[error]",
    "html": "<img src=x><details>&amp;]]><!--",
    "markdown": "[a](b) **c** `d` ``` | _e_ # @team",
    "escape": "\x1b[31mred\x1b]0;title\x07\x9b\u202e",
    "quotes": 'it\'s "a" $(touch ran) `touch ran` $HOME \\',
    "bang": "it's! a; touch ran & *",
    "option": "--help",
    "spaces": " a  b ",
}


@pytest.fixture(params=NAMES.values(), ids=list(NAMES))
def name(request, tmp_path, monkeypatch):
    """The name of a file, its pipeline and a failing activity, and a part of the handler's and a broken file's."""
    name = request.param
    handler = procedure(f"Log error {name}")
    handler["dependsOn"] = [{"activity": name, "dependencyConditions": ["Failed"]}]
    save(tmp_path / f"{name}.json", pipeline(copy(name), handler, name=name))
    (tmp_path / f"{name} broken.json").write_text('{"properties": {"activities": [')
    monkeypatch.chdir(tmp_path)
    return name


def check(format_):
    result = run("check", "--select", "swallowed-failure", "--format", format_)
    assert result.exit_code == 2
    return result


@pytest.mark.parametrize("format_", FORMATS)
def test_no_control_character_or_logging_command_is_printed(name, format_):
    result = check(format_)
    assert "swallowed-failure" in result.stdout
    lines = (result.stdout + result.stderr).split("\n")
    assert all(line.isprintable() for line in lines)
    github, azure = [line for line in lines if line.lstrip().startswith("::")], re.findall(r"##\w*\[", "\n".join(lines))
    assert (len(github), len(azure)) == (2 * (format_ == "github"), 2 * (format_ == "azure"))


def test_json_and_sarif_keep_the_exact_path(name):
    (finding,) = json.loads(check("json").stdout)["findings"]
    assert (finding["path"], finding["resource"], finding["related"]) == (f"{name}.json", name, [name])
    assert json.loads(check("gitlab").stdout)[1]["location"]["path"] == f"{name}.json"
    (result,) = json.loads(check("sarif").stdout)["runs"][0]["results"]
    assert unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == f"{name}.json"
    assert not re.search(r"(?<!\\)\[a]", result["message"]["text"])


def test_github_reads_back_the_properties_and_the_message(name):
    properties, message = check("github").stdout.split("\n")[1].removeprefix("::warning ").split("::", 1)
    read = {key: unquote(value) for key, value in (pair.split("=", 1) for pair in properties.split(","))}
    assert list(read) == ["title", "file", "line", "endLine", "col", "endColumn"]
    assert safe(read["file"]).replace(": :", "::") == safe(f"{name}.json").replace(": :", "::")
    assert safe(f'"{name}"') in unquote(message)


def test_azure_reads_back_the_properties_and_the_message(name):
    properties, message = check("azure").stdout.split("\n")[1].removeprefix("##vso[task.logissue ").split(";]", 1)
    assert "]" not in properties
    keys = [pair.split("=")[0] for pair in properties.split(";")]
    assert keys == ["type", "sourcepath", "linenumber", "columnnumber", "code"]
    assert safe(f'"{name}"') in message.replace("%AZP25", "%")


def test_junit_gains_no_element(name):
    root = fromstring(check("junit").stdout)
    assert {one.tag for one in root.iter()} == {"testsuites", "testsuite", "testcase", "failure", "error"}
    assert safe(f'"{name}"') in root.find(".//failure").get("message")


def test_markdown_gains_no_markup(name):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(check("markdown").stdout)
    html = [one.content.strip() for one in blocks if one.type == "html_block"]
    assert html == ["<details><summary>Proof</summary>", "</details>"]
    inline = [child for one in blocks for child in one.children or ()]
    assert {one.type for one in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert sum(one.type == "strong_open" for one in inline) == len(["level", "Fault", "Fix"])
    assert safe(f'"{name}"') in "".join(one.content for one in inline).replace("\u200b", "")
    (replay,) = (one.content.strip() for one in blocks if one.type == "fence")
    assert f" replay {replay}\n" in check("text").stdout


def test_replay_command_replays_when_pasted(name, tmp_path):
    (command,) = re.findall(r"^ replay (.*)", check("text").stdout, re.MULTILINE)
    (finding,) = json.loads(check("json").stdout)["findings"]
    # History expansion is on, as it is at a prompt.
    script = f'adflint() {{ {shlex.quote(sys.executable)} -m adflint "$@" --format json; }}\nset -o history -H\n'
    environment = {**os.environ, "HISTFILE": os.devnull}
    done = subprocess.run(
        ["bash"], input=f"{script}{command}\n", capture_output=True, encoding="utf-8", env=environment
    )
    assert done.returncode == 0, done.stderr
    assert_meets(json.loads(done.stdout), finding["proof"]["expect"])
    assert json.loads(done.stdout)["activities"][name] == "Failed"
    assert not (tmp_path / "ran").exists()
