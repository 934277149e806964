"""The built wheel works away from the checkout."""

import os
import site
import subprocess
import sys
import zipfile

from helpers import DEMO, ROOT


def test_wheel_installs_and_runs_outside_the_checkout(tmp_path):
    def run(*command, **options):
        return subprocess.run(
            [sys.executable, *command], cwd=tmp_path, capture_output=True, encoding="utf-8", **options
        )

    run("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name} == {"adflint"}
    run("-m", "pip", "install", "--no-deps", "--no-index", "--target", "installed", wheel, check=True)
    # With -S no .pth file is read, so an editable install cannot stand in for the wheel.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path / "installed"), *site.getsitepackages()])}

    def adflint(*args):
        return run("-S", "-m", "adflint", *args, env=environment)

    assert adflint("explain", "swallowed-failure").stdout.startswith("# swallowed-failure")
    assert "nested-container" in adflint("rules").stdout
    assert adflint("check", DEMO, "--format", "sarif").returncode == 1
    assert adflint("report", DEMO, "--output", "report.html").returncode == 0
    assert adflint("simulate", DEMO, "--scenario", '{"pipeline": "Load sales"}').returncode == 0
