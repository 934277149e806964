import shutil
import subprocess
import sysconfig

import pytest
import yaml

from helpers import ROOT

ACTION, WORKFLOW = ROOT / "action.yml", ROOT / "integrations/github-workflow.yml"


def assert_passes(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def workflows(tmp_path):
    (tmp_path / ".git").mkdir()
    folder = tmp_path / ".github/workflows"
    folder.mkdir(parents=True)
    shutil.copy(ACTION, tmp_path)
    shutil.copy(WORKFLOW, folder)
    return folder


def test_zizmor(tmp_path, workflows):
    zizmor = shutil.which("zizmor", path=sysconfig.get_path("scripts"))
    options = ["--offline", "--persona=pedantic", "--strict-collection"]
    assert_passes(tmp_path, zizmor, *options, "action.yml", workflows / WORKFLOW.name)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint(tmp_path, workflows):
    """actionlint reads only workflows, so one holds the action's steps and another calls the action."""
    action = yaml.safe_load(ACTION.read_bytes())
    inputs = {name: {**one, "type": "string"} for name, one in action["inputs"].items()}
    for name, steps in {"steps": action["runs"]["steps"], "caller": [{"uses": "./"}]}.items():
        job = {"runs-on": "ubuntu-latest", "steps": steps}
        workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {name: job}}
        (workflows / f"{name}.yml").write_text(yaml.safe_dump(workflow))
    assert_passes(tmp_path, "actionlint")
