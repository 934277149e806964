import json

import pytest

from helpers import run


@pytest.fixture
def compare(tmp_path):
    """Takes a function that saves each version, and the two values that it is given."""

    def command(version, old, new, format_="json"):
        version(tmp_path / "old", old), version(tmp_path / "new", new)
        result = run("diff", tmp_path / "old", tmp_path / "new", "--format", format_)
        assert result.exit_code in (0, 1), result.output
        return json.loads(result.stdout) if format_ == "json" else result.stdout

    return command
