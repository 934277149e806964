"""The hooks, run by the real pre-commit client. It installs adflint's dependencies from the package index."""

import subprocess
import sys

import yaml

from builders import call, copy, pipeline, procedure, save, save_factory, wait


def test_both_hooks(published, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    old = pipeline(copy("Copy old"), procedure("Log error", "Copy old:F"), name="Old")
    project = save_factory(tmp_path / "project", old, pipeline(wait("Pause"), name="Child"))
    hooks = [{"id": "adflint"}, {"id": "adflint-project", "args": ["--format", "concise"]}]
    config = {"repos": [{"repo": str(published), "rev": "v0", "hooks": hooks}]}
    (project / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))

    def git(*args):
        subprocess.run(["git", *args], cwd=project, check=True, capture_output=True)

    def hook(name, code):
        git("add", "--all")
        command = [sys.executable, "-m", "pre_commit", "run", name]
        done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    git("init")
    git("add", ".")
    git("commit", "-m", "Start")

    # Unrelated JSON passes, and so does a sound pipeline beside a faulty one.
    save(project / "web/package.json", {"name": "web"})
    assert "Passed" in hook("adflint", 0)
    save_factory(project, pipeline(call("Run child", "Child"), name="Parent"))
    assert "Passed" in hook("adflint", 0)

    save_factory(project, pipeline(copy("Copy new"), procedure("Log error", "Copy new:F"), name="New load"))
    output = hook("adflint", 1)
    assert "pipeline/New load.json" in output
    assert "Copy old" not in output

    # A commit that only deletes a file reaches the whole-project hook alone.
    git("commit", "-m", "Add more")
    git("rm", "pipeline/New load.json")
    assert "Skipped" in hook("adflint", 0)
    assert "Copy old" in hook("adflint-project", 1)
    git("rm", "pipeline/Old.json")
    assert "Passed" in hook("adflint-project", 0)
