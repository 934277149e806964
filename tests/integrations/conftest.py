import os
import shutil
import subprocess

import pytest

from helpers import ROOT


@pytest.fixture(autouse=True)
def _apart_from_the_checkout(monkeypatch):
    """The installed copy must be the one that runs, and git must not be led back to this repository."""
    for name in list(os.environ):
        if name == "PYTHONPATH" or name.startswith(("GIT_", "PRE_COMMIT")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


@pytest.fixture
def published(tmp_path):
    """A git repository whose one commit holds the package as it is in the working tree."""
    root = tmp_path / "published adflint"
    for folder in ("adflint", "rules"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__", "bad", "good"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / file, root)
    for command in (["init"], ["add", "."], ["commit", "-m", "Publish"], ["tag", "v0"]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)
    return root
